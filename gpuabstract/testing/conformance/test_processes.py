"""Exit, fork, Ctrl-C, faults, reset and printf, each in a process of its own."""

import pytest


def test_exit_is_silent_whatever_is_still_alive(run_program):
    assert run_program("untidy_exit") == ("the last handler ran\n", "")


def test_a_forked_child_is_told_to_spawn_and_harms_nothing(run_program):
    assert run_program("forking") == ("child refused\nparent intact\n", "")


@pytest.mark.gpu_needs("host_calls")
def test_ctrl_c_ends_every_wait_and_leaves_the_stream_usable(run_program):
    assert run_program("interrupted") == ("usable\n", "")


def test_reset_closes_everything_and_leaves_the_device_usable(run_program):
    assert run_program("resetting") == ("usable\n", "")


def test_printf_is_written_by_the_time_of_a_wait(run_program, kernels):
    kernels("diagnostics")
    *greetings, last = run_program("printing").stdout.splitlines()
    assert sorted(greetings) == [f"thread {thread} says -7 and 2.50" for thread in range(3)]
    assert last == "after the wait"


@pytest.mark.gpu_needs("fault_errors")
@pytest.mark.parametrize(("kernel", "blocking"), [("trap_if", 0), ("assert_not", 1)])
def test_a_fault_is_one_error_and_clean_up_is_quiet(run_program, kernels, kernel, blocking):
    kernels("diagnostics")
    output = run_program("faulting", kernel, LAUNCH_BLOCKING=blocking, CHECK="")
    assert f"raised by {'launch' if blocking else 'synchronize'}\n" in output.stdout
    # A driver may print the assertion.
    for noise in ("Traceback", "Exception ignored", "Warning", "DeviceFaultError"):
        assert noise not in output.stderr
