"""`gpuabstract compile` and `gpuabstract inspect`."""

import argparse
import sys
import tempfile
from pathlib import Path

import gpuabstract
from gpuabstract import settings
from gpuabstract.compiler import Image, Layout, formats
from gpuabstract.compiler.image import MAGIC, unpack


def compile(arguments: argparse.Namespace) -> None:
    source, output = arguments.source.expanduser(), arguments.output.expanduser()
    if output.exists() and output.samefile(source):
        raise ValueError(f"the output {output} is the source")
    parts = (define.partition("=") for define in arguments.defines)
    data = gpuabstract.compile(
        source,
        targets=_targets(arguments),
        names=arguments.name,
        types=arguments.type,
        defines={name: value if equals else None for name, equals, value in parts},
        include_dirs=arguments.include_dirs,
        options=arguments.option,
        warp_size=arguments.warp_size,
    )
    images = unpack(data)
    messages = [image.log for image in images]
    messages += [f"{refusal.message}\n{refusal.log}" for image in images for refusal in image.refused]
    for message in filter(None, dict.fromkeys(messages)):
        print(message, file=sys.stderr)
    if not any(image.kernels for image in images):
        raise ValueError(f"{source} has no kernel. An instance of a template needs --name 'reduce<float>'")
    try:
        _write(output, data)
    except OSError as error:
        raise OSError(f"cannot write {output}: {error.strerror}") from None
    print(*dict.fromkeys(line for image in images for line in _kernels(image)), sep="\n")


def inspect(path: Path) -> None:
    data = path.expanduser().read_bytes()
    if not data or not MAGIC.startswith(data[: len(MAGIC)]):
        raise ValueError(f"{path} is not a gpuabstract image: it looks like {formats.identify(data)}")
    for image in unpack(data):
        warps = f", warps of {image.warp_size} lanes" if image.warp_size else ""
        print(f"{image.target}: {len(image.binary)} bytes{warps}")
        refused = [f"{refusal.name} is refused: {refusal.message}" for refusal in image.refused]
        types = [line for name, layout in image.types for line in _struct(name, layout)]
        for line in (*_kernels(image), *refused, *types):
            print(f"  {line}")


def _targets(arguments: argparse.Namespace) -> list[str]:
    """--backend and --arch name one more target, or the only one."""
    backends, listed = arguments.backend, ",".join(arguments.arch)
    if arguments.arch and (len(backends) > 1 or (arguments.target and not backends)):
        raise ValueError("--arch needs one --backend here. Or write --target BACKEND:ARCH,ARCH for each")
    if not backends and not arguments.target:
        backends = [settings.BACKEND.get() or gpuabstract.device().backend]
    return [
        *arguments.target,
        *(f"{backend}:{listed}" if arguments.arch else backend for backend in backends),
    ]


def _kernels(image: Image) -> list[str]:
    return [f"{kernel.name}({kernel.signature})" for kernel in image.kernels]


def _struct(name: str, layout: Layout) -> list[str]:
    if layout.name not in ("", name):
        return [f"{name} is {layout.name}"]
    fields = [f"  {field.offset:4}  {field.layout.spelling} {field.name}" for field in layout.fields]
    return [f"{layout.kind} {name}: {layout.size} bytes, aligned to {layout.alignment}", *fields]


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
