"""Memory and semaphores of another API. To the test driver a semaphore is a file that holds a counter."""

import os

import pytest

from gpuabstract.testing.conformance.support import PATIENCE


def store(descriptor, value):
    os.pwrite(descriptor, value.to_bytes(8, "little"), 0)


def load(descriptor):
    return int.from_bytes(os.pread(descriptor, 8, 0), "little")


@pytest.mark.parametrize("timeline", [False, True], ids=["binary", "timeline"])
def test_turns_with_another_api_are_ordered_by_semaphores_alone(backend, stream, new_file, timeline):
    memory, theirs, ours = new_file(4096), new_file(8), new_file(8)
    pointer = backend.external_memory_open(memory, 4096, False)
    written, copied = (backend.semaphore_open(descriptor, timeline) for descriptor in (theirs, ours))
    for turn in (1, 2, 3):
        value = turn if timeline else 0
        backend.semaphore_wait(written, value, stream)
        backend.memcpy(pointer + 8, pointer, 8, stream)
        backend.semaphore_signal(copied, value, stream)
        assert not backend.stream_synchronize(stream, 0.02)
        assert load(ours) == (turn - 1 if timeline else 0)
        store(memory, 100 + turn)
        store(theirs, value or 1)
        assert backend.stream_synchronize(stream, PATIENCE)
        assert (load(ours), load(theirs)) == (value or 1, value)
        assert os.pread(memory, 1, 8)[0] == 100 + turn
        store(ours, value)
    assert backend.pointer_info(pointer + 4095) == ("device", 0)
    backend.semaphore_close(written)
    backend.semaphore_close(copied)
    backend.external_memory_close(pointer)


def test_the_callers_descriptors_can_be_closed_at_once(backend, stream, new_file):
    counter = new_file(8)
    copy = os.dup(counter)
    semaphore = backend.semaphore_open(copy, True)
    os.close(copy)
    backend.semaphore_signal(semaphore, 1 << 40, stream)
    backend.semaphore_wait(semaphore, 1 << 40, stream)
    assert backend.stream_synchronize(stream, PATIENCE)
    assert load(counter) == 1 << 40
    backend.semaphore_close(semaphore)


def test_a_bad_descriptor_or_size_is_refused(backend, new_file):
    with open(os.devnull) as unmappable:
        for descriptor in (-1, 1 << 20, 1 << 40, unmappable.fileno()):
            with pytest.raises(ValueError, match=f"descriptor {descriptor} "):
                backend.external_memory_open(descriptor, 8, False)
            with pytest.raises(ValueError, match=f"descriptor {descriptor} "):
                backend.semaphore_open(descriptor, True)
    free = backend.mem_info().free
    with pytest.raises(ValueError, match="4096 bytes, not 4097"):
        backend.external_memory_open(new_file(4096), 4097, True)
    assert backend.mem_info().free == free
