"""Work that is captured or put together by hand, to be launched again and again."""

import functools
import itertools
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, SupportsIndex

from gpuabstract.api.kernel import Kernel
from gpuabstract.errors import NotSupportedError
from gpuabstract.kernels.launcher import Launch
from gpuabstract.kernels.limits import Dims
from gpuabstract.plugin import Finalizer
from gpuabstract.streams import callback_guard, host_calls
from gpuabstract.streams.calls import Switch, calls_of, check_open
from gpuabstract.streams.capture import Capture, Operation, drafted
from gpuabstract.streams.closable import Closable
from gpuabstract.streams.device_state import DeviceState
from gpuabstract.streams.graphs import GraphState
from gpuabstract.streams.stream_state import StreamState
from gpuabstract.transfers.copies import Copier

if TYPE_CHECKING:
    from gpuabstract.api.device import Device
    from gpuabstract.api.stream import Stream

Submit = Callable[..., object]  # takes a table of calls, and a node's arguments


class Node:
    """One operation in a Graph."""

    def __init__(self, graph: GraphState, number: int, submit: Submit | None) -> None:
        self.owner, self.number, self._submit = graph, number, submit

    @property
    def name(self) -> str:
        """The kernel's name, or else what kind of operation it is."""
        return self._step()[0].name

    def __repr__(self) -> str:
        return (
            f"<Node {self.number}>"
            if self.owner.lease.allocation.closed
            else f"<Node {self.number}: {self.name}>"
        )

    def update(
        self,
        *args: Any,
        grid: Dims | None = None,
        block: Dims | None = None,
        shared: SupportsIndex | None = None,
        after: "Iterable[Node] | Node | None" = None,
    ) -> None:
        """Give it other arguments, or other nodes to wait for. Launches that are queued keep what they had.

        The arguments are a kernel's own, or those of `add_copy`, `add_fill` or `add_call`. What is left
        out stays as it was.
        """
        operation, earlier = self._step()
        if after is not None:
            earlier = _numbers(self.owner, after)
            if self.owner.makes_cycle(self.number, earlier):
                raise ValueError(f"{self!r} would wait for itself: that makes a cycle")
        is_reshaped = not (grid is block is shared is None)
        nowhere = _nowhere(self.owner.device)
        if isinstance(operation.details, Launch):
            operation = operation.details.changed(nowhere, args or None, grid, block, shared)
        elif is_reshaped:
            raise TypeError(f"{self!r} is no launch, and has no grid, block or shared memory")
        elif args:
            if not (submit := self._submit):
                raise NotSupportedError(f"{self!r} cannot be given other arguments")
            if submit is not host_calls.submit and len(args) != 2:
                raise TypeError(f"{self!r} takes both its arguments anew, and got {len(args)}")
            operation = drafted(nowhere, lambda draft: submit(draft.calls, *args))
        self.owner.replace(self.number, operation, earlier)

    def _step(self) -> tuple[Operation, frozenset[int]]:
        callback_guard.check()
        return self.owner.step(self.number)


