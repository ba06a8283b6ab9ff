"""One row of the benchmark: contenders run turn about, checked, and compared."""

import statistics
from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from pathlib import Path
from typing import Optional

from bench.contenders import Contender, Outcome

# A run this long is steady enough, and is not repeated.
LONG_SECONDS = 8

# A run this short is made twice, and the second counts. A virtual machine gives
# idle memory back to its host, and touching it again can double such a time.
SHORT_SECONDS = 2


@dataclass(frozen=True)
class Measure:
    unit: str
    of: Callable[[Outcome], float]


def _of_ranks(outcome: Outcome, key: str) -> list[float]:
    return [rank[key] / 2**20 for rank in outcome.report["ranks"]]


SECONDS = Measure("s", lambda outcome: outcome.seconds)
MICROSECONDS = Measure("µs", lambda outcome: outcome.seconds * 1e6)
PEAK_MEMORY = Measure("MiB", lambda outcome: max(_of_ranks(outcome, "peak_rss_bytes")))
FETCHED = Measure("MiB", lambda outcome: sum(_of_ranks(outcome, "bytes_fetched")))


@dataclass(frozen=True)
class Limit:
    """A row with no rival: a figure that should stay under a stated one."""

    title: str
    subject: Contender
    measure: Measure
    most: float

    def run(self, rounds: int, scratch: Path) -> tuple[str, bool]:
        runs = (self.subject.run(scratch / "0") for _ in range(rounds))
        own = statistics.median(map(self.measure.of, runs))
        unit = self.measure.unit
        figures = f"{own:.3g} {unit} | a limit of {self.most:.3g} {unit} | {self.most / own:.3g}"
        return f"| {self.title} | {figures} | {'1' if own <= self.most else '1 missed'} |", True


@dataclass(frozen=True)
class Comparison:
    title: str
    subject: Contender
    rivals: list[Contender]  # The best of them counts.
    agree: Optional[Callable[[Outcome, Outcome], bool]]  # None where there is no answer.
    target: float  # The least ratio of the rival's figure to the subject's.
    measure: Measure = SECONDS
    ceiling: float = inf  # The greatest, where the two should be alike.

    def run(self, rounds: int, scratch: Path) -> tuple[str, bool]:
        """The row of the table, and whether the answers agree."""
        contenders = [self.subject, *(rival for rival in self.rivals if rival.command)]
        if len(contenders) == 1:
            return f"| {self.title} | | {self.rivals[0].name} cannot run here | | |", True
        runs: list[list[Outcome]] = [[] for _ in contenders]
        for _ in range(rounds):
            for place, (contender, done) in enumerate(zip(contenders, runs)):
                if done and done[0].seconds >= LONG_SECONDS:
                    continue
                done.append(contender.run(scratch / str(place)))
                if done[-1].seconds < SHORT_SECONDS:
                    done[-1] = contender.run(scratch / str(place))

        agreed = not self.agree or all(self.agree(runs[0][-1], done[-1]) for done in runs[1:])
        own, *others = (statistics.median(map(self.measure.of, done)) for done in runs)
        best = min(others)
        rival = contenders[1 + others.index(best)]
        met = self.target <= best / own <= self.ceiling
        verdict = "ANSWERS DIFFER" if not agreed else "" if met else "missed"
        target = f"{self.target:.3g}" + (f" to {self.ceiling:.3g}" if self.ceiling < inf else "")
        cells = [
            self.title,
            f"{own:.3g} {self.measure.unit}",
            f"{rival.name} {best:.3g} {self.measure.unit}",
            f"{best / own:.3g}",
            f"{target} {verdict}".strip(),
        ]
        return "| " + " | ".join(cells) + " |", agreed
