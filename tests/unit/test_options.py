"""Options as people type them for nvcc."""

import os

import pytest

from gpuabstract.compiler import Request
from gpuabstract.compiler.options import normalise
from gpuabstract_cuda.compiler import architecture_of


def read(*options, for_nvidia=False):
    return normalise(Request("", "<source>", "sm_90", options=options), for_nvidia)


@pytest.mark.parametrize(
    "options",
    [
        ["-DA=1", "-Imy dir", "-std=c++20"],
        ["-D", "A=1", "-I", "my dir", "-std", "c++20"],
        ["-D A=1", "-I my dir", "--std c++20"],
        ["--define-macro=A=1", "--include-path=my dir", "--std=c++20"],
        ["  -DA=1 -DB -UB -I my dir -O3 -std=gnu++20 -gencode arch=compute_80,code=sm_80 -lcublas"],
    ],
)
def test_spellings_agree(options):
    request = read(*options)
    assert (request.defines, request.include_dirs) == (("A=1",), (os.path.abspath("my dir"),))
    assert set(request.options) - {"-UB"} == {"-std=c++20"}


def test_what_only_tunes_goes_to_nvidia_alone():
    typed = ["-use_fast_math", "-maxrregcount", "64", "-fmad=false", "-g", "-std=c++11"]
    assert read(*typed).options == ("-std=c++17", "-ffp-contract=off", "-g")
    expected = ("-std=c++17", "--use_fast_math", "--maxrregcount=64", "--fmad=false")
    assert read(*typed, for_nvidia=True).options == expected


@pytest.mark.parametrize(
    ("named", "built"),
    [
        *(("sm_80", "sm_90"), ("sm_120", "sm_90"), ("native", "sm_90"), ("compute_52", "sm_90")),
        *(("sm_90a", "sm_90a"), ("compute_80", "compute_80")),
    ],
)
def test_an_architecture_counts_only_if_the_device_runs_it(named, built):
    assert architecture_of(read(f"-arch={named}", for_nvidia=True)) == built


def test_a_missing_value_is_named():
    with pytest.raises(ValueError, match="-I needs a value"):
        read("-I")
