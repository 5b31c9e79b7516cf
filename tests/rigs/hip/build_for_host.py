"""Builds for the host the source that hiprtc has just compiled.

usage: build_for_host.py OUTPUT HIPRTC_OPTION... < SOURCE
"""

import os
import re
import sys
from pathlib import Path

from gpuabstract.compiler import INCLUDE, Request
from gpuabstract.errors import Error
from gpuabstract_hip.compiler import Hiprtc
from gpuabstract_host.compiler import HostCompiler


def request_for_host(source, options, architecture):
    """The user's own part of the source, without the HIP backend's prelude, probes and headers."""
    _, _, source = source.partition("\n")
    text, _, appendix = source.rpartition('#line 1 "<gpuabstract>"')
    instances = re.findall(r"^constexpr auto \w+ = &(.*>);$", appendix, re.MULTILINE)
    own_headers = f"-I{INCLUDE}", f"-I{Hiprtc.headers}"
    # A value that follows its option becomes part of it.
    options = re.sub(r"(?<![^\n])(-[DUI])\n", r"\1", "\n".join(options)).split("\n")
    kept = [o for o in options if o.startswith(("-D", "-U", "-I", "-std=")) and not o.startswith(own_headers)]
    return Request(text, "source.cu", architecture, tuple(instances), options=tuple(kept))


def main(output, *options):
    # A host build is filed by the code object alone, so no setting may change it.
    for variable in [name for name in os.environ if name.startswith("GPUABSTRACT_")]:
        del os.environ[variable]
    compiler = HostCompiler()
    request = request_for_host(sys.stdin.buffer.read().decode(), options, compiler.default_architecture())
    try:
        binary = compiler.compile(request).binary
    except Error as error:
        Path(f"{output}.log").write_text(f"{error}\n")
        return
    unfinished = Path(f"{output}.{os.getpid()}")
    unfinished.write_bytes(binary)
    unfinished.replace(output)


if __name__ == "__main__":
    main(*sys.argv[1:])
