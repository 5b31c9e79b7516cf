"""Code objects and offload bundles: loading good ones, and refusing bad ones before HIP sees them."""

import contextlib
import ctypes
import functools
import hashlib
import struct
import sys
import zlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gpuabstract as gpu
from gpuabstract.compiler import Image, elf
from gpuabstract.testing.conformance.support import KERNELS, result_of
from gpuabstract_hip import bundles, code_objects

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

fuzz = settings(max_examples=300, derandomize=True, database=None, deadline=None)
HOST = "host-x86_64-unknown-linux-gnu-", b""


def bundle(*entries):
    """`entries` are names with their contents."""
    table, body = b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<Q", len(entries)), b""
    start = len(table) + sum(24 + len(name) for name, _ in entries)
    for name, data in entries:
        body += bytes(-(start + len(body)) % 8)
        table += struct.pack("<3Q", start + len(body), len(data), len(name)) + name.encode()
        body += data
    return table + body


def compressed(data, version=2, method=1, size=None):
    body = zstd.compress(data) if method else zlib.compress(data)
    size, digest = size or len(data), hashlib.md5(data).digest()[:8]
    sizes = {1: struct.pack("<I", size), 3: struct.pack("<2Q", 32 + len(body), size)}
    start = b"CCOB" + struct.pack("<2H", version, method)
    return start + sizes.get(version, struct.pack("<2I", 24 + len(body), size)) + digest + body


def entry(target, code):
    return f"hipv4-amdgcn-amd-amdhsa--{target}", code


@functools.cache
def built_for(target):
    return Image.from_bytes(gpu.compile(KERNELS / "basic.cu", "hip", target)).binary


def test_a_code_object_gives_its_arguments_sizes_but_not_their_types(gpu_device, gpu_stream, code_object):
    axpy = gpu_device.load(code_object).kernel("axpy")
    assert [(item.size, item.pointer) for item in axpy.signature] == [(4, False)] * 2 + [(8, True)] * 2
    x = gpu_stream.to_device(np.float32([3]))
    assert result_of(gpu_stream, axpy, np.int32(1), np.float32(2), x, dtype=np.float32) == 6
    for n, a in [(1, 2.0), (np.int64(1), np.float32(2))]:
        with pytest.raises(TypeError):
            result_of(gpu_stream, axpy, n, a, x, dtype=np.float32)


def test_each_device_takes_its_own_code_from_a_bundle():
    # The first device runs with XNACK off, so it has to pass over an entry with its processor's name.
    data = bundle(HOST, *(entry(name, built_for(name)) for name in ("gfx90a:xnack+", "gfx1100", "gfx90a")))
    for device in gpu.devices():
        with device.stream() as stream, device.load(data) as module:
            assert result_of(stream, module.kernel("count"), np.uint32(7), dtype=np.uint32) == 7
        device.api.ModuleUnload(loaded_by_hip(device, data))


@pytest.mark.parametrize("method", [0, 1], ids=["zlib", "zstd"])
@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_compressed_bundle_runs(gpu_device, gpu_stream, version, method):
    plain = bundle(HOST, entry("gfx1100", built_for("gfx1100")), entry("gfx90a", built_for("gfx90a")))
    with gpu_device.load(compressed(plain, version, method)) as module:
        assert result_of(gpu_stream, module.kernel("count"), np.uint32(7), dtype=np.uint32) == 7


def loaded_by_hip(device, data):
    """Shows that `bundle` writes what AMD means by one."""
    module = ctypes.c_void_p()
    device.api.ModuleLoadData(ctypes.byref(module), data)
    return module


def test_code_for_another_processor_is_refused_with_both_names():
    device, code = gpu.device("hip", 0), built_for("gfx1100")
    for data in (code, bundle(HOST, entry("gfx1100", code)), bundle(entry("gfx90a", code))):
        with pytest.raises(gpu.InvalidImageError) as caught:
            device.load(data)
        assert "gfx90a" in str(caught.value) and "gfx1100" in str(caught.value)


def test_a_bundle_gives_the_entry_that_ranks_highest():
    data = bundle(entry("gfx11-generic", b"generic"), entry("gfx1101", b"other"), entry("gfx1100", b"own"))
    assert bundles.best_entry(data, {"gfx11-generic": 0, "gfx1100": 1}.get, "") == b"own"
    assert bundles.best_entry(data, {"gfx11-generic": 0}.get, "") == b"generic"


BAD_BUNDLES = {
    "host only": (bundle(HOST), "no AMD GPU"),
    "entries": (bundle(*[HOST] * (bundles.MAX_ENTRIES + 1)), f"more than {bundles.MAX_ENTRIES} entries"),
    "name": (bundle(("x" * (bundles.MAX_NAME_LENGTH + 1), b"")), f"longer than {bundles.MAX_NAME_LENGTH}"),
    "truncated": (bundle(entry("gfx90a", b"1234"))[:-1], "truncated"),
    "compressed header": (compressed(bundle(HOST))[:20], "truncated"),
    "compressed body": (compressed(bundle(HOST))[:-5], "truncated"),
    "version": (compressed(bundle(HOST), version=4), "version 4"),
    "method": (compressed(bundle(HOST), method=2), "method 2"),
    "larger than it says": (compressed(bytes(1 << 20), size=100), "size and checksum"),
    "too large": (compressed(b"", size=3 << 30), f"more than {bundles.MAX_EXPANDED_BYTES}"),
    "checksum": (compressed(b"first")[:24] + compressed(b"other")[24:], "size and checksum"),
}


