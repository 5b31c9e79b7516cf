"""Reads what MLIR gives mgpuModuleLoadJIT: PTX, or SPIR-V as text or as a binary, and then a zero byte.

MLIR 22 passes no size. Later versions add one, which a callee cannot tell from what was left in that
register, so the data itself has to say where it ends.
"""

import ctypes
import re
import shutil
import subprocess
from pathlib import Path

from gpuabstract.errors import InvalidImageError, NotConfiguredError

_SPIRV = b"\x03\x02\x23\x07"
_NOT_TEXT = re.compile(rb"[\x01-\x08\x0e-\x1f\x7f]")
_HEADER_BYTES = 20
_FUNCTION_END = 56
# OpFunction, OpLine, OpNoLine and OpExtInst, by the first byte. Nothing else can follow a function.
_BETWEEN_FUNCTIONS = (54, 8, 317 % 256, 12)
_ADVICE = "drop `format=isa` from gpu-module-to-binary, or `binary-format=isa` from the pipeline"


def read(address: int) -> bytes:
    """The data at an address, with no size given."""
    text = ctypes.string_at(address)
    if text.startswith(_SPIRV):
        return _read_spirv(address)
    if _NOT_TEXT.search(text):
        raise InvalidImageError(f"the module is a binary whose size MLIR does not pass on: {_ADVICE}")
    return text


def to_loadable(data: bytes) -> bytes:
    """What `device.load` takes, from data that may still have its zero byte."""
    text = data.partition(b"\0")[0]
    if _NOT_TEXT.search(text):
        return data[:-1] if text.startswith(_SPIRV) and len(data) % 4 == 1 else data
    if re.search(rb"^[ \t]*\.amdgcn_target ", text, re.MULTILINE):
        raise InvalidImageError(f"the module is AMD's assembly, which no driver compiles: {_ADVICE}")
    if re.search(rb"^[ \t]*OpMemoryModel ", text, re.MULTILINE):
        return _assemble(text)
    return text


def _read_spirv(address: int) -> bytes:
    """Each instruction tells its length, and a module ends with its last function."""
    end, limit = address + _HEADER_BYTES, _end_of_mapping(address)
    while end + 4 < limit:
        opcode, words = (ctypes.c_uint16 * 2).from_address(end)
        end += 4 * words
        if not words or end >= limit:
            break
        if opcode == _FUNCTION_END and ctypes.string_at(end, 1)[0] not in _BETWEEN_FUNCTIONS:
            return ctypes.string_at(address, end - address)
    raise InvalidImageError(f"the module is SPIR-V whose end cannot be found without a size: {_ADVICE}")


def _end_of_mapping(address: int) -> int:
    end = address
    for start, stop in re.findall(rb"^(\w+)-(\w+) r", Path("/proc/self/maps").read_bytes(), re.MULTILINE):
        if int(start, 16) <= end < int(stop, 16):
            end = int(stop, 16)
    return end


def _assemble(text: bytes) -> bytes:
    assembler = shutil.which("spirv-as")
    if assembler is None:
        raise NotConfiguredError("the module is SPIR-V as text, which needs spirv-as: install spirv-tools")
    # The text tells no version, and 1.4 is the one for which LLVM writes.
    command = [assembler, "--target-env", "spv1.4", "-o", "-", "-"]
    result = subprocess.run(command, input=text, capture_output=True)
    if result.returncode:
        raise InvalidImageError(f"spirv-as refused the module: {result.stderr.decode(errors='replace')}")
    return result.stdout
