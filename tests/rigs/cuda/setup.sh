command -v c++ >/dev/null || debian_packages g++
[ -n "${RIG_MLIR_PROGRAMS:-}" ] || debian_packages clang-22
use_nvrtc
