import os
import subprocess
import sys
import textwrap

import pytest

from gpuabstract.api.selection import LOCAL_RANKS


@pytest.fixture
def clean_environment(monkeypatch):
    for variable in list(os.environ):
        if variable.startswith("GPUABSTRACT_") or variable in LOCAL_RANKS:
            monkeypatch.delenv(variable)


@pytest.fixture
def python(tmp_path, clean_environment):
    """The output of a program that must succeed, run in tmp_path. Keywords are environment variables."""

    def run(source, **variables):
        result = subprocess.run(
            [sys.executable, "-c", textwrap.dedent(source)],
            env=os.environ | {name: str(value) for name, value in variables.items()},
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert result.returncode == 0, f"{result.stdout}\n{result.stderr}"
        return result

    return run
