"""The results of one machine at one scale: saved, merged, and held against the targets."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

from bench.model import DEVICES, AtMost, Faster, Result


@dataclass
class Run:
    machine: dict[str, str]
    scale: float
    cases: dict[str, dict[str, Result]] = field(default_factory=dict)

    def add(self, result: Result) -> None:
        """Replaces an earlier result, though never a figure with the lack of one."""
        results = self.cases.setdefault(result.case, {})
        if result.wall_ms or result.failed or result.who not in results:
            results[result.who] = result

    def results(self) -> list[Result]:
        return [result for results in self.cases.values() for result in results.values()]

    def save(self, path: Path) -> None:
        saved = {"machine": self.machine, "scale": self.scale}
        draft = path.with_suffix(".tmp")
        draft.write_text(json.dumps(saved | {"results": [*map(asdict, self.results())]}, indent=1))
        draft.replace(path)

    @classmethod
    def read(cls, path: Path) -> Self:
        saved = json.loads(path.read_text())
        run = cls(saved["machine"], saved["scale"])
        for result in saved["results"]:
            run.add(Result(**result))
        return run

    def timed_devices(self, case: str) -> list[Result]:
        return [r for r in self.cases.get(case, {}).values() if r.who in DEVICES and r.wall_ms]

    def devices_agree(self, case: str) -> bool:
        return len({result.checksum for result in self.timed_devices(case)}) <= 1

    def faults(self) -> list[Result]:
        """Wrong answers, and calls of the product that failed. A peer may fail."""
        return [r for r in self.results() if r.agrees is False or (r.failed and r.who in DEVICES)]

    def reached(self, case: str, target: AtMost | Faster) -> float | None:
        """The figure or the ratio that a target is about, if it was measured."""
        ours = getattr(self.cases[case].get(target.device), target.figure, None)
        if ours is None or isinstance(target, AtMost):
            return ours
        other = self.cases[case].get(target.than)
        other = other or self.cases.get(target.than, {}).get(target.device)
        return other.wall_ms / ours if other and other.wall_ms and ours else None


def merged(runs: Iterable[Run]) -> list[Run]:
    """One run for each kind of machine and scale; later results replace earlier ones."""
    kinds: dict[tuple[object, ...], Run] = {}
    for run in runs:
        kind = run.machine["CPU"], run.machine["GPU"], run.scale
        together = kinds.setdefault(kind, Run(run.machine, run.scale))
        for result in run.results():
            together.add(result)
    return list(kinds.values())
