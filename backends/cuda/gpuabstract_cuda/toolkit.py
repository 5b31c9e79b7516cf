"""Finds the headers and the nvcc that go with an NVRTC.

PyTorch's packages bring NVRTC with few headers and no nvcc. What an installation lacks comes from a CUDA
toolkit of the same major version, whose cubins the same drivers run.
"""

import itertools
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from gpuabstract.plugin.libraries import expand

ROOTS = ("{CONDA_PREFIX}", "{CUDA_HOME}", "{CUDA_PATH}", "/usr/local/cuda", "/usr/local/cuda-*", "/opt/cuda")


def header_folders(nvrtc: Path) -> list[Path]:
    own = _header_folders(nvrtc.parent.parent)
    if has_cccl(own):
        return own
    return own + next(filter(has_cccl, map(_header_folders, _toolkits(nvrtc))), [])


def has_cccl(folders: list[Path]) -> bool:
    """CUB and NVIDIA's C++ library, which cooperative groups and cuRAND include too."""
    return any((folder / "cuda/std/type_traits").is_file() for folder in folders)


def nvcc(nvrtc: Path) -> Path | None:
    candidates = (root / "bin/nvcc" for root in itertools.chain(nvrtc.parents[1:4], _toolkits(nvrtc)))
    return next(filter(shutil.which, candidates), None)


def _header_folders(root: Path) -> list[Path]:
    """Where pip's CUDA 13, a toolkit, pip's CUDA 12 and conda keep them."""
    homes = (root / "include", root.parent / "cuda_runtime/include", *root.glob("targets/*/include"))
    home = next((folder for folder in homes if (folder / "cuda_fp16.h").is_file()), None)
    wheels = [root.parent / name / "include" for name in ("cuda_cccl", "cuda_nvcc", "curand")]
    return [folder for folder in (home, home / "cccl", *wheels) if folder.is_dir()] if home else []


def _toolkits(nvrtc: Path) -> Iterator[Path]:
    """The roots of those with this NVRTC's major version."""
    major = re.search(r"\.so\.(\d+)", nvrtc.resolve().name)
    roots = list(map(Path, expand(ROOTS)))
    if on_path := shutil.which("nvcc"):
        roots.append(Path(os.path.realpath(on_path)).parent.parent)
    yield from (root for root in roots if major and _major_version(root) == int(major[1]))


def _major_version(root: Path) -> int | None:
    for folder in _header_folders(root)[:1]:
        with suppress(OSError):
            text = (folder / "cuda_runtime_api.h").read_bytes()
            if version := re.search(rb"#define CUDART_VERSION\s+(\d+)", text):
                return int(version[1]) // 1000
    return None
