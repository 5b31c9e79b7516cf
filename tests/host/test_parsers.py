"""Fuzzes what the backend parses: source text, the trailer of a binary, and handles from other processes.

None has a limit on size or nesting: each takes one pass and does not recurse.
"""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gpuabstract as gpu
from gpuabstract_host import architectures, binary
from gpuabstract_host.compiler import source
from gpuabstract_host.compiler.edits import Editor
from gpuabstract_host.sharing import SharedFile

fuzz = settings(derandomize=True, deadline=None, database=None, max_examples=200)

KEYWORDS = ["__device__", "__global__", "constexpr", "alignas", "asm", "__launch_bounds__", "__noinline__"]
OTHERS = [*"(){};=[],\\\"' \n#x1", 'R"(', ')"', "operator", "int ", "1'0", "é"]
EDITED = [*"(){};=[],<>*\n", " int ", "x ", "::", "<<", ">>", "+=", "static_cast", "decltype", "){"]
SEALED = binary.seal(b"\x7fELF" + bytes(range(100)), architectures.runnable()[0])


def translate(text):
    return source.translate(text, "mark")


def texts(pieces):
    return st.lists(st.sampled_from(pieces), max_size=40).map("".join)


@fuzz
@given(texts([f" {keyword} " for keyword in KEYWORDS] * 3 + OTHERS))
def test_translation_keeps_the_lines(text):
    assert translate(text).count("\n") == text.count("\n")


@fuzz
@given(texts(OTHERS))
def test_text_without_keywords_is_unchanged(text):
    assert translate(text) == text


@fuzz
@given(texts([*KEYWORDS, *" ({;x", '\\"', "\\\\"]), st.sampled_from(['"{}"', 'R"end(\n{})end"']))
def test_literals_are_unchanged_and_end_where_they_should(content, literal):
    before = f"0xF'F, u8'\"', {literal.format(content)}; "
    assert translate(before + "__device__ int f();") == before + " __attribute__((mark))  int f();"


@pytest.mark.parametrize(
    "piece",
    [
        "__device__ ",
        "__global__ ",
        "inline ",
        "__launch_bounds__(",
        "__noinline__ ",
        "(",
        'R"(',
        'R"',
        '\\"',
        "1'",
        " ",
    ],
)
def test_a_megabyte_of_one_piece_is_translated(piece):
    # With quadratic work this would not end.
    text = "__device__ x " + piece * ((1 << 20) // len(piece))
    assert "__device__" not in translate(text)


@settings(fuzz, max_examples=1000)
@given(texts(EDITED), st.data())
def test_edits_of_any_text_only_insert(body, data):
    text = f'# 1 "a.cu"\n{body}'
    editor = Editor(text, ())
    position = data.draw(st.integers(0, len(text)))
    edits = (
        editor.shifts()
        | editor.shifts_on([("a.cu", 1)])
        | editor.likely_casts()
        | editor.casts([("a.cu", 1)])
        | editor.implicit([position])
    )
    assert len(editor.apply(edits)) == len(text) + sum(len(edit.insertion) for edit in edits)
    assert len(editor.in_short_rows()) == len(text)


@fuzz
@given(st.integers(0, len(SEALED) - 1), st.integers(0, 100), st.binary(max_size=100))
def test_any_change_to_a_binary_is_refused(start, length, insertion):
    changed = SEALED[:start] + insertion + SEALED[start + length :]
    if changed == SEALED:
        binary.verify(changed)
    else:
        with pytest.raises(gpu.InvalidImageError):
            binary.verify(changed)


@fuzz
@given(st.binary(max_size=30))
def test_a_handle_with_the_wrong_name_is_refused(name):
    file = SharedFile.create(1)
    try:
        with pytest.raises(gpu.DeviceError):
            SharedFile.open(file.handle[:8] + name)
    finally:
        file.close()


def test_a_handle_is_refused_once_its_descriptor_is_closed_or_reused():
    first = SharedFile.create(1)
    SharedFile.open(first.handle).close()
    first.close()
    with pytest.raises(gpu.DeviceError, match="closed"):
        SharedFile.open(first.handle)
    second = SharedFile.create(1)
    with pytest.raises(gpu.DeviceError, match="closed"):
        SharedFile.open(first.handle)
    second.close()
