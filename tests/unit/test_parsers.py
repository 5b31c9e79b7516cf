"""The core's parsers on random, damaged and pathological input: a result, or the documented exception.

The pathological inputs are so large that quadratic work would run into the timeout.
"""

import hashlib
import json
import struct
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

import gpuabstract as gpu
from gpuabstract.compiler import (
    Build,
    Image,
    KernelEntry,
    Parameter,
    Request,
    Signature,
    declarations,
    elf,
    formats,
    image,
    probing,
    symbols,
)
from gpuabstract.compiler.declarations import parse_signature, reconcile
from gpuabstract.compiler.includes import user_headers
from gpuabstract.compiler.signature import NUMBERS, TYPES
from gpuabstract.kernels import scalars
from gpuabstract.kernels.packing import layout_of
from gpuabstract_cuda import binaries

pytestmark = pytest.mark.timeout(60)
fuzz = settings(
    max_examples=300, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
MANY = 400_000


def soup(words):
    """Text made of the words, of white space and of any other characters."""
    pieces = st.sampled_from([*words.split(), " ", " ", " ", "\n"])
    return st.lists(st.one_of(pieces, pieces, pieces, st.characters()), max_size=24).map("".join)


def damaged(data):
    """The data with some bytes overwritten, and perhaps cut short."""

    def damage(edits, length):
        copy = bytearray(data)
        for position, patch in edits:
            copy[position : position + len(patch)] = patch
        return bytes(copy[:length])

    patches = st.binary(min_size=1, max_size=2) | st.sampled_from([bytes(8), b"\xff" * 4, b"\xff" * 8])
    positions = st.sampled_from(range(len(data)))
    return st.builds(damage, st.lists(st.tuples(positions, patches), max_size=4), st.none() | positions)


def assert_can_be_packed(parameters):
    for parameter in parameters:
        assert parameter.type in TYPES
        layout = layout_of(parameter)
        assert layout.size == parameter.size
        if layout.kind in (*NUMBERS, "char"):
            assert struct.calcsize("=" + scalars.converter(layout.kind, layout.size)[0]) == parameter.size


# Signatures


@fuzz
@given(soup("int unsigned long char float double void const struct half size_t std:: :: x * & , < > ( ) [ ]"))
@example("std::")
@example("int std:: n")
def test_a_signature_is_read_or_is_a_value_error(text):
    try:
        signature = parse_signature(text)
    except ValueError:
        return
    assert reconcile(signature, signature) in (signature, None)
    assert_can_be_packed(reconcile(signature, None) or ())


@pytest.mark.parametrize("piece", ["[ ", "<", "(", "*", "int,", "const ", "a", ":", " "])
def test_a_signature_has_a_limited_length(piece):
    longest = piece * (declarations.MAX_LENGTH // len(piece))
    with suppress(ValueError):
        parse_signature(longest)
    with pytest.raises(ValueError, match=f"limited to {declarations.MAX_LENGTH}"):
        parse_signature(longest + piece)


# Symbols


@fuzz
@given(soup("_Z N E I J 1a 3foo S_ S0_ S1_ T_ T0_ Dp P K F v i f Li3E L 12_GLOBAL__N_1 ( ) , ::"))
@example("1a\ud800")
def test_any_symbol_has_a_name(tail):
    name, parameters = symbols.split_function("_Z" + tail)
    assert symbols.canonical(symbols.canonical(name)) == symbols.canonical(name).removeprefix("::")
    assert all(
        "," not in item or set(item) & set("<([{>)]}") for item in symbols.split_list(parameters or "")
    )


def doubling_symbol(levels):
    """Each parameter's type holds the one before it twice."""
    digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
    numbers = [digits[n] if n < 36 else digits[n // 36] + digits[n % 36] for n in range(levels)]
    return "_Z1f1AIiiE" + "".join(f"S_IS{number}_S{number}_E" for number in numbers)


def test_a_symbol_that_would_expand_without_end_stays_mangled():
    assert symbols.demangle(doubling_symbol(1)) == "f(A<int, int>, A<A<int, int>, A<int, int> >)"
    assert symbols.demangle(doubling_symbol(25)) == doubling_symbol(25)
    assert symbols.demangle(doubling_symbol(200)) == doubling_symbol(200)


def test_a_symbol_with_many_references_that_do_not_nest_is_demangled():
    assert symbols.split_function("_Z1fPKfPf" + "S0_S1_" * 100)[1].count("float") == 202


@pytest.mark.parametrize("count", [symbols.MAX_SYMBOL_LENGTH - 5, MANY])
def test_a_deeply_nested_symbol_does_not_overflow_the_stack(count):
    symbol = "_Z1f" + "P" * count + "i"
    assert symbols.split_function(symbol)[0] in ("f", symbol)


# The patterns over a source

SOURCE_WORDS = '__global__ void template namespace a b :: ( ) { } ; < > , * int // /* */ " __launch_bounds__'


def addresses_guessed_in(source):
    asked = []

    def build(_, addresses):
        asked.append(list(addresses))
        raise gpu.CompileError("there is no compiler here")

    with pytest.raises(gpu.CompileError):
        probing.compile_with_signatures("none", Request(source, "<source>", "none"), build)
    return asked[0]


@fuzz
@given(soup(SOURCE_WORDS), soup(SOURCE_WORDS))
def test_any_source_reaches_the_compiler(before, after):
    addresses = addresses_guessed_in(f"{before} __global__ void k(int n) {{ {after}")
    assert all("&" in address for address in addresses)


@pytest.mark.parametrize(
    "piece",
    [
        "__global__ ",
        "__global__ a(",
        "__global__ a(()",
        "{",
        "namespace a {",
        "namespace ",
        "/*",
        "a",
        " ",
        "(",
    ],
)
def test_a_pathological_source_is_scanned_in_linear_time(piece):
    kernel = "__global__ void k(int n) {}"
    source = f"{kernel} __global__ {piece * (MANY // len(piece))} {kernel * 2000}"
    assert addresses_guessed_in(source)[0].endswith("&k")


def test_long_parameter_lists_are_labelled_in_linear_time():
    def build(_, addresses):
        probe = f"_Z17{probing.PROBE}ILi0EN11gpuabstract5CodesIJLy131EEEEEvv"
        return Build(b"", "", ["k", probe], ["k"])

    source = "__global__ void k(int n = " + f"({' a=' * 85})" * 4000 + "\n+ 1) {}"
    (kernel,) = probing.compile_with_signatures("none", Request(source, "<source>", "none"), build).kernels
    assert kernel.signature == (Parameter("int32", 4, name="n"),)


@fuzz
@given(soup('# include __has_include ( ) " < > \\ / . .. a.h /* */ \0'))
def test_any_source_is_scanned_for_headers(text):
    assert user_headers(Request(text, "<source>", "none"))[0] == []


@pytest.mark.parametrize("piece", ["#include <", "#include ", "# ", " ", "\\\n", "__has_include "])
def test_a_pathological_source_is_scanned_for_headers_in_linear_time(piece):
    assert user_headers(Request("#" + piece * (MANY // len(piece)), "<source>", "none"))[0] == []


# ELF


def elf_file(strings=b"\0.strtab\0kernel\0", names=(9,), extra_sections=0):
    """A cubin with a kernel for each offset into the strings."""
    table = b"".join(struct.pack("<IBBHQQ", name, elf.FUNCTION, 0x10, 1, 0, 0) for name in names)
    sections = [(3, 64, len(strings)), (elf.SYMTAB, 64 + len(strings), len(table))]
    sections += [(1, 0, 0)] * extra_sections
    layout = 2, 190, 1, 0, 0, 64 + len(strings) + len(table), 0, 64, 56, 0, 64, len(sections), 0
    header = struct.pack("<16sHHIQQQIHHHHHH", elf.MAGIC + b"\2\1", *layout)
    rows = [struct.pack("<IIQQQQIIQQ", 1, kind, 0, 0, at, size, 0, 0, 0, 0) for kind, at, size in sections]
    return b"".join([header, strings, table, *rows])


def test_the_elf_file_of_these_tests_is_sound():
    assert binaries.prepare(elf_file())[1] == {"kernel": None}


@fuzz
@given(damaged(elf_file()))
def test_a_damaged_elf_file_is_read_or_refused(data):
    assert formats.identify(data)
    with suppress(gpu.InvalidImageError):
        file = elf.Elf(data)
        assert all(len(section.data) <= len(data) for section in file.sections)
        assert all(len(symbol.name) < len(data) for symbol in file.symbols())


def test_every_truncated_elf_file_is_refused():
    data = elf_file()
    for length in range(len(data)):
        with pytest.raises(gpu.InvalidImageError, match="truncated"):
            elf.Elf(data[:length])


def test_names_in_an_elf_file_are_limited_each_and_together():
    longest = b"\0" + b"a" * (elf.MAX_NAME_LENGTH - 1) + b"\0"
    assert len(next(elf.Elf(elf_file(longest, [1])).symbols()).name) == elf.MAX_NAME_LENGTH - 1
    with pytest.raises(gpu.InvalidImageError, match=str(elf.MAX_NAME_LENGTH)):
        elf.Elf(elf_file(b"\0a" + longest[1:], [1]))
    with pytest.raises(gpu.InvalidImageError, match=str(elf.MAX_NAME_BYTES)):
        elf.Elf(elf_file(longest, extra_sections=10_000))
    with pytest.raises(gpu.InvalidImageError, match=str(elf.MAX_NAME_BYTES)):
        binaries.prepare(elf_file(longest, [1] * MANY))


# Images, which are also the cache's entries

IMAGE = Image("host", "x", b"binary", (KernelEntry("k", "k", parse_signature("int n, float* x")),), "log")
SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from([*sorted(TYPES), "", "é"])
JSON = SCALARS | st.lists(SCALARS, max_size=2) | st.dictionaries(st.sampled_from(["name", "type"]), SCALARS)


def sealed(header):
    """An image with a right checksum."""
    body = len(header).to_bytes(4, "little") + header
    return image.MAGIC + image.VERSION.to_bytes(4, "little") + hashlib.sha256(body).digest() + body


@fuzz
@given(damaged(IMAGE.to_bytes()))
def test_any_damage_to_an_image_is_noticed(data):
    if data == IMAGE.to_bytes():
        assert Image.from_bytes(data) == IMAGE
    else:
        with pytest.raises(gpu.InvalidImageError):
            Image.from_bytes(data)


@fuzz
@given(st.sampled_from(["backend", "kernels", "symbol", "parameters", *Parameter._fields, "other"]), JSON)
@example("name", [])
@example("symbol", "\ud800")
def test_an_image_with_any_header_is_usable_or_refused(key, value):
    parameter = Parameter("struct", 8)._asdict()
    kernel = {"name": "k", "symbol": "k", "parameters": [parameter]}
    header = {"backend": "host", "architecture": "x", "log": "", "kernels": [kernel]}
    next((part for part in (parameter, kernel, header) if key in part), parameter)[key] = value
    with suppress(gpu.InvalidImageError):
        for entry in Image.from_bytes(sealed(json.dumps(header).encode())).kernels:
            assert entry.symbol.encode() is not None and hash(entry)
            assert_can_be_packed(entry.signature)


@pytest.mark.parametrize("header", [b"[" * MANY, b"9" * MANY, b"\xff", b""], ids=range(4))
def test_a_pathological_header_is_refused(header):
    with pytest.raises(gpu.InvalidImageError, match="malformed"):
        Image.from_bytes(sealed(header))


def test_the_parameters_of_a_kernel_are_limited_together():
    signature = Signature([Parameter("struct", image.MAX_PARAMETER_BYTES // 2)] * 3)
    with pytest.raises(gpu.InvalidImageError, match=str(image.MAX_PARAMETER_BYTES)):
        Image.from_bytes(IMAGE._replace(kernels=(KernelEntry("k", "k", signature),)).to_bytes())


# NVIDIA's formats

FATBIN = struct.pack("<IHHQ", 0xBA55ED50, 1, 16, 64) + (struct.pack("<HHIQ", 2, 257, 16, 16) + bytes(16)) * 2


@fuzz
@given(
    soup('.param .u32 .u64 .b8 .f16 .f8 .f32 .b128 .pred .ptr .align 8 99999999 0 x [ ] , ) // /* */ " \0')
)
@example(".param .u32 .ptr x")
def test_any_ptx_gives_parameters_that_can_be_packed(text):
    source = f".version 8.0\n.entry k({text})".encode(errors="replace")
    given_to_driver, kernels = binaries.prepare(source)
    assert given_to_driver.isascii()
    assert_can_be_packed(kernels.get("k") or ())


@pytest.mark.parametrize("piece", [".entry a(", ".entry ", "[ ", "/*", '"', ".u8,", " ", ".version "])
def test_pathological_ptx_is_read_in_linear_time(piece):
    source = f".version 8.0\n.entry good(.param .f32 x)\n.entry k(.u8 {piece * MANY})"
    assert binaries.prepare(source.encode())[1]["good"] == [Parameter("float32", 4)]


@fuzz
@given(damaged(FATBIN) | damaged(elf_file()))
def test_a_damaged_fatbin_or_cubin_is_passed_on_unchanged_or_refused(data):
    with suppress(gpu.InvalidImageError):
        assert binaries.prepare(data)[0] == data


def test_every_truncated_fatbin_is_refused():
    assert binaries.prepare(FATBIN) == (FATBIN, {})
    for length in range(4, len(FATBIN)):
        with pytest.raises(gpu.InvalidImageError, match="truncated"):
            binaries.prepare(FATBIN[:length])
