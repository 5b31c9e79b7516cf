# The Level Zero rig: Intel's loader and checkers over a test driver that runs SPIR-V on the CPU.

# Debian 12's headers are too old. Testing follows sid by days, so it serves when sid cannot be fetched.
fetch_headers() {
    from_debian "$1" sid download libze-dev || from_debian "$1" testing download libze-dev ||
        unavailable "could not fetch libze-dev from Debian sid or testing"
}

# Only the tests of Intel's own driver need this, and they skip without it. Remove FOLDER to try again.
fetch_intel_driver() {
    from_debian "$1" sid install --yes --download-only --no-install-recommends \
        libze-intel-gpu1 libze1 libigc2 libigdfcl2 intel-ocloc && return
    echo "could not fetch Intel's driver from Debian sid: its tests will be skipped" >&2
    rm -rf "${1:?}"/*
}

# These wheels keep their libraries outside the Python package, where only --prefix installs them.
fetch_intel_cpu() {
    python3 -m pip install --quiet --no-deps --no-compile --ignore-installed --only-binary :all: \
        --prefix "$1" intel-{opencl,cmplr-lib}-rt==2026.2.1 tbb==2023.2.0 ||
        unavailable "could not install Intel's CPU runtime"
}

build_driver() {
    local source=$RIGS/level_zero/driver
    mkdir "$1"
    make --silent --jobs "$(nproc)" --directory "$1" --file "$source/Makefile" \
        SOURCE="$source" RUNTIME="$ze_runtime" INTEL_CPU="$ze_cpu" HEADERS="$RIG_ZE_INCLUDE"
}

command -v apt-get >/dev/null || unavailable "the Level Zero rig takes its headers from Debian, with apt-get"
debian_packages g++ make clang-22 llvm-22 spirv-tools spirv-headers mlir-22-tools

ze_runtime=$RIG_HOME/level-zero-1.33.1-pocl-7.1
ze_cpu=$RIG_HOME/intel-opencl-2026.2.1
ze_headers=$RIG_HOME/level-zero-headers
ze_intel=$RIG_HOME/level-zero-intel
once "$ze_runtime" conda_packages "$ze_runtime" level-zero=1.33.1 pocl-cpu=7.1
once "$ze_cpu" fetch_intel_cpu "$ze_cpu"
once "$ze_headers" fetch_headers "$ze_headers"
once "$ze_intel" fetch_intel_driver "$ze_intel"

export RIG_ZE_INCLUDE=$ze_headers/usr/include
[ ! -d "$ze_intel/usr" ] || export RIG_ZE_INTEL=$ze_intel

ze_driver=$RIG_HOME/level-zero-driver-$(digest "$RIGS"/level_zero/driver/*)
once "$ze_driver" build_driver "$ze_driver"

export GPUABSTRACT_ZE_LOADER=$ze_driver/monitor.so
export RIG_ZE_GUARDED_HEAP=$ze_driver/guarded_heap.so RIG_ZE_INTEL_CPU=$ze_driver/intel_cpu.so
export LD_LIBRARY_PATH=$ze_driver/libraries${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
export ZE_ENABLE_ALT_DRIVERS=$ze_driver/driver.so RIG_ZE_OLD_DRIVER=$ze_driver/old_driver.so
# ZE_ENABLE_HANDLE_LIFETIME refuses every append to an immediate list. The test driver does its job.
export ZE_ENABLE_VALIDATION_LAYER=1 ZE_ENABLE_PARAMETER_VALIDATION=1
export ZEL_ENABLE_BASIC_LEAK_CHECKER=1 ZEL_ENABLE_EVENTS_CHECKER=1

export OCL_ICD_VENDORS=$ze_runtime/etc/OpenCL/vendors POCL_CACHE_DIR=$RIG_HOME/level-zero-pocl-cache
# Enough threads for a cooperative kernel beside others that spin, and one build for all block sizes.
export POCL_CPU_MAX_CU_COUNT=8 POCL_WORK_GROUP_SPECIALIZATION=0
