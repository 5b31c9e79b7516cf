"""What PTX, cubins and fatbins tell about their kernels."""

import re
import struct

from gpuabstract.compiler import Parameter, elf, formats
from gpuabstract.compiler.image import MAX_PARAMETER_BYTES
from gpuabstract.errors import InvalidImageError

Kernels = dict[str, list[Parameter] | None]

_ENTRY_FLAG = 0x10  # in a cubin symbol's st_other
_VARIABLE_SECTIONS = ".nv.global", ".nv.constant3", ".nv.constant.user"
# String literals, the math library's tables, and the names of architectures that NVRTC 12 adds.
_COMPILERS_CONSTANTS = re.compile(r"\$str|__cudart_|_ZN\d+_INTERNAL_\w*2nv6target")
_FATBIN_HEADER = struct.Struct("<IHHQ")
_FATBIN_ENTRY = struct.Struct("<HHIQ")
_COMMENT_OR_STRING = re.compile(r'//[^\n]*|/\*.*?(?:\*/|\Z)|"[^"\n]*"?', re.DOTALL)
_ENTRY = re.compile(r"\.entry\s+([\w$%]+)\s*(?:\(([^()]*)\))?")
_TYPE = re.compile(r"\.([busf])(8|16|32|64|128)\b")
_COUNT = re.compile(r"\[\s*(\d{1,9})\s*\]")
_ARCHITECTURE = re.compile(r"(sm|compute)_([0-9]{2,3})([af]?)")


def rank(architecture: str, device: str) -> int | None:
    """Cubins go before PTX, and newer ones before older. None for what the device cannot run."""
    found = _ARCHITECTURE.fullmatch(architecture)
    if not found:
        return None
    is_cubin, version, variant = found[1] == "sm", int(found[2]), found[3]
    own = int(device.removeprefix("sm_"))
    # A cubin stays within its major version, as does code for a family (f). Variant a is for one version.
    oldest = own if variant == "a" else own // 10 * 10 if is_cubin or variant == "f" else 0
    if not oldest <= version <= own:
        return None
    return (1000 * is_cubin + version) * 3 + ("", "f", "a").index(variant)


def prepare(binary: bytes) -> tuple[bytes, Kernels]:
    """What to give the driver, which takes no length and so would read past a truncated file."""
    kind = formats.identify(binary)
    if kind == formats.PTX:
        # The driver refuses a byte-order mark, and accents even in comments.
        text = binary.decode("utf-8-sig", errors="replace")
        return text.encode("ascii", errors="replace"), ptx_kernels(text)
    if kind == formats.CUBIN:
        symbols = elf.Elf(binary).symbols()
        return binary, {s.name: None for s in symbols if s.type == elf.FUNCTION and s.other & _ENTRY_FLAG}
    _check_fatbin(binary)
    return binary, {}


def has_variables(binary: bytes) -> bool:
    """False for a cubin with nothing in global or constant memory but the compiler's own constants."""
    if formats.identify(binary) != formats.CUBIN:
        return True
    cubin = elf.Elf(binary)
    sections = {n for n, each in enumerate(cubin.sections) if each.name.startswith(_VARIABLE_SECTIONS)}
    return any(
        symbol.section in sections and symbol.size and not _COMPILERS_CONSTANTS.match(symbol.name)
        for symbol in cubin.symbols()
    )


def ptx_kernels(text: str) -> Kernels:
    entries = _ENTRY.findall(_COMMENT_OR_STRING.sub(" ", text))
    return {name: _ptx_parameters(listed) for name, listed in entries}


def _ptx_parameters(listed: str) -> list[Parameter] | None:
    parameters = []
    for declaration in listed.split(",") if listed.strip() else ():
        kind, count = _TYPE.search(declaration), _COUNT.search(declaration)
        if kind is None:
            return None
        size = int(kind[2]) // 8 * (int(count[1]) if count else 1)
        if not 0 < size <= MAX_PARAMETER_BYTES:
            return None
        if ".ptr" in declaration and size == 8:
            parameters.append(Parameter("void", size, pointer=True))
        elif count or kind[1] == "b" or size > 8 or kind[0] == ".f8":
            parameters.append(Parameter("unknown", size))
        else:
            # Compilers write .u32 for int and unsigned alike, and .u64 for pointers too.
            parameters.append(Parameter(f"float{kind[2]}" if kind[1] == "f" else "integer", size))
    return parameters


def _check_fatbin(binary: bytes) -> None:
    if len(binary) >= _FATBIN_HEADER.size:
        _, _, position, size = _FATBIN_HEADER.unpack_from(binary)
        end = position + size
        while position + _FATBIN_ENTRY.size <= end <= len(binary):
            _, _, header_size, payload_size = _FATBIN_ENTRY.unpack_from(binary, position)
            position += max(header_size, _FATBIN_ENTRY.size) + payload_size
        if size and position == end <= len(binary):
            return
    raise InvalidImageError(f"this looks like a truncated or damaged NVIDIA fatbin, of {len(binary)} bytes")
