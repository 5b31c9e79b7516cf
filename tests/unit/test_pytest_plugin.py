"""The pytest plugin, as a user's own test run meets it."""

import pytest

pytest_plugins = ["pytester"]

# The host backend under a second name and without graphs, installed as a distribution of its own.
TWIN = """
import gpuabstract_host
from gpuabstract.plugin import Platform, hookimpl

class Twin(Platform):
    name = "twin"
    is_gpu = False
    host = gpuabstract_host.gpuabstract_platform()

    def device_count(self):
        return self.host.device_count()

    def open(self, index):
        backend = self.host.open(index)
        backend.features = set(backend.features) - {"graphs"}
        return backend

@hookimpl
def gpuabstract_platform():
    return Twin()
"""


@pytest.fixture
def run(pytester, monkeypatch):
    monkeypatch.setenv("GPUABSTRACT_BACKEND", "host")
    pytester.makepyfile(twin=TWIN)
    distribution = pytester.mkdir("twin-1.dist-info")
    (distribution / "METADATA").write_text("Name: twin\nVersion: 1\n")
    (distribution / "entry_points.txt").write_text("[gpuabstract]\ntwin = twin\n")

    def run(source, *options):
        pytester.makepyfile(test_user=source)
        return pytester.runpytest_subprocess("-v", "--strict-markers", *options, timeout=120)

    return run


def test_fixtures_follow_the_environment_and_each_test_has_its_own_stream(run):
    source = """
        import gpuabstract as gpu, pytest
        streams = []

        def test_first(gpu_device, gpu_stream):
            assert gpu_stream.device is gpu_device is gpu.device("host")
            streams.append(gpu_stream)

        def test_second(gpu_stream):
            gpu_stream.synchronize()
            with pytest.raises(gpu.ClosedError):
                streams[0].synchronize()

        def test_failure_left_on_the_stream(gpu_stream):
            gpu_stream.call(int, "not a number")
    """
    result = run(source)
    result.assert_outcomes(passed=3, errors=1)
    result.stdout.fnmatch_lines(["*ERROR at teardown of test_failure_left_on_the_stream*"])


def test_each_backend_runs_each_gpu_test_once_unless_it_lacks_a_feature(run):
    source = """
        import pytest

        @pytest.fixture(scope="session")
        def graph_user(gpu_device):
            assert gpu_device.supports("graphs")

        def test_stream(gpu_stream, request):
            assert request.node.name == f"test_stream[{gpu_stream.device.backend}]"

        @pytest.mark.gpu_needs("host_calls", "graphs")
        def test_fixture(graph_user):
            pass

        @pytest.mark.gpu_needs("graphs")
        def test_marker_alone():
            pass

        def test_unrelated():
            pass
    """
    result = run(source, "-rs", "--gpu-backend", "host", "--gpu-backend", "twin", "--gpu-backend", "host")
    result.assert_outcomes(passed=5, skipped=2)
    result.stdout.fnmatch_lines(["SKIPPED*twin device does not support graphs"])


def test_a_missing_backend_fails_the_run_before_any_test(run):
    result = run("def test_unrelated(): pass", "--gpu-backend", "host", "--gpu-backend", "absent")
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines(["*--gpu-backend absent*"])


def test_a_missing_backend_in_the_environment_is_an_error_and_never_a_skip(run, monkeypatch):
    monkeypatch.setenv("GPUABSTRACT_BACKEND", "absent")
    source = """
        import pytest

        def test_fixture(gpu_device): pass

        @pytest.mark.gpu_needs("graphs")
        def test_marker(): pass
    """
    run(source).assert_outcomes(errors=2)


def test_a_misspelt_feature_is_an_error(run):
    result = run("import pytest\n@pytest.mark.gpu_needs('grahps')\ndef test_marker(): pass")
    result.assert_outcomes(errors=1)
    result.stdout.fnmatch_lines(["*ValueError*grahps*"])


def test_an_unrelated_run_loads_neither_numpy_nor_a_backend(run):
    source = """
        import sys

        def test_unrelated():
            assert "gpuabstract.testing.plugin" in sys.modules
            heavy = ("numpy", "gpuabstract_", "gpuabstract.api", "gpuabstract.plugin")
            assert not [name for name in sys.modules if name.startswith(heavy)]
    """
    run(source).assert_outcomes(passed=1)


def test_with_gpu_check_a_bug_fails_its_own_test_and_no_other(run, pytester, monkeypatch):
    monkeypatch.setenv("GPUABSTRACT_BACKEND", "twin")
    pytester.makeconftest("import gpuabstract as gpu; gpu.device()")
    source = """
        import gpuabstract as gpu
        kernel = gpu.device().compile("__global__ void k(int* x) { x[threadIdx.x] = 1; }").kernel("k")
        stream = gpu.device().stream()

        def test_waits():
            kernel.launch(stream, 1, 5, stream.empty(4, "i4"))
            stream.synchronize()

        def test_never_waits():
            kernel.launch(stream, 1, 7, stream.empty(6, "i4"))

        def test_sound(gpu_stream):
            kernel.launch(gpu_stream, 1, 4, x := gpu_stream.empty(4, "i4"))
            assert gpu_stream.to_host(x).tolist() == [1] * 4
    """
    result = run(source, "--gpu-check")
    result.assert_outcomes(passed=2, failed=1, errors=1)
    result.stdout.fnmatch_lines(
        ["*ERROR at teardown of test_never_waits*", "*x has 6 items*", "*x has 4 items*"]
    )


def test_gpu_check_is_refused_where_it_would_check_nothing(run, pytester):
    result = run("def test_unrelated(): pass", "--gpu-check", "--gpu-backend", "twin")
    result.stderr.fnmatch_lines(["*--gpu-check checks only the host backend*"])
    pytester.makepyfile(early="import gpuabstract as gpu; gpu.device()")
    result = run("def test_unrelated(): pass", "--gpu-check", "-p", "early")
    result.stderr.fnmatch_lines(["*already open, with no checks*"])
