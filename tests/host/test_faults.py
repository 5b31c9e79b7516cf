"""What would crash a process becomes a DeviceFaultError, without GPUABSTRACT_CHECK."""

import signal

import pytest


@pytest.mark.parametrize(
    ("kernel", "number", "reason"),
    [
        ("write_at", 1 << 50, "illegal memory access"),
        ("write_after_barrier", -(1 << 46), "illegal memory access"),
        ("trap", 0, "block (2, 0, 0), thread (37, 0, 0): it called __trap()"),
        ("assert_zero", 1, "thread (37, 0, 0): the assertion `n == 0` failed"),
        ("recurse", 1 << 40, "overflowed its stack"),
        ("recurse_after_barrier", 10_000, "overflowed its stack"),
    ],
)
def test_a_fault_is_an_error_and_the_exit_is_clean(run_program, kernel, number, reason):
    message = run_program("run_bug", kernel, number)
    assert f"kernel {kernel} faulted" in message
    assert reason in message


def test_a_fault_is_caught_ahead_of_pythons_own_handler(run_program):
    assert "illegal memory access" in run_program("run_bug", "write_at", 1 << 50, PYTHONFAULTHANDLER="1")


def test_a_fault_ends_the_waits_for_every_stream(run_program):
    messages = run_program("fault_beside_work").splitlines()
    assert len(messages) == 3
    assert all("kernel trap faulted" in message for message in messages)


def test_a_crash_outside_kernels_still_ends_the_process(run_program):
    assert run_program("crash_outside", status=-signal.SIGSEGV) == "ran\n"
