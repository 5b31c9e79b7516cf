"""The layouts that are the same with every compiler: numbers, and CUDA's vectors."""

from gpuabstract.compiler.signature import NUMBERS, Field, Layout

VOID = Layout("void", 0, 1)
_ITEMS = {
    **{
        "char": "int8",
        "uchar": "uint8",
        "short": "int16",
        "ushort": "uint16",
        "int": "int32",
        "uint": "uint32",
    },
    **{"float": "float32", "long": "int64", "ulong": "uint64", "longlong": "int64", "ulonglong": "uint64"},
    "double": "float64",
}


def number(kind: str) -> Layout:
    """Of a key of NUMBERS, or of "char"."""
    size = NUMBERS.get(kind, 1)
    return Layout(kind, size, size)


def _vector(name: str, kind: str, count: int) -> Layout:
    item = number(kind)
    fields = tuple(Field("xyzw"[index], index * item.size, item) for index in range(count))
    return Layout("struct", count * item.size, item.size if count == 3 else count * item.size, name, fields)


# In the order of include/gpuabstract/signature.h. CUDA 13 warns of any mention of those of 32 bytes.
VECTORS = {
    **{
        f"{name}{count}": _vector(f"{name}{count}", kind, count)
        for name, kind in _ITEMS.items()
        for count in (1, 2, 3, 4)
        if count * NUMBERS[kind] < 32
    },
    "dim3": _vector("dim3", "uint32", 3),
    "__half2": _vector("__half2", "float16", 2),
    "__nv_bfloat162": _vector("__nv_bfloat162", "bfloat16", 2),
}
