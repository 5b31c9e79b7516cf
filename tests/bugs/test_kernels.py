"""Each faulty kernel is reported with its lines, and its twin then runs on the same device."""

import re

import pytest
from bugs.cases import CASES, HERE, Case, two_blocks

import gpuabstract as gpu


def marked_lines(case):
    """Those that end in `// !`, in the kernel and in the functions just before it."""
    text = (HERE / case.file).read_text()
    kernels = list(
        re.finditer(r"^(?:KERNEL\(|extern .C. __global__ void )(\w+).*?^}", text, re.MULTILINE | re.DOTALL)
    )
    starts = [0, *(kernel.end() for kernel in kernels)]
    for start, kernel in zip(starts, kernels, strict=False):
        if kernel[1] == case.name:
            for line in re.compile(r"\S.*// !$", re.MULTILINE).finditer(text, start, kernel.end()):
                number = text.count("\n", 0, line.start()) + 1
                yield f"{case.file}:{number}: {line[0]}"


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_the_bug_is_reported_and_its_twin_is_not(device, case):
    with pytest.raises(gpu.DeviceFaultError) as caught:
        case.run(device, faulty=True)
    report = str(caught.value)
    assert case.words in report
    assert re.search(rf"kernel {case.name}, block \(\d+, 0, 0\), thread \(\d+, 0, 0\)", report)
    assert [line for line in marked_lines(case) if line not in report] == []
    assert re.search(rf"{case.file}:\d+: \S", report)
    assert "restart" not in report
    case.run(device, faulty=False)


@pytest.mark.parametrize("name", re.findall(r"KERNEL\((\w+)\)", (HERE / "idioms.cu").read_text()))
def test_a_sound_idiom_is_not_reported(device, name):
    Case("idioms.cu", name, "", two_blocks, "").run(device, faulty=False)


def test_the_manuals_table_has_every_case():
    rows = re.findall(
        r"^\| `(\w+)` \| (.*) \| yes \|", (HERE.parents[1] / "docs/checker.md").read_text(), re.MULTILINE
    )
    assert rows == [(case.name, case.bug) for case in CASES]
