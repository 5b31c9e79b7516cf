"""The package, built from a copy of the checkout and installed where it cannot see the checkout."""

import os
import shutil
import subprocess
import sys
import tomllib
import venv
import zipfile
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement

import gpuabstract

CHECKOUT = Path(__file__).parents[2]


def run(*command, cwd=None):
    environment = os.environ | {"PYTHONPATH": "", "GPUABSTRACT_BACKEND": "host"}
    result = subprocess.run(command, env=environment, cwd=cwd, capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A git repository with the checkout's files, committed or not."""
    products = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "dist")
    folder = shutil.copytree(CHECKOUT, tmp_path_factory.mktemp("packaging") / "source", ignore=products)
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgsign=false"]
    for words in ("init", "add --all", "commit --message copy"):
        run(*git, *words.split())
    return folder


@pytest.fixture(scope="module")
def wheel(repository):
    """Built from the source distribution, which must therefore be whole too."""
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", repository.parent, repository)
    (path,) = repository.parent.glob("*.whl")
    return path


def test_the_wheel_is_pure_and_holds_the_packages_and_nothing_else(repository, wheel):
    assert wheel.name == f"gpuabstract-{gpuabstract.__version__}-py3-none-any.whl"
    packages = [repository / "gpuabstract", *repository.glob("backends/*/gpuabstract_*")]
    expected = {
        str(path.relative_to(package.parent))
        for package in packages
        for path in package.rglob("*")
        if path.is_file() and path.suffix != ".pyc"
    }
    with zipfile.ZipFile(wheel) as archive:
        found = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert found == expected
    assert len(packages) == 5
    assert found >= {f"{package.name}/py.typed" for package in packages}


def bare_environment(folder, *distributions):
    """The Python of a new virtual environment, which has only links to these installed distributions."""
    venv.create(folder, symlinks=True)
    (site,) = folder.glob("lib/python*/site-packages")
    for distribution in map(metadata.distribution, distributions):
        for name in {path.parts[0] for path in distribution.files} - {"..", "__pycache__"}:
            (site / name).symlink_to(distribution.locate_file(name))
    return folder / "bin/python"


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_the_installed_package_runs_the_demo(request, repository, tmp_path, origin):
    if origin == "wheel":
        requirement, tools = request.getfixturevalue("wheel"), []
    else:
        requirement, tools = f"git+{repository.as_uri()}", ["setuptools"]
    listed = map(
        Requirement, tomllib.loads((repository / "pyproject.toml").read_text())["project"]["dependencies"]
    )
    needed = [each.name for each in listed if not each.marker or each.marker.evaluate()]
    python = bare_environment(tmp_path / "venv", *needed, *tools)
    offline = ["--no-index", "--no-build-isolation", "--no-compile"]
    run(sys.executable, "-m", "pip", "--python", python, "install", *offline, requirement, cwd=tmp_path)

    home = run(python, "-c", "import gpuabstract; print(gpuabstract.__file__)", cwd=tmp_path)
    assert home.startswith(str(tmp_path))
    info = run(python.with_name("gpuabstract"), "info", cwd=tmp_path)
    assert "host: available" in info
    assert "is broken" not in info
    demo = ["env", f"GPUABSTRACT_CACHE_DIR={tmp_path}/cache", python, repository / "examples/heat.py"]
    assert "correct" in run(*demo, "--size", "50", "--steps", "10", cwd=tmp_path)
    assert (tmp_path / "heat.png").exists()
