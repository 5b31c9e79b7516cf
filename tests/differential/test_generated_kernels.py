"""The first of the generated kernels. `make test-differential` checks them all."""

import os

import pytest

from differential.checks import invalid_spirv, rejected_by_intel, report, wrong_answers

NUMBERS = range(100)


def assert_passes(check, backend):
    if problems := check(backend, NUMBERS):
        reports = [report(backend, number, problem) for number, problem in problems.items()]
        pytest.fail("\n".join([f"Kernels {list(problems)} fail.", *reports]), pytrace=False)


@pytest.fixture
def level_zero(gpu_device):
    if gpu_device.backend != "level_zero":
        pytest.skip("only level_zero makes SPIR-V")
    return gpu_device.backend


@pytest.mark.gpu_needs("compile", "float64")
def test_the_answers_are_nvidias(gpu_device):
    assert_passes(wrong_answers, gpu_device.backend)


def test_the_spirv_is_valid(level_zero):
    assert_passes(invalid_spirv, level_zero)


def test_intels_compiler_accepts_the_spirv(level_zero):
    if "RIG_ZE_INTEL" not in os.environ:
        pytest.skip("Intel's driver could not be fetched from Debian sid")
    assert_passes(rejected_by_intel, level_zero)
