"""Finding and starting AMD's real libraries, and what a user sees when that fails."""

import os
import shutil
import subprocess
from pathlib import Path

from gpuabstract_hip import bindings
from gpuabstract_hip.compiler import hiprtc
from gpuabstract_hip.libraries import COMGR, HIP, HIPRTC

REASON = """
    import gpuabstract as gpu

    [hip] = [backend for backend in gpu.backends() if backend.name == "hip"]
    assert not hip.available
    try:
        gpu.device()
    except gpu.NotConfiguredError as error:
        assert hip.reason in str(error)
        print(error)
"""


def test_amds_libraries_have_every_symbol():
    for library, prefix, table in [
        (HIP, "hip", bindings.FUNCTIONS),
        (HIPRTC, "hiprtc", hiprtc.Hiprtc.table),
        (COMGR, "amd_comgr_", hiprtc.COMGR_FUNCTIONS),
    ]:
        symbols = [row.symbol or prefix + name for name, row in table.items()]
        assert [symbol for symbol in symbols if not hasattr(library.load(), symbol)] == []


def test_with_no_gpu_the_error_says_what_hip_needs(python, no_device):
    reason = python(REASON, **no_device)
    for words in (os.path.realpath(no_device["ROCM_PATH"]), "hipInit", "hipErrorNoDevice (100)", "/dev/kfd"):
        assert words in reason


def test_rocm_5_is_refused(python, tmp_path):
    (tmp_path / "lib").mkdir()
    source = 'extern "C" int hipGetDeviceProperties() { __builtin_trap(); }'
    command = ["c++", "-shared", "-x", "c++", "-", "-o", tmp_path / "lib/libamdhip64.so.5"]
    subprocess.run(command, input=source, text=True, check=True)
    assert "libamdhip64.so.5 is older than ROCm 6.0" in python(REASON, ROCM_PATH=tmp_path)


def another_copy(folder, name):
    """A second installation, whose runtime has another file name, as in a wheel."""
    folder.mkdir(parents=True)
    for library in HIP.find().parent.iterdir():
        if not library.name.startswith("libamdhip64"):
            (folder / library.name).symlink_to(library)
    return Path(shutil.copy(HIP.find(), folder / name))


LOADED_COPIES = """
    import ctypes
    import sys
    import gpuabstract as gpu

    for path in sys.argv[1:]:
        ctypes.CDLL(path)
    assert len(gpu.devices()) == 2
    print(*{line.split(maxsplit=5)[-1] for line in open("/proc/self/maps") if "libamdhip64" in line}, end="")
"""


def test_the_copy_that_is_already_loaded_is_the_only_one_used(python, tmp_path):
    copy = another_copy(tmp_path / "some wheel.libs", "libamdhip64-0123abcd.so")
    assert python(LOADED_COPIES, copy) == f"{copy}\n"


def test_pytorchs_copy_is_used_even_before_pytorch_is_imported(python, tmp_path):
    copy = another_copy(tmp_path / "torch/lib", "libamdhip64.so")
    path = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))
    assert python(LOADED_COPIES, PYTHONPATH=path) == f"{copy}\n"


def test_the_compiler_comes_from_the_runtimes_own_release(python, no_device):
    source = "from gpuabstract_hip.libraries import *; print(HIPRTC.find().parent, COMGR.find().parent)"
    folder = f"{no_device['ROCM_PATH']}/lib"
    assert python(source, GPUABSTRACT_HIP_LIBRARY=folder) == f"{folder} {folder}\n"


def test_a_process_whose_first_call_was_on_a_thread_keeps_its_status_and_output(python):
    source = """
    import ctypes, sys, threading
    import gpuabstract as gpu

    thread = threading.Thread(target=gpu.device)
    thread.start()
    thread.join()
    gpu.device().stream().synchronize()
    ctypes.CDLL(None).printf(b"from C")
    sys.exit(3)
    """
    assert python(source, status=3, PYTHONUNBUFFERED="") == "from C"
