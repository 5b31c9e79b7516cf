"""The manual's samples run, and its table of features is true, on the device under test."""

import importlib.util
import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import mlir_programs
import pytest

from gpuabstract.plugin import FEATURES

ROOT = Path(__file__).parents[2]
SAMPLE = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
PAGES = [
    page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))) if SAMPLE.search(page.read_text())
]


def with_pytorch(backend, folder):
    if backend not in ("host", "cuda"):
        pytest.skip(f"there is no PyTorch for a simulated {backend} device")
    if importlib.util.find_spec("torch"):
        return {}
    if backend == "host":
        found = subprocess.run(
            [ROOT / "tests/rigs/package", "torch==2.13.0+cpu"], capture_output=True, text=True
        )
        if not found.returncode:
            return {"PYTHONPATH": found.stdout.strip()}
    pytest.skip("PyTorch is not installed")


def with_mlir(backend, folder):
    mlir_programs.need_tools()
    return {}


NEEDS = {"interop.md": with_pytorch, "mgpu.md": with_mlir}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_samples_run_as_one_program(gpu_device, tmp_path, page):
    program = tmp_path / "test_page.py"
    program.write_text("\n".join(SAMPLE.findall(page.read_text())))
    environment = NEEDS[page.name](gpu_device.backend, tmp_path) if page.name in NEEDS else {}
    runner = ["-m", "pytest"] if "def test_" in program.read_text() else []
    result = subprocess.run(
        [sys.executable, *runner, program],
        cwd=tmp_path,
        env=os.environ | environment | {"GPUABSTRACT_BACKEND": gpu_device.backend},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr


def test_the_table_of_features(gpu_device):
    lines = [line for line in (ROOT / "docs/features.md").read_text().splitlines() if line.startswith("| ")]
    header, *rows = ([cell.strip(" `") for cell in line.strip("|").split("|")] for line in lines)
    (column,) = (place for place, title in enumerate(header) if title.startswith(f"[{gpu_device.backend}]"))
    claims = {row[0]: row[column] for row in rows}
    assert list(claims) == list(FEATURES)
    for feature, claim in claims.items():
        assert claim in ("varies", "yes" if gpu_device.supports(feature) else "no"), feature


def test_the_table_of_maths_functions(gpu_device):
    page = runpy.run_path(str(ROOT / "docs/make_math.py"))["page"]
    assert page(gpu_device.backend, quick=True) == (ROOT / "docs/math.md").read_text()
