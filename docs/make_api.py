"""Prints api.md from the source's signatures and docstrings."""

import ast
import dataclasses
import inspect
import textwrap

import gpuabstract as gpu

FUNCTIONS = [gpu.device, gpu.devices, gpu.backends, gpu.compile, gpu.wait_all, gpu.annotate]
CLASSES = [gpu.Device, gpu.Stream, gpu.Event, gpu.Buffer, gpu.Module, gpu.Kernel, gpu.Graph, gpu.Pool]
CLASSES += [gpu.Node, gpu.Semaphore, gpu.IpcMemory, gpu.IpcEvent]
RECORDS = [gpu.DeviceProperties, gpu.KernelAttributes, gpu.MemoryInfo, gpu.PointerInfo, gpu.PoolStats]
RECORDS += [gpu.BackendStatus]
INTERNAL = {"end_capture", "submit"}  # for the runtime's other classes
INTRODUCTION = """# API reference

<!-- Made by: python docs/make_api.py > docs/api.md -->

`import gpuabstract as gpu`. This page, [errors](errors.md), [settings](settings.md),
[algorithms](algorithms.md), [mgpu](mgpu.md), the [pytest plugin](testing.md), the command and the
[backend interface](backends.md) are the public interface.
Classes are made by the functions and methods below, not by calling them. Whatever has `close()` is a context
manager, and is also released when it is collected."""


def parsed(thing: object) -> ast.AST:
    return ast.parse(textwrap.dedent(inspect.getsource(thing))).body[0]


def row(node: ast.FunctionDef | ast.AsyncFunctionDef) -> str:
    arguments = node.args
    for listed in (arguments.posonlyargs, arguments.args):
        listed[:] = [argument for argument in listed if argument.arg != "self"]
    for argument in ast.walk(arguments):
        if isinstance(argument, ast.arg):
            argument.annotation = None
    is_property = any(ast.unparse(decorator) == "property" for decorator in node.decorator_list)
    usage = node.name if is_property else f"{node.name}({ast.unparse(arguments)})"
    prefix = "await " * isinstance(node, ast.AsyncFunctionDef)
    return f"| `{prefix}{usage}` | {' '.join((ast.get_docstring(node) or '').split())} |"


def section(title: str, summary: str, rows: list[str]) -> str:
    return "\n".join(
        [f"## {title}\n", *[f"{summary}\n"] * bool(summary), "| Use | Meaning |\n|---|---|", *rows]
    )


def reference() -> str:
    sections = [INTRODUCTION, section("Functions", "", [row(parsed(function)) for function in FUNCTIONS])]
    for kind in CLASSES:
        functions = [node for node in ast.walk(parsed(kind)) if isinstance(node, ast.FunctionDef)]
        members = [node for node in functions if node.name[0] != "_" and hasattr(kind, node.name)]
        members = [node for node in members if node.name not in INTERNAL]
        rows = [  # of the properties that have no function in the source
            f"| `{name}` | {member.__doc__} |"
            for name, member in vars(kind).items()
            if isinstance(member, property) and not inspect.isfunction(member.fget)
        ]
        rows += map(row, sorted(members, key=lambda node: node.lineno))
        sections.append(section(kind.__name__, kind.__doc__, rows))
    records = ["## Records\n\n| Record | Fields |\n|---|---|"]
    for kind in RECORDS:
        names = getattr(kind, "_fields", None) or [field.name for field in dataclasses.fields(kind)]
        records.append(f"| {kind.__name__} | {', '.join(f'`{name}`' for name in names)} |")
    units = "Sizes are in bytes and clocks in Hz. What a device does not have or tell is 0 or empty."
    return "\n\n".join([*sections, "\n".join(records), units]) + "\n"


if __name__ == "__main__":
    print(reference(), end="")
