import pytest


def test_two_launches_keep_their_barriers_apart(run_program):
    assert run_program("rotate", "none") == "True\n"


@pytest.mark.parametrize("block", ["first", "last"])
def test_a_fault_frees_the_blocks_that_wait(run_program, block):
    assert "it called __trap()" in run_program("rotate", block)
