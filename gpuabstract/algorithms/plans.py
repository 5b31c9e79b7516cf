"""Compiles the kernels for one kind of call, once for each device."""

import functools
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from gpuabstract import CompileError, Device, Module
from gpuabstract.algorithms import items, tuning
from gpuabstract.algorithms.items import DType
from gpuabstract.algorithms.tuning import Tuning

KERNELS = Path(__file__).with_name("kernels")

_NOT_CODE = re.compile(r'//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|(?<!\w)\'(?:\\.|[^\'\\\n])*\'', re.DOTALL)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


class Expression(NamedTuple):
    """C++ that the user wrote, as the function `user_<name>`."""

    name: str
    text: str
    variables: Mapping[str, DType]

    def function(self) -> str:
        self._check()
        parameters = ", ".join(f"const {items.computed(dtype)} {v}" for v, dtype in self.variables.items())
        return (
            f'#line 1 "<{self.name}>"\n'
            f"GPUABSTRACT_INLINE auto user_{self.name}({parameters}) {{ return (\n{self.text}\n); }}\n"
        )

    def __str__(self) -> str:
        variables = ", ".join(f"{name} ({items.widened(dtype)})" for name, dtype in self.variables.items())
        return f"{self.name}={self.text!r}, as a C++ expression of {variables or 'no variables'}"

    def _check(self) -> None:
        """Refuses text that would reach out of its function, and so be blamed on what follows."""
        code = _NOT_CODE.sub(" ", self.text)
        if stray := re.search(r'/\*|[#"\\\0]', code) or re.search(r"\\\s*$", self.text):
            raise CompileError(f"{self}, has a stray {stray[0].strip()!r}")
        expected = []
        for mark in re.findall(r"[][(){};]", code):
            if mark in _CLOSERS:
                expected.append(_CLOSERS[mark])
            elif expected[-1:] == [mark]:
                expected.pop()
            elif mark != ";" or "}" not in expected:  # a lambda may have statements
                raise CompileError(f"{self}, has a stray {mark!r}")
        if expected:
            raise CompileError(f"{self}, lacks a {expected[-1]!r}")


class Source:
    """A plan's types and constants, followed by files of kernels that use them."""

    def __init__(self, *dtypes: DType) -> None:
        self._includes = items.includes(*dtypes) or "#include <items.cuh>\n"
        self._expressions: list[Expression] = []
        self._text = ""

    def expression(self, name: str, text: str, variables: Mapping[str, DType]) -> None:
        self._expressions.append(Expression(name, text, variables))

    def add(self, code: str) -> None:
        self._text += f"namespace algorithms {{ {code} }}\n"

    def types(self, **types: str) -> None:
        self.add(" ".join(f"using {name} = {spelling};" for name, spelling in types.items()))

    def constants(self, **values: int | str) -> None:
        spelled = {name: str(v).lower() if isinstance(v, bool) else v for name, v in values.items()}
        self.add(" ".join(f"constexpr auto {name} = {value};" for name, value in spelled.items()))

    def header(self, name: str) -> None:
        self._includes += f"#include <{name}.cuh>\n"

    def file(self, name: str) -> None:
        self._text += f'#line 1 "{name}.cu"\n{(KERNELS / f"{name}.cu").read_text()}'

    def compile(self, device: Device, instances: Sequence[str] = ()) -> Module:
        functions = "".join(expression.function() for expression in self._expressions)
        text = f'{self._includes}{functions}#line 1 "<plan>"\n{self._text}'
        try:
            names = [f"algorithms::{instance}" for instance in instances]
            return device.compile(text, names=names, include_dirs=[KERNELS])
        except CompileError as error:
            if not self._expressions:
                raise
            raise self._explained(error) from None

    def _explained(self, error: CompileError) -> CompileError:
        """With the compiler's words, but not the places in our kernels that it names."""
        lines = [
            line for line in str(error).splitlines() if re.search(r"\berror\b.*:|undefined|portable", line)
        ]
        for expression in self._expressions:
            if own := [line for line in lines if f"<{expression.name}>" in line]:
                blamed, lines = str(expression), own
                break
        else:
            blamed = ", or ".join(map(str, self._expressions))
        reasons = dict.fromkeys(re.sub(r"^\S+[(:]\d+[\d:)]*\s*", "", line) for line in lines)
        return CompileError(f"{blamed}, does not compile", "\n".join(list(reasons)[:5]) or error.log)


class Plan:
    """Kernels, and what a call needs to know to launch them. Subclasses take (device, tuning, *key)."""

    module: Module
    tile: int  # the items that a block handles at a time

    def launcher(self, instance: str) -> Callable[..., None]:
        return self.module.kernel(f"algorithms::{instance}").launch


P = TypeVar("P", bound=Plan)
_tunings: dict[Device, Tuning] = {}


@functools.lru_cache(maxsize=1024)
def _cached(kind: Callable[..., Plan], device: Device, key: tuple[object, ...]) -> Any:
    return kind(device, tuning_of(device), *key)


def plan_for(kind: Callable[..., P], device: Device, *key: object) -> P:
    plan: P = _cached(kind, device, key)
    if plan.module.closed:  # by a reset
        _cached.cache_clear()
        plan = _cached(kind, device, key)
    return plan


def tuning_of(device: Device) -> Tuning:
    return _tunings.get(device) or tuning.choose(device.backend, device.properties)


def retune(device: Device, chosen: Tuning) -> None:
    """Makes later calls on the device use other shapes."""
    _tunings[device] = chosen
    _cached.cache_clear()
