"""Hears from the runtime what a program does, runs its operations, and keeps their bugs for its waits."""

import functools
import threading
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from gpuabstract.errors import DeviceFaultError
from gpuabstract.plugin import ArrayArgument, LaunchRecord, Observer
from gpuabstract_host import abi
from gpuabstract_host.checker import callers, meetings, memrefs, native
from gpuabstract_host.checker.history import History, Step, covers
from gpuabstract_host.checker.native import Origin, Problem
from gpuabstract_host.checker.operations import Launch, Operation, Transfer, kernel_of
from gpuabstract_host.checker.programs import Program
from gpuabstract_host.checker.reports import Report
from gpuabstract_host.engine import Engine, kernel_name
from gpuabstract_host.modules import Module

_MOST_REPORTS = 1000  # that no wait has raised yet


class Node(NamedTuple):
    """As GraphStep."""

    task: Launch | Transfer
    lane: int = 0
    after: Sequence[int] = ()


class Checker(Observer):
    def __init__(self, engine: Engine) -> None:
        self.history = History()
        self.holds: dict[int, Step] = {}  # by gate, unless it is known to add no order
        self._engine = engine
        self._library = native.library()
        self._programs: dict[int, Program] = {}  # by kernel
        self._item_sizes: dict[int, int] = {}  # by a buffer's address
        self._announced = threading.local()
        self._reports: list[Report] = []
        self._reports_lock = threading.RLock()

    # Memory

    def allocated(self, address: int, size: int, item_size: int) -> None:
        self._item_sizes[address] = item_size
        self._library.add(address, size, Origin.BUFFER)

    def freeing(self, address: int) -> None:
        if self._item_sizes.pop(address, None) is not None:
            self._library.remove(address, 0, Origin.BUFFER)

    def adopted(self, address: int, size: int, item_size: int) -> None:
        self._library.add(address, size, Origin.BORROWED)

    def released(self, address: int, size: int) -> None:
        self._library.remove(address, size, Origin.BORROWED)

    def exposed(self, address: int) -> None:
        self._library.expose(address)

    def loaded(self, module: Module, program: Program) -> None:
        self._library.connect(module.pointer_at(native.HOOKS))
        for variable in program.variables:
            self._library.add(variable.start, variable.size, Origin.VARIABLE)
        self._programs |= dict.fromkeys(module.handles(), program)

    def unloading(self, module: Module, program: Program) -> None:
        for kernel in module.handles():
            self._programs.pop(kernel, None)
        for variable in program.variables:
            self._library.remove(variable.start, variable.size, Origin.VARIABLE)

    # Operations

    def launching(self, record: LaunchRecord, kernel: str, arrays: Sequence[ArrayArgument]) -> None:
        self._announced.launch = kernel, tuple(arrays)

    def launch_of(self, packed: bytes) -> Launch:
        kernel = kernel_of(packed)
        announced = vars(self._announced).pop("launch", None)
        program, row = self._programs[kernel], abi.Kernel.from_address(kernel)
        name, arrays = announced or (kernel_name(row), ())
        if program.memrefs:
            return Launch(packed, program, name, *memrefs.unpack(packed, program.memrefs[kernel_name(row)]))
        return Launch(packed, program, name, arrays)

    def queue(self, stream: int, priority: int, nodes: Sequence[Node], put: Callable[[Any], object]) -> None:
        """`put` gives the stream's thread a list of functions to run, and does not block."""
        caller = callers.find()
        steps = [(Operation(task, caller), lane, after) for task, lane, after in nodes]
        pairs = zip(steps, nodes, strict=True)
        runs = [functools.partial(self._run, step[0], node.task, priority) for step, node in pairs]
        self.history.add(stream, steps, functools.partial(put, runs))

    def _run(self, step: Operation, task: Launch | Transfer, priority: int) -> None:
        unordered = self.history.begin(step)
        step.running = operation = native.Operation(stream=step.lane, serial=step.serial)
        if unordered:
            operation.unordered = native.array(native.Unordered, unordered)
            operation.unordered_count = len(unordered)
        try:
            task.run(operation, self._engine, priority)
            if operation.finding.problem or operation.fault.state:
                self._keep_report(step, operation)
        finally:
            step.running, step.work = None, operation.work
            self.history.end(step)

    def _keep_report(self, step: Operation, operation: native.Operation) -> None:
        finding = operation.finding
        if step.launch:
            self._library.note_report(self.history.latest_serial)
        other: Any = self.history.step(finding.other.serial) if finding.other.serial else None
        beside: Any = self.history.unfinished_beside(step) if finding.problem == Problem.UNWRITTEN else []
        item_size = self._item_sizes.get(finding.nearest.start, 0)
        with self._reports_lock:
            if len(self._reports) < _MOST_REPORTS:
                self._reports.append(Report(step, other, beside, finding, operation.fault, item_size))

    # Order

    def mark(self, stream: int | None) -> object:
        return self.history.mark(stream)

    def stream_waits(self, stream: int, mark: Any) -> None:
        self.history.stream_waits(stream, mark)

    def call(self, gate: int, mark: Any, function: Callable[[], object]) -> None:
        if not meetings.run(function, lambda: self.history.host_waited(mark)):
            self.holds.pop(gate, None)

    def host_waited(self, mark: Any, report: bool = True) -> None:
        self.history.host_waited(mark)
        if not (report and self._reports):
            return
        with self._reports_lock:
            is_due = {id(each): any(covers(mark, step) for step in each.steps()) for each in self._reports}
            due = [each for each in self._reports if is_due[id(each)]]
            self._reports = [each for each in self._reports if not is_due[id(each)]]
        if due:
            error = DeviceFaultError(_first_of(due), "host")
            error.is_fatal = False
            raise error


def _first_of(reports: list[Report]) -> str:
    """Later ones often only follow from it. A read that came too soon is best told as the race that it is."""
    first = min(reports, key=lambda report: report.step.serial)
    races = (report for report in reports if report.explains(first))
    chosen = next(races, first)
    others = [report.step.name for report in reports if report is not first and report is not chosen]
    names = ", ".join(dict.fromkeys(others))
    return chosen.text() + (f"\nLater work had {len(others)} more, in {names}." if others else "")
