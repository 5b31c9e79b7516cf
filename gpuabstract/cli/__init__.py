"""The `gpuabstract` command."""

import argparse
import json
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import gpuabstract
from gpuabstract.cli import info, selftest


def main(argv: Sequence[str] | None = None) -> int:
    parser = _parser()
    arguments, extra = parser.parse_known_args(argv)
    if extra and arguments.command != "selftest":
        parser.error(f"unrecognized arguments: {' '.join(extra)}")
    try:
        if arguments.command == "selftest":
            return selftest.run(arguments.backend, extra)
        if arguments.command == "compile":
            _compile(arguments)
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
    add("--backend", help="default: as gpuabstract.device()")
    add("--arch", help="such as sm_90 or gfx942 (default: the device's, where one is needed)")
    add("--name", action="append", default=[], help="a template instance, such as 'reduce<float>'")
    add("-D", dest="defines", action="append", default=[], metavar="NAME[=VALUE]")
    add("-I", dest="include_dirs", action="append", default=[], metavar="FOLDER")
    add("--option", action="append", default=[], help="for the compiler, written as --option=-O2")
    add("--warp-size", type=int, metavar="LANES", help="64 for code that is written for AMD's wavefronts")
    return parser


def _compile(arguments: argparse.Namespace) -> None:
    from gpuabstract.compiler import Image

    source, output = arguments.source.expanduser(), arguments.output.expanduser()
    if output.exists() and output.samefile(source):
        raise ValueError(f"the output {output} is the source")
    parts = (define.partition("=") for define in arguments.defines)
    image = gpuabstract.compile(
        source,
        arguments.backend,
        arguments.arch,
        names=arguments.name,
        defines={name: value if equals else None for name, equals, value in parts},
        include_dirs=arguments.include_dirs,
        options=arguments.option,
        warp_size=arguments.warp_size,
    )
    compiled = Image.from_bytes(image)
    if compiled.log:
        print(compiled.log, file=sys.stderr)
    for refusal in compiled.refused:
        print(f"{refusal.message}\n{refusal.log}", file=sys.stderr)
    if not compiled.kernels:
        raise ValueError(f"{source} has no kernel. An instance of a template needs --name 'reduce<float>'")
    try:
        _write(output, image)
    except OSError as error:
        raise OSError(f"cannot write {output}: {error.strerror}") from None
    for kernel in compiled.kernels:
        print(f"{kernel.name}({kernel.signature})")


def _write(path: Path, data: bytes) -> None:
    """All or nothing, so that a full disk leaves the earlier file."""
    if path.exists() and not path.is_file():  # such as /dev/null, which must not be replaced
        path.write_bytes(data)
        return
    path = path.resolve()
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        new = Path(folder, path.name)
        new.write_bytes(data)
        new.replace(path)
