"""GPUABSTRACT_CHECK=1 finds kernels' own bugs."""

import functools

import pytest

CULPRIT = "in block (2, 0, 0), thread (37, 0, 0)"


@pytest.fixture(scope="module")
def run_checked(run_program):
    return functools.partial(run_program, "run_bug", GPUABSTRACT_CHECK="1")


@pytest.mark.parametrize(
    ("kernel", "number", "reason"),
    [
        ("write_at", 100, "writes 4 bytes outside a buffer"),
        ("read_at", 5000, "reads 4 bytes outside a buffer"),
        ("read_at", -1, "illegal memory access"),
        ("write_at", 10_000_000, "illegal memory access"),
        ("add_at", 100, "outside a buffer"),
        ("clear_bytes", 401, "outside a buffer"),
        ("write_after_barrier", 100, "outside a buffer"),
        ("write_static_shared", 64, "outside its shared memory"),
        ("write_static_shared", -1, "outside its shared memory"),
        ("write_dynamic_shared", 10, "outside its shared memory"),
        ("split_barrier", 1, "barrier on line 52, and others at the one on line 54"),
        ("skip_shuffle", 1, "does not reach a warp operation"),
    ],
)
def test_a_bug_names_the_kernel_the_block_and_the_thread(run_checked, kernel, number, reason):
    message = run_checked(kernel, number)
    assert f"kernel {kernel} faulted {CULPRIT}" in message
    assert reason in message


@pytest.mark.parametrize(
    ("kernel", "number", "values"),
    [
        ("write_at", 99, "-1 -1"),
        ("clear_bytes", 400, "0 0"),
        ("write_static_shared", 37, "1 1"),
        ("write_dynamic_shared", 9, "-1 -1"),
        ("skip_barrier", 1, "-1 -1"),
        ("split_barrier", 0, "-1 -1"),
        ("skip_shuffle", 0, "1 1"),
    ],
)
def test_what_is_just_within_the_rules_runs_and_new_memory_is_poisoned(run_checked, kernel, number, values):
    assert run_checked(kernel, number) == f"{values}\n"


def test_shared_memory_is_poisoned(run_checked):
    assert run_checked("read_unset_shared", 0) == "-2 -1\n"


@pytest.mark.parametrize("kernel", ["write_volatile_at", "write_at", "add_at"])
def test_a_source_with_volatile_accesses_is_checked_too(run_checked, kernel):
    assert f"{CULPRIT}: it writes" in run_checked(kernel, 100, "-DIN_STEP")