@pytest.mark.parametrize(("data", "words"), BAD_BUNDLES.values(), ids=BAD_BUNDLES)
def test_a_bad_bundle_is_refused(gpu_device, data, words):
    with pytest.raises(gpu.InvalidImageError, match=words):
        gpu_device.load(data)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (b"\0\3\0\xe0\0\1\0\0\0", b"\0\1\0\xe0\0\1\0\0\0", "not linked"),  # the type, before AMD's machine
        (b"\0.strtab\0", b"\0.absent\0", "stripped"),
        (b"AMDGPU\0", b"AMDGPX\0", "there is none"),
        (b"\xa7axpy.kd", b"\xa7axpx.kd", "'axpy' has no code"),
        (b"\xa7.offset\x04", b"\xa7.offset\x02", "overlap"),
        (b"\xa5.size\x04", b"\xa5.size\xc0", r"\.size is missing"),
        (b"\xa8by_value", b"\xa8sampler_", "cannot pass"),
    ],
    ids=["unlinked", "stripped", "no note", "no code", "offset", "size", "kind"],
)
def test_a_bad_code_object_is_refused(gpu_device, code_object, old, new, words):
    assert old in code_object
    with pytest.raises(gpu.InvalidImageError, match=words):
        gpu_device.load(code_object.replace(old, new))


def test_every_truncation_is_refused(code_object):
    for size in range(0, len(code_object), 7):
        with pytest.raises(gpu.InvalidImageError):
            code_objects.read(code_object[:size])


def with_section_at(code_object, kind, start, size):
    data = bytearray(code_object)
    index = [section.type for section in elf.Elf(code_object).sections].index(kind)
    [table] = struct.unpack_from("<Q", data, 40)
    struct.pack_into("<QQ", data, table + 64 * index + 24, start, size)
    return bytes(data)


def test_an_empty_section_must_start_inside_the_file(gpu_device, code_object):
    with pytest.raises(gpu.InvalidImageError, match="starts after its end"):
        gpu_device.load(with_section_at(code_object, elf.NOBITS, 1 << 30, 0))


def test_notes_are_limited(code_object):
    large = struct.pack("<3I", 0, code_objects.MAX_NOTE_BYTES, 0) + bytes(code_objects.MAX_NOTE_BYTES)
    for notes in (bytes(12 * (code_objects.MAX_NOTES + 1)), large):
        with pytest.raises(gpu.InvalidImageError, match=f"more than {code_objects.MAX_NOTES} notes"):
            code_objects.read(with_section_at(code_object, elf.NOTE, len(code_object), len(notes)) + notes)


@pytest.mark.parametrize(
    "metadata",
    [b"\x91" * 100_000, b"\xdd\xff\xff\xff\xff\0", b"\x81\x90\0", b"\xc1", b"\xa1\xff", b"\xd4\xff\0"],
    ids=["depth", "count", "key", "type", "text", "time"],
)
def test_metadata_that_is_not_messagepack_is_refused(code_object, metadata):
    note = struct.pack("<3I", 7, len(metadata), 32) + b"AMDGPU\0\0" + metadata
    with pytest.raises(gpu.InvalidImageError, match=r"cannot be used: \S"):
        code_objects.read(with_section_at(code_object, elf.NOTE, len(code_object), len(note)) + note)


def damage(draw, data, regions):
    """Overwrite a few places in the regions, which are where the parsers read."""
    damaged = bytearray(data)
    for _ in range(draw(st.integers(1, 4))):
        region = draw(st.sampled_from(regions))
        position = draw(st.integers(region.start, region.stop - 1))
        patch = draw(st.binary(min_size=1, max_size=4) | st.sampled_from([b"\xff" * 8, bytes(8)]))
        damaged[position : position + len(patch)] = patch
    return bytes(damaged)


@fuzz
@given(data=st.data())
def test_fuzz_code_objects(code_object, data):
    note = code_object.index(b"AMDGPU\0") - 12
    note_size, table = struct.unpack_from("<I", code_object, note + 4) + struct.unpack_from(
        "<Q", code_object, 40
    )
    regions = [
        range(64),
        range(note, note + 64),
        range(note, note + note_size),
        range(table, len(code_object)),
    ]
    with contextlib.suppress(gpu.InvalidImageError):
        code = code_objects.read(damage(data.draw, code_object, regions))
        assert all(item.size > 0 for parameters in code.kernels.values() for item in parameters)


@fuzz
@given(data=st.data())
def test_fuzz_bundles(data):
    good = bundle(HOST, entry("gfx90a", b"first"), entry("gfx9-generic", b"second"))
    damaged = damage(data.draw, good, [range(len(good))])
    with contextlib.suppress(gpu.InvalidImageError):
        assert bundles.best_entry(damaged, len, "") in damaged


@fuzz
@given(data=st.data(), version=st.integers(1, 3), method=st.integers(0, 1))
def test_fuzz_compressed_bundles(data, version, method):
    good = compressed(bundle(HOST, entry("gfx90a", b"code")), version, method)
    with contextlib.suppress(gpu.InvalidImageError):
        assert bundles.best_entry(damage(data.draw, good, [range(4, len(good))]), len, "") == b"code"
