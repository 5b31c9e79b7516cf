import pytest

from gpuabstract.algorithms import plans
from gpuabstract.algorithms.tuning import Tuning
from gpuabstract.testing.conformance.algorithm_checks import tuned


@pytest.fixture(scope="module", params=["usual", "multi_pass", "single_pass"])
def form(request, gpu_device):
    tuning = plans.tuning_of(gpu_device)
    if request.param == tuning.form or (request.param == "single_pass" and gpu_device.backend != "host"):
        pytest.skip("the device has this form as its usual one, or cannot run it")
    if request.param != "usual":
        tuning = Tuning(request.param, tuning.compute_units, tuning.shared_bytes)
    with tuned(gpu_device, tuning):
        yield