class Graph(Closable):
    """Launches, copies, fills and calls, with their arguments. It keeps what they use alive."""

    def __init__(self, device: DeviceState, copier: Copier, capture: Capture | None = None) -> None:
        self._state = GraphState(device)
        self._copier = copier
        self._capture = capture  # until that has ended well
        self._numbers = capture.numbers if capture else itertools.count()
        self._nodes: dict[int, Node] = {}
        self._listed: tuple[Node, ...] = ()

    @property
    def device(self) -> "Device":
        """The Device that it belongs to."""
        return self._state.device.owner  # type: ignore[no-any-return]

    @property
    def nodes(self) -> tuple[Node, ...]:
        """Each Node, in the order in which they were added or captured."""
        steps = self._open().steps
        if len(listed := self._listed) != len(steps):
            kinds = {"copy": self._copier.copy_arrays, "fill": self._copier.fill_array}
            numbers = list(steps)[len(listed) :]
            for number in numbers:
                submit = kinds.get(steps[number][0].name.partition(" ")[0])
                self._nodes.setdefault(number, Node(self._state, number, submit))
            self._listed = listed + tuple(map(self._nodes.__getitem__, numbers))
        return self._listed

    def add_launch(
        self,
        kernel: Kernel,
        grid: Dims,
        block: Dims,
        *args: Any,
        shared: SupportsIndex = 0,
        after: Iterable[Node] = (),
    ) -> Node:
        """Add what `kernel.launch` would queue. It runs after the nodes in `after`, and beside all others."""
        if not isinstance(kernel, Kernel):
            raise TypeError(f"add_launch takes a Kernel, not {type(kernel).__name__}")
        return self._add(lambda draft: kernel.launch(draft, grid, block, *args, shared=shared), None, after)

    def add_copy(self, dst: object, src: object, *, after: Iterable[Node] = ()) -> Node:
        """Add a copy between buffers or arrays that the device can reach."""
        submit = self._copier.copy_arrays
        return self._add(lambda draft: submit(draft.calls, dst, src), submit, after)

    def add_fill(self, buffer: object, value: object, *, after: Iterable[Node] = ()) -> Node:
        """Add what `stream.fill` would queue."""
        submit = self._copier.fill_array
        return self._add(lambda draft: submit(draft.calls, buffer, value), submit, after)

    def add_call(self, function: Callable[..., object], *args: object, after: Iterable[Node] = ()) -> Node:
        """Add what `stream.call` would queue. No other node of the launch runs beside it."""
        self._state.device.require("host_calls")
        return self._add(
            lambda draft: host_calls.submit(draft.calls, function, *args), host_calls.submit, after
        )

    def launch(self, stream: "Stream") -> None:
        """Queue the graph's work on a stream of the same device."""
        calls, state = calls_of(stream), self._state
        plan = state.plan
        if plan and calls.key in plan.lease.streams and not plan.lent:
            plan.built.run(calls.state, calls.handle)
        else:
            calls.refuse_in_capture("launching a graph")
            plan = plan or self._open().ready()
            calls.submit("graph", functools.partial(plan.built.run, calls.state), (plan.lease, *plan.lent))
        if state.plan is not plan and state.steps:  # another thread's update may have come first
            calls.use(state.ready().lease)

    def to_dot(self) -> str:
        """The graph in Graphviz's language."""
        lines = ["digraph {"]
        for number, (operation, after) in self._open().steps.copy().items():
            label = operation.name
            if isinstance(launch := operation.details, Launch):
                label += f"\ngrid {launch.config[:3]}, block {launch.config[3:6]}"
            label = label.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
            lines.append(f'  n{number} [label="{label}"];')
            lines += [f"  n{earlier} -> n{number};" for earlier in sorted(after)]
        return "\n".join([*lines, "}\n"])

    def close(self) -> None:
        """Release it, and what only it keeps alive, once its launches are over."""
        self._capture, self._nodes, self._listed = None, {}, ()
        self._state.close()
        self._state.device.reclaimer.tidy()

    def end_capture(self, last: frozenset[int]) -> None:
        """`last` are the steps that the capturing stream has waited for."""
        state, capture = self._state, self._capture
        if capture:  # or else it was closed
            state.steps, capture.steps = dict(sorted(capture.steps.items())), {}
            if len(state.ancestors(last)) < len(state.steps):
                raise ValueError(
                    "a stream joined the capture, and the capturing stream never waited for its work"
                )
            state.ready()
            self._capture = None

    def _add(self, work: Callable[[Any], object], submit: Submit | None, after: Iterable[Node]) -> Node:
        state = self._open()
        earlier, operation = _numbers(state, after), drafted(_nowhere(state.device), work)
        number = next(self._numbers)
        node = self._nodes[number] = Node(state, number, submit)
        state.add(number, operation, earlier)
        return node

    def _open(self) -> GraphState:
        callback_guard.check()
        if self._capture and self._capture.is_open:
            raise NotSupportedError("the graph is still being captured")
        if self._capture:  # an exception ended it
            self.close()
        check_open(self._state.lease)
        return self._state


class _Exit:
    """An `__exit__` that ends the capture when the `with` statement lets go of it, even if it never ran.

    Ctrl-C can strike between a block and the first line of its `__exit__`.
    """

    def __get__(self, capturing: "Capturing | None", _: type) -> Callable[..., None]:
        if capturing is None:
            return Capturing.end
        end = functools.partial(Capturing.end, capturing)
        if not capturing.endings:
            vars(end)["guard"] = Finalizer(deque, itertools.chain.from_iterable(capturing.endings), 0)
        return end


class Capturing:
    """What `stream.capture()` returns."""

    def __init__(self, stream: Switch, copier: Copier) -> None:
        self._stream, self._copier = stream, copier
        self.endings: list[Iterator[None]] = []

    def __enter__(self) -> Graph:
        calls = calls_of(self._stream)
        calls.refuse_in_capture("another capture")
        capture = Capture(calls.device)
        self._graph = Graph(calls.device, self._copier, capture)
        self.endings.append(capture.ending)
        self._origin = capture.enlist(self._stream)
        return self._graph

    def end(self, failure: object, *_: object) -> None:
        deque(self.endings[-1], 0)
        self.endings.clear()
        graph, last = vars(self).pop("_graph"), vars(self).pop("_origin").after
        try:
            if failure:
                graph.close()
            graph.end_capture(last)
        except BaseException:
            graph.close()
            raise

    __exit__ = _Exit()


def _numbers(graph: GraphState, nodes: Iterable[Node] | Node) -> frozenset[int]:
    nodes = list(nodes) if isinstance(nodes, Iterable) else [nodes]
    for node in nodes:
        if not isinstance(node, Node):
            raise TypeError(f"after takes nodes, not {type(node).__name__}")
        if node.owner is not graph:
            raise ValueError(f"{node!r} belongs to another graph")
    return frozenset(node.number for node in nodes)


def _nowhere(device: DeviceState) -> StreamState:
    return StreamState(device, 0, finished=True)
