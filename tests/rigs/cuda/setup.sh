command -v c++ >/dev/null || debian_packages g++
# A machine with no MLIR can be given the programs ready-built: see tests/mlir_programs.py.
[ -n "${RIG_MLIR_PROGRAMS:-}" ] || debian_packages mlir-22-tools llvm-22 clang-22
use_nvrtc
