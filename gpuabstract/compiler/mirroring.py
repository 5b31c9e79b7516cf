"""Keeps the places of a user's headers out of an image, whose bytes must not depend on them.

A header's path reaches `__FILE__`, and so every `assert`, and the compiler's warnings. Only some compilers
can be told to change it, but all heed a `#line`. So they read copies that begin with one.
"""

import os
import tempfile
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gpuabstract.compiler.includes import user_headers
from gpuabstract.compiler.interface import Request


@contextmanager
def mirrored(request: Request) -> Iterator[Request]:
    """The same request over copies of its headers, where those are surely known."""
    _, is_complete, places = user_headers(request)
    found = {path: data for path, data in places.items() if data is not None and os.path.isabs(path)}
    if not is_complete or any(b"#embed" in data for data in (os.fsencode(request.text), *found.values())):
        yield request
        return
    with tempfile.TemporaryDirectory(prefix="gpuabstract-") as root:
        text, copies = request.text, dict[str, str]()
        for path, data in found.items():
            os.makedirs(os.path.dirname(copy := root + path), exist_ok=True)
            first = copies.setdefault(os.path.realpath(path), copy)
            if first == copy:
                line = b'#line 1 "%s"\n' % os.fsencode(_name(path, request.include_dirs))
                Path(copy).write_bytes(line + data.removeprefix(BOM_UTF8))
            elif not os.path.exists(copy):
                os.link(first, copy)  # one file still, for `#pragma once`
            text = text.replace(f'"{path}"', f'"{copy}"')
        for folder in request.include_dirs:
            os.makedirs(root + folder, exist_ok=True)
        yield request._replace(
            text=text, include_dirs=tuple(root + folder for folder in request.include_dirs)
        )


def _name(path: str, folders: tuple[str, ...]) -> str:
    inside = (
        os.path.relpath(path, folder) for folder in folders if path.startswith(os.path.join(folder, ""))
    )
    return next(inside, os.path.basename(path)).replace("\\", "\\\\").replace('"', '\\"')
