"""Old drivers, several drivers, and none."""

import os
import re
from pathlib import Path

import pytest

from gpuabstract.testing import conformance

# Level Zero 1.6, the oldest that will do: no zeInitDrivers, extensions, doubles or atomics on host memory.
OLD = os.environ["RIG_ZE_OLD_DRIVER"]
NEW = os.environ["ZE_ENABLE_ALT_DRIVERS"]
OPEN = "import gpuabstract as gpu; device = gpu.device()\n"


def test_the_conformance_suite_on_an_old_driver(run_python):
    topics = ("streams", "copies", "graphs", "calls", "host_memory", "features", "device", "peers")
    files = [Path(conformance.__file__).with_name(f"test_{topic}.py") for topic in topics]
    result = run_python("-m", "pytest", "-q", "-p", "no:cacheprovider", *files, ZE_ENABLE_ALT_DRIVERS=OLD)
    assert int(re.search(r"(\d+) passed", result.stdout)[1]) > 100
    assert "does not support pin_in_place" in result.stdout


def test_doubles_are_refused_where_the_device_has_none(run_python):
    source = "__global__ void halve(double* x) { *x /= 2; }"
    result = run_python("-c", f"{OPEN}device.compile({source!r})", status=1, ZE_ENABLE_ALT_DRIVERS=OLD)
    assert re.search("NotSupportedError: .* float64", result.stderr)


def test_atomics_on_host_memory_are_refused_where_the_device_has_none(run_python):
    assert run_python("programs/host_atomics.py", ZE_ENABLE_ALT_DRIVERS=OLD).stdout == "refused\n"


def test_narrow_numbers_are_shuffled_in_a_way_that_arc_gpus_get_right(run_python):
    assert run_python("programs/narrow_shuffles.py", ZE_ENABLE_ALT_DRIVERS=OLD).stdout == "summed\n"


def test_a_driver_that_is_too_old_is_refused(run_python):
    result = run_python("-c", OPEN, status=1, ZE_ENABLE_ALT_DRIVERS=OLD, RIG_ZE_TOO_OLD="1")
    assert re.search(r"NotConfiguredError: .*Level Zero 1\.5, and 1\.6 or later.*24\.39", result.stderr)


def test_a_driver_that_is_too_old_leaves_the_others_usable(run_python):
    program = f"{OPEN}print(len(gpu.devices()), device.properties.name)"
    result = run_python("-c", program, ZE_ENABLE_ALT_DRIVERS=f"{OLD},{NEW}", RIG_ZE_TOO_OLD="1")
    assert result.stdout == "2 Simulated Level Zero device\n"


def test_an_allocation_over_an_old_drivers_limit_is_out_of_memory(run_python):
    program = f"{OPEN}device.stream().empty(5 << 30, 'uint8')"
    assert "OutOfMemoryError" in run_python("-c", program, status=1, ZE_ENABLE_ALT_DRIVERS=OLD).stderr


@pytest.mark.parametrize("drivers", [f"{NEW},{OLD}", f"{OLD},{NEW}"], ids=["new first", "old first"])
def test_several_drivers(run_python, drivers):
    assert run_python("programs/several_drivers.py", ZE_ENABLE_ALT_DRIVERS=drivers).stdout == "worked\n"


def test_a_loader_without_a_driver_says_what_to_install(run_python, tmp_path):
    result = run_python("-c", OPEN, status=1, ZE_ENABLE_ALT_DRIVERS=str(tmp_path / "absent.so"))
    assert re.search("NotConfiguredError: .*no usable GPU.*libze-intel-gpu1", result.stderr)


def test_a_missing_loader_is_named(run_python, tmp_path):
    result = run_python("-c", OPEN, status=1, GPUABSTRACT_ZE_LOADER=str(tmp_path / "absent.so"))
    assert re.search("NotConfiguredError: .*GPUABSTRACT_ZE_LOADER", result.stderr)
