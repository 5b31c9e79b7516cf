"""These tests need `pytest --gpu-check`, and so a process of their own."""

import pytest

import gpuabstract as gpu


@pytest.fixture(scope="session")
def device(pytestconfig):
    assert pytestconfig.getoption("gpu_check"), "run tests/bugs with --gpu-check"
    return gpu.device("host")


@pytest.fixture
def stream(device):
    with device.stream() as stream:
        yield stream
