"""Compile MLIR programs ahead of time, for `gpuabstract.mgpu.load`. Needs MLIR 22, and no GPU."""

import argparse
from pathlib import Path

from gpuabstract import mgpu

# Every later NVIDIA GPU runs PTX for sm_75. AMD's code is for one chip, by default the one at hand.
ARCHITECTURES = {"cuda": "sm_75"}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("backend", help="cuda, hip, level_zero or host")
parser.add_argument("folder", type=Path, help="where the shared objects go")
parser.add_argument("sources", type=Path, nargs="*", help="default: the programs beside this script")
parser.add_argument("--architecture", help="such as sm_90 or gfx942")
options = parser.parse_args()

options.folder.mkdir(parents=True, exist_ok=True)
architecture = options.architecture or ARCHITECTURES.get(options.backend)
for source in options.sources or sorted(Path(__file__).parent.glob("*.mlir")):
    mgpu.build(source, options.folder / f"{source.stem}.so", options.backend, architecture)
