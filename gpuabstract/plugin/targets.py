"""Builds one image for several targets, such as "cuda:sm_80,sm_90" and "level_zero"."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from gpuabstract.compiler.cache import compile_cached
from gpuabstract.compiler.image import Image, pack
from gpuabstract.compiler.includes import user_headers
from gpuabstract.compiler.interface import Request
from gpuabstract.compiler.options import normalise
from gpuabstract.plugin import discovery
from gpuabstract.settings import CHECK, backend_name


class Target(NamedTuple):
    backend: str
    architecture: str  # empty for the backend's default


def parse_targets(texts: Iterable[str]) -> list[Target]:
    if isinstance(texts, str | bytes):
        raise TypeError(f"targets takes a list: write targets=[{texts!r}]")
    targets = []
    for text in texts:
        if not isinstance(text, str):
            raise TypeError(f'a target is text such as "cuda:sm_90", not {text!r}')
        backend, colon, listed = text.partition(":")  # AMD's architectures have colons of their own
        architectures = [architecture.strip() for architecture in listed.split(",")]
        if not backend.strip() or (colon and not all(architectures)):
            raise ValueError(f'{text!r} is not a target such as "cuda:sm_80,sm_90" or "level_zero"')
        targets += [Target(backend_name(backend), architecture) for architecture in architectures]
    if not targets:
        raise ValueError("an image needs at least one target")
    return targets


def compile_targets(
    targets: Iterable[Target], request_for: Callable[[str, str], Request], of_device: Callable[[str], str]
) -> bytes:
    """`request_for` takes a backend and an architecture. `of_device` gives the one of a backend's device."""
    requests = []  # all first, so that a wrong name is not found after minutes of compiling
    for backend, architecture in targets:
        default = discovery.platform(backend).compiler().default_architecture
        requests.append((backend, request_for(backend, architecture or default() or of_device(backend))))
    images: dict[str, Image] = {}
    for backend, request in dict.fromkeys(requests):
        # The checker's reports quote headers by their paths.
        if user_headers(normalise(request, for_nvidia=False)).headers and not CHECK.get():
            request = request._replace(hides_paths=True)
        # A new compiler, since a driver that has started can narrow the choice.
        image = compile_cached(discovery.platform(backend).compiler(), request)
        images.setdefault(image.target, image)
    return pack(images.values())
