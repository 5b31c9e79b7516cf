"""GPUABSTRACT_CHECK=1 as a setting of the process. tests/bugs has the checker's own tests."""

import pytest

import gpuabstract as gpu

SOURCE = "__global__ void k(int* x) {\n    x[threadIdx.x] = 1;\n}"


@pytest.fixture
def image(tmp_path, monkeypatch):
    def build(checked):
        monkeypatch.setenv("GPUABSTRACT_CHECK", checked)
        (tmp_path / "k.gpu").write_bytes(gpu.compile(SOURCE, "host"))
        return tmp_path / "k.gpu"

    return build


@pytest.mark.parametrize(
    ("kernel", "number", "reason"),
    [
        ("write_after_barrier", 100, "writes data[100], and data has 100 items"),
        ("write_static_shared", -1, "uses index -1"),
        ("split_barrier", 1, "barrier on line 52, and others at the one on line 54"),
        ("skip_shuffle", 1, "does not reach a warp operation"),
        ("recurse_after_barrier", 10_000, "overflowed its stack"),
    ],
)
def test_a_bug_names_the_kernel_the_block_and_the_thread(run_program, kernel, number, reason):
    message = run_program("run_bug", kernel, number, GPUABSTRACT_CHECK="1")
    assert f"kernel {kernel}, block (2, 0, 0), thread (37, 0, 0)" in message
    assert reason in message


@pytest.mark.parametrize("kernel", ["write_volatile_at", "write_at", "add_at"])
def test_a_source_with_volatile_accesses_is_checked_too(run_program, kernel):
    assert "data[100]" in run_program("run_bug", kernel, 100, "-DIN_STEP", GPUABSTRACT_CHECK="1")


def test_a_thread_may_return_before_a_barrier_and_new_memory_is_poisoned(run_program):
    assert run_program("run_bug", "skip_barrier", 1, GPUABSTRACT_CHECK="1") == "-1 -1\n"


def test_an_image_without_checks_is_refused(run_program, image):
    message = run_program("run_image", image("0"), 4, GPUABSTRACT_CHECK="1")
    assert message.startswith("InvalidImageError")
    assert "compiled without checks" in message


def test_an_image_with_checks_quotes_its_source(run_program, image):
    assert ":2: x[threadIdx.x] = 1;" in run_program("run_image", image("1"), 5, GPUABSTRACT_CHECK="1")


def test_an_image_with_checks_also_runs_without_the_checker(run_program, image):
    assert run_program("run_image", image("1"), 4) == "[1 1 1 1]\n"
