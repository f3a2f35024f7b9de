"""Draws the headline plot: a panel for each main job, a bar for each device and peer."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from bench.cases import CASES, HEADLINES
from bench.model import DEVICES, Result
from bench.results import Run
from bench.units import duration

OURS, OWN_TIME, PEER, TEXT = "#6fa8d6", "#1f5c8f", "#c4c8cc", "#444444"
ROW_INCHES = 0.27


def label(result: Result) -> str:
    own = f"  (own time {duration(result.own_ms)})" if result.own_ms else ""
    return " " + "~" * bool(result.slice) + duration(result.wall_ms) + own


def panel(axes: Axes, title: str, results: list[Result]) -> None:
    names = [f"pg_kernels, {r.who.upper()}" if r.who in DEVICES else r.who for r in results]
    wall = [result.wall_ms or 0 for result in results]
    own = [result.own_ms or 0 for result in results]
    bars = axes.barh(names, wall, 0.7, color=[OURS if r.who in DEVICES else PEER for r in results])
    axes.barh(names, own, 0.7, color=OWN_TIME)
    axes.bar_label(bars, [label(result) for result in results], color=TEXT, fontsize=9)
    start = min(filter(None, wall + own)) / 3
    axes.set_xscale("log")
    axes.set_xlim(start, start * (max(wall) / start) ** 1.4)  # Leaves room for the labels.
    axes.invert_yaxis()
    axes.set_title(title, loc="left", fontsize=11, fontweight="bold")
    axes.xaxis.set_visible(False)
    axes.tick_params(length=0, labelsize=9)
    axes.spines[:].set_visible(False)


def rivals(run: Run, case: str) -> list[Result]:
    floors = {peer.name for peer in CASES[case].peers if peer.is_floor}
    timed = [r for r in run.cases[case].values() if r.wall_ms and r.who not in floors]
    return sorted(timed, key=lambda result: result.wall_ms or 0)


def headline(run: Run, path: Path) -> None:
    panels = {CASES[name].title: rivals(run, name) for name in HEADLINES if run.timed_devices(name)}
    if not panels:
        return
    heights = [len(results) for results in panels.values()]
    size = 8, ROW_INCHES * sum(heights) + 0.6 * len(panels) + 0.8
    figure = Figure(size, layout=ConstrainedLayoutEngine(h_pad=0.1, w_pad=0.15))
    grid = figure.subplots(len(panels), squeeze=False, height_ratios=heights)
    for axes, (title, results) in zip(grid.flat, panels.items(), strict=True):
        panel(axes, title, results)
    caption = [
        "Wall time, each panel on its own log scale; shorter is better. ~ is scaled from a slice.",
        "Dark: own time, without PostgreSQL's share of reading input and passing rows on.",
        f"GPU: {run.machine['GPU']}. CPU: {run.machine['CPU']}."
        + f" Inputs at {run.scale:g} of these sizes." * (run.scale != 1),
    ]
    figure.supxlabel("\n".join(caption), fontsize=8, color=TEXT)
    figure.savefig(path, dpi=150)
