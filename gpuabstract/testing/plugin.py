"""The pytest plugin: `--gpu-backend`, `--gpu-check`, `gpu_device`, `gpu_stream` and `gpu_needs`.

pytest imports this in every run, so it loads neither numpy nor a driver until a test wants a device.
"""

from collections.abc import Generator, Iterator
from typing import TYPE_CHECKING

import pytest

import gpuabstract

if TYPE_CHECKING:
    from gpuabstract import Device, Stream


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("gpuabstract")
    group.addoption(
        "--gpu-backend",
        action="append",
        default=[],
        metavar="NAME",
        help="run GPU tests on this backend; may be repeated (default: as gpuabstract.device() chooses)",
    )
    group.addoption(
        "--gpu-check",
        action="store_true",
        help="run kernels on the host backend, and fail each test in whose work its checker finds a bug",
    )
    # Here because pytest reads no options from the conftest.py of a package named by --pyargs.
    group.addoption(
        "--gpu-load",
        type=int,
        default=2000,
        metavar="N",
        help="how many operations the conformance suite's load tests make (default: %(default)s)",
    )


def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """Before any conftest.py can open a device."""
    if early_config.known_args_namespace.gpu_check:
        _start_checking(early_config)


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("gpu_check"):
        _start_checking(config)  # the hook above is not called for a plugin that a conftest.py names
    config.addinivalue_line(
        "markers", "gpu_needs(*features): skip the test unless gpu_device.supports() every feature"
    )


def pytest_sessionstart(session: pytest.Session) -> None:
    if session.config.getoption("gpu_check"):
        _require_checker(_backends(session.config) or ["host"])
    for backend in _backends(session.config):
        try:
            gpuabstract.device(backend)
        except gpuabstract.Error as error:
            raise pytest.UsageError(f"--gpu-backend {backend}: {error}") from None


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if metafunc.definition.get_closest_marker("gpu_needs") and "gpu_device" not in metafunc.fixturenames:
        metafunc.fixturenames.append("gpu_device")
    backends = _backends(metafunc.config)
    if backends and "gpu_device" in metafunc.fixturenames:
        metafunc.parametrize("gpu_device", backends, indirect=True, scope="session")


def pytest_runtest_setup(item: pytest.Item) -> None:
    """Skips before any fixture is made, since a fixture may itself need the feature."""
    features = [feature for marker in item.iter_markers("gpu_needs") for feature in marker.args]
    if not features:
        return
    backend = item.callspec.params.get("gpu_device") if hasattr(item, "callspec") else None
    device = gpuabstract.device(backend)
    if missing := [feature for feature in features if not device.supports(feature)]:
        pytest.skip(f"this {device.backend} device does not support {', '.join(missing)}")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown(item: pytest.Item) -> Generator[None, None, None]:
    """A bug that the test did not wait for is still its own, and not the next test's."""
    try:
        return (yield)
    finally:
        if item.config.getoption("gpu_check"):
            gpuabstract.device("host").synchronize()


@pytest.fixture(scope="session")
def gpu_device(request: pytest.FixtureRequest) -> "Device":
    """The device of each --gpu-backend in turn, or else the one that gpuabstract.device() chooses."""
    return gpuabstract.device(getattr(request, "param", None))


@pytest.fixture
def gpu_stream(gpu_device: "Device") -> Iterator["Stream"]:
    """A new stream on gpu_device. The test's teardown waits for its work, and reports its failures."""
    with gpu_device.stream() as stream:
        yield stream


def _backends(config: pytest.Config) -> list[str]:
    return list(dict.fromkeys(config.getoption("gpu_backend")))


def _start_checking(config: pytest.Config) -> None:
    """By the environment, so that the tests' child processes are checked too."""
    patch = pytest.MonkeyPatch()
    patch.setenv("GPUABSTRACT_BACKEND", "host")
    patch.setenv("GPUABSTRACT_CHECK", "1")
    config.add_cleanup(patch.undo)


def _require_checker(backends: list[str]) -> None:
    if "host" not in backends:
        raise pytest.UsageError("--gpu-check checks only the host backend: add --gpu-backend host")
    try:
        device = gpuabstract.device("host")
    except gpuabstract.Error as error:
        raise pytest.UsageError(f"--gpu-check: {error}") from None
    if not device.state.observer:
        raise pytest.UsageError("--gpu-check: the host device is already open, with no checks")
