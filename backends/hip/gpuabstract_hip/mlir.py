"""Compiles MLIR's kernels to a code object, through its ROCDL dialect.

MLIR's own last step needs ld.lld and the bitcode files of a whole ROCm installation. hiprtc has both inside.
"""

import functools
import re

from gpuabstract.compiler import Request, mlir
from gpuabstract_hip.compiler.hiprtc import Hiprtc, ir_flags

# hiprtc's LLVM is older than MLIR's. What it may not know is a hint, or follows from an intrinsic's name.
_TOO_NEW = (
    r"^(?:target|source_filename|!llvm\.) ?.*| (?:range|captures)\([^)]*\)"
    r"|(?<=getelementptr)(?: inbounds| nu\w+)+|(?<=trunc)(?: n[su]w)+"
    r"| (?:nneg|disjoint|samesign|nocreateundeforpoison)\b"
)
_FUNCTION = re.compile(r"^(?:declare|define) [^@\n]*@([\w.$]+)\(.*", re.MULTILINE)
_LIBRARY_FUNCTION = re.compile(r"^declare [^@\n]*@(__oc[km]l_\w+)\(", re.MULTILINE)
_RENUMBERING = 1_000_000


def target(architecture: str) -> mlir.MlirTarget:
    compiler, request = Hiprtc(), Request("", "the MLIR program", architecture)
    flags = compiler.flags(request)  # which checks the architecture
    chip = architecture.partition(":")[0]
    passes = f"convert-gpu-to-rocdl{{chipset={chip} runtime=HIP}}"
    compile_ir = functools.partial(_compile, compiler, request, flags)
    return mlir.MlirTarget(passes, f'#rocdl.target<chip = "{chip}">', compile_ir)


def _compile(compiler: Hiprtc, request: Request, flags: list[str], llvm_ir: str) -> bytes:
    # Only a HIP source gets AMD's device library with the settings that suit the device.
    source = "".join(
        f'extern "C" __attribute__((device)) void {name}();\n'
        f"static __attribute__((device, used)) void need{name}() {{ {name}(); }}\n"
        for name in _LIBRARY_FUNCTION.findall(llvm_ir)
    )
    library = compiler.run(request, f"{source}\n", flags, "Bitcode")[0].decode().rstrip("\0")
    library = re.sub(r"(?m)^@llvm\.(compiler\.)?used = .*", "", library)
    # MLIR limits a block to 256 threads unless it knows the size, and other vendors do not.
    llvm_ir = llvm_ir.replace(
        '"amdgpu-flat-work-group-size"="1,256"', '"amdgpu-flat-work-group-size"="1,1024"'
    )
    return compiler.run(request, _join(library, llvm_ir), ir_flags(request), "Code")[0]


def _join(library: str, llvm_ir: str) -> str:
    """As text, since no one linker reads what both have written."""
    present = set(_FUNCTION.findall(library))
    llvm_ir = _FUNCTION.sub(lambda line: "" if line[1] in present else line[0], llvm_ir)

    def edit(found: re.Match[str]) -> str:
        string, mark, number = found.groups()
        return f"{mark}{int(number) + _RENUMBERING}" if mark else string or ""

    return library + re.sub(rf'("[^"]*")|([#!])(\d+)|{_TOO_NEW}', edit, llvm_ir, flags=re.MULTILINE)
