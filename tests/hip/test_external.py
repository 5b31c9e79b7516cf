"""Another API's memory, through AMD's runtime. On the rig, a file in memory stands for Vulkan's dma-buf."""

import mmap
import os
from pathlib import Path

import pytest

import gpuabstract as gpu
from gpuabstract.testing.conformance.support import PATIENCE
from gpuabstract_hip.backend import HipBackend

SIZE = 1 << 16
LEAKING_RELEASE = "7.2"  # its hipExternalMemoryGetMappedBuffer takes a reference too many


@pytest.fixture(params=[0, 1])
def backend(request):
    """After the test, no descriptor is left over and the exported memory is not mapped."""
    backend, before = HipBackend(request.param), os.listdir("/proc/self/fd")
    yield backend
    assert os.listdir("/proc/self/fd") == before
    if backend.properties.driver_version != LEAKING_RELEASE:
        assert "memfd:exported" not in Path("/proc/self/maps").read_text()


@pytest.fixture
def exported(backend):
    descriptor = os.memfd_create("exported")
    os.ftruncate(descriptor, SIZE)
    yield descriptor
    os.close(descriptor)


@pytest.mark.parametrize("dedicated", [False, True])
def test_each_side_reads_what_the_other_wrote(backend, exported, dedicated):
    pointer, stream = backend.external_memory_open(exported, SIZE, dedicated), backend.stream_create(0)
    with mmap.mmap(exported, SIZE) as theirs:
        theirs[:5] = b"hello"
        backend.memcpy(pointer + SIZE - 5, pointer, 5, stream)
        backend.memset(pointer, b"j", 1, stream)
        assert backend.stream_synchronize(stream, PATIENCE)
        assert (theirs[:5], theirs[-5:]) == (b"jello", b"hello")
    assert backend.pointer_info(pointer + 5) == ("device", backend.index)
    backend.external_memory_close(pointer)
    backend.stream_destroy(stream)


def test_only_one_release_keeps_closed_memory_mapped(backend, exported):
    before = Path("/proc/self/maps").read_text().count("memfd:exported")
    backend.external_memory_close(backend.external_memory_open(exported, SIZE, False))
    leaked = Path("/proc/self/maps").read_text().count("memfd:exported") - before
    assert leaked == (backend.properties.driver_version == LEAKING_RELEASE)


def test_a_bad_descriptor_or_size_is_refused(backend, exported):
    with pytest.raises(ValueError, match=f"has {SIZE} bytes, not {SIZE + 1}"):
        backend.external_memory_open(exported, SIZE + 1, False)
    reading, writing = os.pipe()
    os.close(writing)
    with pytest.raises(ValueError, match="is not 16 bytes of memory that was exported"):
        backend.external_memory_open(reading, 16, False)
    os.close(reading)
    for descriptor in (reading, -1, 1 << 40):
        with pytest.raises(ValueError, match=f"descriptor {descriptor} cannot be used"):
            backend.external_memory_open(descriptor, 16, False)


def test_hip_has_no_semaphores_on_linux(backend, exported):
    """When a release of ROCm gains them, this fails: then report the feature."""
    assert "external_semaphores" not in backend.features
    with pytest.raises(gpu.NotSupportedError, match="semaphore"):
        backend.semaphore_open(exported, timeline=False)
