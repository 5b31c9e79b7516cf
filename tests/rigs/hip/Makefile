# Builds the rig's three libraries in the current folder. setup.sh gives the variables:
# ROCM (AMD's release) with its MAJOR version and LLVM_LIBRARY, HIP_HEADERS, LLVM_HEADERS and BITCODE_FOLDER
# (see filing.h).
HERE := $(dir $(lastword $(MAKEFILE_LIST)))
VPATH := $(HERE) $(HERE)hsa $(HERE)device
HSA_OBJECTS := $(patsubst %.cpp,%.o,$(notdir $(wildcard $(HERE)hsa/*.cpp $(HERE)device/*.cpp)))

CXXFLAGS := -std=c++20 -O1 -fPIC -pthread -Wall -Wextra -Wno-missing-field-initializers -Wno-switch \
    -fno-semantic-interposition
CPPFLAGS := -isystem $(HIP_HEADERS) -isystem $(ROCM)/include -isystem $(LLVM_HEADERS) -D__HIP_PLATFORM_AMD__ \
    -DBITCODE_FOLDER='"$(BITCODE_FOLDER)"'
LINK := $(CXX) -shared -pthread -L$(ROCM)/lib -Wl,--disable-new-dtags,-rpath,$(ROCM)/lib

all: libhsa-runtime64.so.1 libhiprtc.so.$(MAJOR) libroctx64.so.4

libhsa-runtime64.so.1: $(HSA_OBJECTS) unsimulated.o
	echo 'ROCR_1 { global: hsa_*; local: *; };' >versions.map
	$(LINK) -o $@ $^ -lamd_comgr -l:$(LLVM_LIBRARY) -Wl,-soname,$@,--version-script=versions.map

# The loops over lanes.
accesses.o integers.o intrinsics.o reals.o wave.o: CXXFLAGS += -O2 -ftree-vectorize -fvect-cost-model=dynamic \
    -march=native -ffp-contract=off -fno-math-errno -fno-trapping-math

libhiprtc.so.$(MAJOR): hiprtc.o
	$(LINK) -o $@ $^ -lhiprtc

libroctx64.so.4: roctx.o
	$(LINK) -o $@ $^

# HIP loads only if every HSA function that it names exists. A real definition overrides these.
unsimulated.cpp:
	nm --dynamic --undefined-only $(ROCM)/lib/libamdhip64.so.$(MAJOR) | \
	    sed -n 's/.* \(hsa_\w*\)@.*/UNSIMULATED(\1)/p' | cat $(HERE)unsimulated.h - >$@
