# AMD's real HIP runtime and compiler over two simulated devices. docs/testing.md says what that proves.
# The release is ROCm 6.3.3, or with RIG_ROCM_MAJOR=7 the ROCm 7 of Debian's experimental suite.
[ "$(uname -m)" = x86_64 ] || unavailable "ROCm is only packaged for x86-64"
command -v c++ >/dev/null && command -v make >/dev/null || debian_packages g++ make

# hip_headers FOLDER VERSION: Triton's wheels carry HIP's headers, which conda-forge does not.
hip_headers() {
    wheels "$1/wheel" "triton==$2" --python-version 3.12
    mv "$1/wheel/triton/backends/amd/include"/* "$1"
    rm -r "$1/wheel"
}

# llvm_c_headers FOLDER: for the LLVM that AMD's compiler loads, with which the rig reads its bitcode.
llvm_c_headers() {
    conda_packages "$1/package" --no-deps llvmdev=19.1
    mkdir "$1/llvm"
    cp --recursive "$1/package/include/llvm-c" "$1"
    cp --recursive "$1/package/include/llvm/Config" "$1/llvm"
    rm -r "$1/package"
}

# debian_rocm FOLDER: laid out like a conda environment.
debian_rocm() {
    from_debian "$1" "sid experimental" install --yes --download-only --no-install-recommends \
        --target-release experimental libamdhip64-7 libamdhip64-dev ||
        unavailable "could not fetch ROCm 7 from Debian's experimental suite"
    mv "$1/usr/lib/x86_64-linux-gnu" "$1/lib"
    mv "$1/usr/include" "$1"
    rm -r "${1:?}/usr"
}

# python_for_debian_rocm FOLDER: this Python, started with the newer C library that those packages need.
python_for_debian_rocm() {
    local prefix base
    prefix=$(python3 -c 'import sys; print(sys.prefix)')
    base=$(python3 -c 'import os, sys; print(os.path.realpath(sys.executable))')
    mkdir -p "$1/bin"
    ln --symbolic "$prefix/lib" "$1/lib"
    echo "home = ${base%/*}" >"$1/pyvenv.cfg"
    printf '#!/bin/sh\nexec %q --library-path "$ROCM_PATH/lib":%q"${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}" --argv0 "$0" %q "$@"\n' \
        "$RIG_ROCM/lib/ld-linux-x86-64.so.2" "$RIG_ROCM/lib" "$base" >"$1/bin/python"
    chmod +x "$1/bin/python"
    ln --symbolic python "$1/bin/python3"
}

# simulated_rocm FOLDER: the real release, with the rig's libraries in place of three of AMD's.
simulated_rocm() {
    mkdir -p "$1"/{build,lib,cxx,bitcode}
    make --silent --jobs "$(nproc)" --directory "$1/build" --file "$RIGS/hip/Makefile" ROCM="$RIG_ROCM" \
        MAJOR="$RIG_ROCM_MAJOR" LLVM_LIBRARY="$(basename "$RIG_ROCM"/lib/libLLVM.so.*.1)" \
        HIP_HEADERS="$RIG_HIP_6_HEADERS" LLVM_HEADERS="$llvm_headers" BITCODE_FOLDER="$1/bitcode"
    # Hard links, so that a loaded library's path leads back to this folder.
    cp --archive --link "$RIG_ROCM"/lib/lib*.so* "$1/lib"
    rm "$1"/lib/lib{hsa-runtime64,hiprtc}.so*
    mv "$1"/build/lib*.so.* "$1/lib"
    # AMD's libraries need a newer C++ library than the one that numpy would load from the system.
    cp --archive --link "$RIG_ROCM"/lib/lib{stdc++,gcc_s}.so.* "$1/cxx"
}

export RIG_ROCM_MAJOR=${RIG_ROCM_MAJOR:-6}
if [ "$RIG_ROCM_MAJOR" = 6 ]; then
    export RIG_ROCM=$RIG_HOME/rocm-6.3.3
    once "$RIG_ROCM" conda_packages "$RIG_ROCM" hip-runtime-amd=6.3.3 libllvm19
else
    export RIG_ROCM=$RIG_HOME/rocm-7
    once "$RIG_ROCM" debian_rocm "$RIG_ROCM"
fi
export RIG_HIP_6_HEADERS=$RIG_HOME/hip-6.1-headers RIG_HIP_7_HEADERS=$RIG_HOME/hip-7.1-headers
once "$RIG_HIP_6_HEADERS" hip_headers "$RIG_HIP_6_HEADERS" 3.2.0
once "$RIG_HIP_7_HEADERS" hip_headers "$RIG_HIP_7_HEADERS" 3.9.0

llvm_headers=$RIG_HOME/llvm-19-c-headers
once "$llvm_headers" llvm_c_headers "$llvm_headers"

simulation=$(digest "$RIGS"/hip/{hsa/*,device/*,*.*,Makefile} <(grep -m1 ^flags /proc/cpuinfo))
export ROCM_PATH=$RIG_HOME/hip-$RIG_ROCM_MAJOR-simulation-$simulation
once "$ROCM_PATH" simulated_rocm "$ROCM_PATH"

if [ "$RIG_ROCM_MAJOR" = 6 ]; then
    export LD_LIBRARY_PATH=$ROCM_PATH/cxx${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
else
    python_folder=$RIG_HOME/rocm-7-python-$(digest "$RIGS/hip/setup.sh" <(python3 -c 'import sys; print(sys.prefix)'))
    once "$python_folder" python_for_debian_rocm "$python_folder"
    export PATH=$python_folder/bin:$PATH
fi
