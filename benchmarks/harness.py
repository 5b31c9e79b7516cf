"""Times contenders in turns, and reports each beside its target."""

import random
import statistics
import time
import timeit
from collections.abc import Callable
from dataclasses import dataclass

OURS = "gpuabstract"
Sampler = Callable[[], float]


@dataclass
class Row:
    work: str
    unit: str
    quartiles: dict[str, list[float]]  # by contender
    peers: list[str]  # the target is against the fastest of these
    target: float | None  # the most that our median may be, as a multiple of that one's

    def median(self, name: str) -> float:
        return self.quartiles[name][1]

    @property
    def peer(self) -> str:
        return min(self.peers, key=self.median)

    @property
    def ratio(self) -> float:
        return self.median(OURS) / self.median(self.peer)

    def __str__(self) -> str:
        verdict = ""
        if self.target:
            verdict = f" (at most {self.target:.2f}: {'met' if self.ratio <= self.target else 'MISSED'})"
        lines = [f"{self.work}: {self.ratio:.2f} times {self.peer}{verdict}" if self.peers else self.work]
        for name, (low, median, high) in self.quartiles.items():
            lines.append(f"    {name:26}{median:9.2f} {self.unit}   (quartiles {low:.2f} to {high:.2f})")
        return "\n".join(lines)


def measure(samplers: dict[str, Sampler], rounds: int, unit: str = "us") -> dict[str, list[float]]:
    """Quartiles of each, after one round to warm up. Every round takes them in a new order."""
    scale = {"us": 1e6, "ms": 1e3}[unit]
    samples: dict[str, list[float]] = {name: [] for name in samplers}
    chance = random.Random(0)
    for _ in range(rounds + 1):
        for name in chance.sample(list(samplers), len(samplers)):
            samples[name].append(scale * samplers[name]())
    return {name: statistics.quantiles(values[1:], method="inclusive") for name, values in samples.items()}


def compare(
    work: str,
    samplers: dict[str, Sampler],
    peers: list[str],
    target: float | None,
    rounds: int,
    unit: str = "us",
) -> Row:
    row = Row(work, unit, measure(samplers, rounds, unit), peers, target)
    print(row, flush=True)
    return row


def loop(statement: str, scope: dict[str, object], count: int, after: Callable[[], object]) -> Sampler:
    """Seconds for each run of a statement in a plain loop. `after` is not timed."""
    timer = timeit.Timer(statement, "import gc; gc.enable()", time.perf_counter, scope)

    def sample() -> float:
        seconds = timer.timeit(count) / count
        after()
        return seconds

    return sample
