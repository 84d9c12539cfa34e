"""Times two things in turn, and prints their ratio."""

import re
import statistics
import time
from collections.abc import Callable
from pathlib import Path

Timer = Callable[[], float]


def processor() -> str:
    found = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return found[1] if found else "unknown processor"


def seconds_for(work: Callable[[], object], at_least: float = 0) -> float:
    """The mean time of a call, over one or as many as fill `at_least` seconds."""
    start = time.perf_counter()
    count = 0
    while count == 0 or time.perf_counter() - start < at_least:
        work()
        count += 1
    return (time.perf_counter() - start) / count


def duration(seconds: float) -> str:
    unit, size = ("s", 1.0) if seconds >= 1 else ("ms", 1e-3) if seconds >= 1e-3 else ("µs", 1e-6)
    return f"{seconds / size:.3g} {unit}"


def header(title: str, first: str, second: str, remark: str = "") -> None:
    print(f"\n{title:26}{first:>14}{second:>14}{'ratio':>8}  {'range':16}{remark}".rstrip())


def row(name: str, first: Timer, second: Timer, rounds: int, remark: Callable[[float], str] = lambda _: "") -> None:
    """The ratio is the median over rounds of the second time to the first. The remark is about the first."""
    pairs = [(first(), second()) for _ in range(rounds)]
    one, other = (statistics.median(times) for times in zip(*pairs, strict=True))
    ratios = sorted(b / a for a, b in pairs)
    spread = f"{statistics.median(ratios):8.2f}  {f'{ratios[0]:.2f} to {ratios[-1]:.2f}':16}"
    print(f"{name:26}{duration(one):>14}{duration(other):>14}{spread}{remark(one)}".rstrip(), flush=True)
