"""Each check takes kernels' numbers, and returns what is wrong with those that fail it."""

import multiprocessing
import subprocess
import sys
import tempfile
from pathlib import Path

import gpuabstract as gpu
from differential.answers import recorded
from differential.generator import digest, generate, inputs, source_of
from gpuabstract.compiler import Image

INTEL = Path(__file__).parents[1] / "rigs" / "level_zero" / "intel"
LOAD_ALL = """
import pathlib, sys, gpuabstract
module = gpuabstract.device().load(pathlib.Path(sys.argv[1]))
for name in sys.argv[2:]:
    module.kernel(name)
"""
# Seconds. Only a hang takes this long.
PATIENCE_FOR_BUILD = 300
PATIENCE_FOR_KERNEL = 20


def wrong_answers(backend, numbers):
    """Runs the kernels in another process, so that a crash or a hang is charged to the one that caused it."""
    problems, left = {}, list(numbers)
    context = multiprocessing.get_context("spawn")
    while left:
        ours, theirs = context.Pipe(duplex=False)
        worker = context.Process(target=_run, args=(backend, numbers, list(left), theirs))
        worker.start()
        theirs.close()
        try:
            state, text = _receive(ours, PATIENCE_FOR_BUILD)
            if state != "built":
                return _by_halves(wrong_answers, backend, numbers, f"{state}: {text}")
            while left and state in ("built", "answered", "refused"):
                number = left.pop(0)
                state, text = _receive(ours, PATIENCE_FOR_KERNEL)
                if state != "answered":
                    problems[number] = f"{state}: {text}"
                elif text != recorded(number):
                    problems[number] = f"wrong: its digest is {text}, and NVIDIA's is {recorded(number)}"
        finally:
            worker.kill()
            worker.join()
            ours.close()
    return problems


def invalid_spirv(backend, numbers):
    return _rejected(invalid_spirv, backend, numbers, "invalid SPIR-V", _spirv_val)


def rejected_by_intel(backend, numbers):
    return _rejected(rejected_by_intel, backend, numbers, "rejected by Intel's compiler", _intel_driver)


def report(backend, number, problem):
    command = f"make test-differential BACKEND={backend} KERNELS={number}"
    source = generate(number).source
    return f"Kernel {number} on {backend}, after prelude.cu:\n{source}{problem}\nRun it alone: {command}\n"


def _source(numbers):
    return source_of(map(generate, numbers))


def _by_halves(check, backend, numbers, problem):
    """Finds the kernels to blame for a problem of their whole module."""
    if len(numbers) == 1:
        return {numbers[0]: problem}
    half = len(numbers) // 2
    found = check(backend, numbers[:half]) | check(backend, numbers[half:])
    return found or {numbers[0]: f"{problem}\n(only in one module with all kernels up to {numbers[-1]})"}


def _receive(pipe, patience):
    try:
        return pipe.recv() if pipe.poll(patience) else ("hung", f"no answer in {patience} s")
    except EOFError:
        return "crashed", "the process died"


def _run(backend, numbers, wanted, pipe):
    try:
        device = gpu.device(backend)
        module = device.compile(_source(numbers))
        with device.stream() as stream:
            given = stream.to_device(inputs())
            pipe.send(("built", ""))
            for kernel in map(generate, wanted):
                try:
                    launch = module.kernel(kernel.name).launch
                except gpu.CompileError as error:
                    pipe.send(("refused", str(error)))
                    continue
                output = stream.to_device(kernel.blank_output())
                launch(stream, kernel.grid, kernel.block, given, output, shared=kernel.shared_bytes)
                pipe.send(("answered", digest(stream.to_host(output).tobytes())))
    except gpu.Error as error:
        pipe.send(("refused" if isinstance(error, gpu.CompileError) else "failed", str(error)))


def _rejected(check, backend, numbers, label, judge):
    try:
        image = Image.from_bytes(gpu.compile(_source(numbers), backend, "spirv64"))
    except gpu.CompileError as error:
        return _by_halves(check, backend, numbers, f"refused: {error}")
    result = judge(image)
    if result.returncode or result.stderr:
        return _by_halves(check, backend, numbers, f"{label}: {result.stderr.decode()[-2000:]}")
    return {int(kernel.name[1:]): f"refused: {kernel.message}" for kernel in image.refused}


def _spirv_val(image):
    return subprocess.run(
        ["spirv-val", "--target-env", "spv1.3", "-"], input=image.binary, capture_output=True
    )


def _intel_driver(image):
    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_bytes(image.to_bytes())
        names = [kernel.name for kernel in image.kernels]
        command = [INTEL, "pvc", sys.executable, "-c", LOAD_ALL, file.name, *names]
        return subprocess.run(command, capture_output=True, timeout=PATIENCE_FOR_BUILD)
