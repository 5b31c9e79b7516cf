# Run in an empty folder, with SOURCE (this folder), RUNTIME (the loader and PoCL), INTEL_CPU and HEADERS set.
VPATH = $(SOURCE)
CXXFLAGS = -std=c++20 -O0 -Wall -fPIC -fvisibility=hidden -isystem $(HEADERS) -idirafter $(RUNTIME)/include
LINK = $(CXX) -shared -pthread -o $@ $^ -Wl,-z,nodelete,-Bsymbolic,-rpath,$(RUNTIME)/lib
LOCKSTEP = lockstep_kernels.o lockstep_module.o lockstep_steps.o
PARTS = devices.o events.o faults.o lists.o memory.o migration.o modules.o opencl.o pages.o queue.o rig.o \
	semaphores.o spirv.o $(LOCKSTEP)

all: driver.so old_driver.so monitor.so guarded_heap.so intel_cpu.so libraries

driver.so: profile.o $(PARTS)
	$(LINK) $(RUNTIME)/lib/libOpenCL.so.1

old_driver.so: old_profile.o $(PARTS)
	$(LINK) $(RUNTIME)/lib/libOpenCL.so.1

$(LOCKSTEP): CXXFLAGS += -O1

old_profile.o: profile.cpp
	$(CXX) $(CXXFLAGS) -DOLD_DRIVER -c -o $@ $<

monitor.so: monitor.o
	$(LINK) -Wl,--no-as-needed $(RUNTIME)/lib/libze_loader.so.1

guarded_heap.so: guarded_heap.o
	$(CC) -shared -o $@ $^

intel_cpu.so: intel_cpu.o
	$(CC) -shared -o $@ $^ -Wl,-rpath,$(INTEL_CPU)/lib,--no-as-needed $(INTEL_CPU)/lib/libintelocl.so

# For LD_LIBRARY_PATH. PoCL needs a newer C++ library than the system's, which numpy would load first.
libraries:
	mkdir $@
	ln -s $(addprefix $(RUNTIME)/lib/,libstdc++.so.6 libgcc_s.so.1 libze_validation_layer.so.1) $@
