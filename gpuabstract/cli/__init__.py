"""The `gpuabstract` command."""

import argparse
import json
import sys
from collections.abc import Sequence
from pathlib import Path

import gpuabstract
from gpuabstract.cli import images, info, selftest


def main(argv: Sequence[str] | None = None) -> int:
    parser = _parser()
    arguments, extra = parser.parse_known_args(argv)
    if extra and arguments.command != "selftest":
        parser.error(f"unrecognized arguments: {' '.join(extra)}")
    try:
        if arguments.command == "selftest":
            return selftest.run(arguments.backend, extra)
        if arguments.command == "compile":
            images.compile(arguments)
        elif arguments.command == "inspect":
            images.inspect(arguments.image)
        else:
            report = info.gather()
            print(json.dumps(report, indent=2) if arguments.json else info.as_text(report))
    except (gpuabstract.Error, OSError, ValueError) as error:
        print(f"gpuabstract: {error}", file=sys.stderr)
        return 1
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("gpuabstract", description=gpuabstract.__doc__, allow_abbrev=False)
    parser.add_argument("--version", action="version", version=gpuabstract.__version__)
    commands = parser.add_subparsers(dest="command", required=True)

    def command(name: str, purpose: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)

    add = command("info", "show the backends, devices, libraries and settings").add_argument
    add("--json", action="store_true", help="print JSON")

    add = command("selftest", "run the conformance suite; other arguments go to pytest").add_argument
    add("--backend", action="append", default=[], help="may be repeated (default: as gpuabstract.device())")

    add = command("compile", "compile a kernel file for device.load, with no GPU").add_argument
    add("source", type=Path)
    add("-o", "--output", type=Path, required=True, metavar="FILE")
    add("--target", action="append", default=[], metavar="BACKEND[:ARCH,...]", help="may be repeated")
    add("--backend", action="append", default=[], help="default, with no --target: as gpuabstract.device()")
    add("--arch", action="append", default=[], help="such as sm_90; may be repeated (default: the device's)")
    add("--name", action="append", default=[], help="a template instance, such as 'reduce<float>'")
    add("--type", action="append", default=[], help="a struct for module.dtype that no parameter reaches")
    add("-D", dest="defines", action="append", default=[], metavar="NAME[=VALUE]")
    add("-I", dest="include_dirs", action="append", default=[], metavar="FOLDER")
    add("--option", action="append", default=[], help="for the compiler, written as --option=-O2")
    add("--warp-size", type=int, metavar="LANES", help="64 for code that is written for AMD's wavefronts")

    add = command("inspect", "list an image's targets, kernels and structs").add_argument
    add("image", type=Path)
    return parser
