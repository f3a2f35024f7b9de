"""Draws the main jobs beside their peers, and the devices' times by the size of a call."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from bench.cases import CASES, HEADLINES
from bench.cases.sizes import SWEEP
from bench.model import DEVICES, Result
from bench.results import Run
from bench.units import duration

OURS, PEER, TEXT, GRID = "#1f5c8f", "#8d949b", "#444444", "#e3e6e9"
ROW_INCHES = 0.25
TICKS_MS = {
    "1 µs": 1e-3,
    "10 µs": 1e-2,
    "100 µs": 0.1,
    "1 ms": 1,
    "10 ms": 10,
    "100 ms": 100,
    "1 s": 1e3,
    "10 s": 1e4,
    "1 min": 6e4,
    "10 min": 6e5,
    "1 h": 3.6e6,
    "10 h": 3.6e7,
    "4 days": 3.456e8,
}


def label_with_times(axis: Axis, least: float, most: float) -> None:
    ticks = {name: ms for name, ms in TICKS_MS.items() if least <= ms <= most}
    axis.set_ticks(list(ticks.values()), list(ticks), fontsize=8)
    axis.set_ticks([], minor=True)
    axis.grid(color=GRID)


def new_figure(run: Run, inches: tuple[float, float], caption: str) -> Figure:
    figure = Figure(inches, layout=ConstrainedLayoutEngine(h_pad=0.06, w_pad=0.12))
    host = f"GPU: {run.machine['GPU']}. CPU: {run.machine['CPU']}."
    host += f" Inputs at {run.scale:g} of these sizes." * (run.scale != 1)
    figure.supxlabel(f"{caption}\n{host}", fontsize=8, color=TEXT)
    return figure


def name_of(result: Result) -> str:
    return f"pg_kernels, {result.who.upper()}" if result.who in DEVICES else result.who


def dots(axes: Axes, title: str, results: list[Result]) -> None:
    for row, result in enumerate(results):
        colour, time = OURS if result.who in DEVICES else PEER, result.wall_ms or 0
        axes.plot(time, row, "o", color=colour)
        text = "~" * bool(result.slice) + duration(time)
        axes.annotate(
            text, (time, row), (7, 0), textcoords="offset points", va="center", size=9, color=TEXT
        )
    axes.set_yticks(range(len(results)), [name_of(result) for result in results], fontsize=9)
    axes.set_ylim(len(results) - 0.5, -0.5)
    axes.set_title(title, loc="left", fontsize=10, fontweight="bold")
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def rivals(run: Run, case: str) -> list[Result]:
    floors = {peer.name for peer in CASES[case].peers if peer.is_floor}
    timed = [r for r in run.cases[case].values() if r.wall_ms and r.who not in {"auto", *floors}]
    return sorted(timed, key=lambda result: result.wall_ms or 0)


def headline(run: Run, path: Path) -> None:
    panels = {CASES[name].title: rivals(run, name) for name in HEADLINES if run.timed_devices(name)}
    if not panels:
        return
    heights = [len(results) for results in panels.values()]
    times = [result.wall_ms or 0 for results in panels.values() for result in results]
    least, most = min(times) / 3, max(times) * 20  # Leaves room for the labels.
    figure = new_figure(
        run,
        (9, ROW_INCHES * sum(heights) + 0.45 * len(panels) + 0.9),
        "Time of the whole statement, on a log scale; left is faster. ~ is scaled up from a slice.",
    )
    grid = figure.subplots(len(panels), squeeze=False, sharex=True, height_ratios=heights)
    for axes, (title, results) in zip(grid.flat, panels.items(), strict=True):
        axes.set(xscale="log", xlim=(least, most))
        dots(axes, title, results)
        label_with_times(axes.xaxis, least, most)
    figure.savefig(path, dpi=130)


def devices_by_size(run: Run, path: Path) -> None:
    kernels: dict[str, dict[int, dict[str, Result]]] = {}
    for case in SWEEP:
        if case.name in run.cases:
            kernel, _, size = case.title.partition(", ")
            title = f"{kernel}, {size.partition(' ')[2]}"
            kernels.setdefault(title, {})[case.data.size] = run.cases[case.name]
    if not kernels:
        return
    figure = new_figure(run, (2.1 * len(kernels) + 0.6, 3.4), "Own time of a call, by its size.")
    grid = figure.subplots(1, len(kernels), squeeze=False, sharey=True)
    styles = {"gpu": ("-", OURS), "cpu": ("-", "#d08a2e"), "auto": ("o", TEXT)}
    for axes, (title, sizes) in zip(grid.flat, kernels.items(), strict=True):
        for device, (style, colour) in styles.items():
            own = {size: each[device].own_ms for size, each in sizes.items() if device in each}
            name = device if device == "auto" else device.upper()
            axes.loglog(
                list(own),
                [ms or 0 for ms in own.values()],
                style,
                color=colour,
                label=name,
                markersize=4,
            )
        axes.set_xlabel(title, fontsize=9)
        axes.tick_params(labelsize=8)
        axes.spines[["top", "right"]].set_visible(False)
    for axes in grid.flat:
        label_with_times(axes.yaxis, *axes.get_ylim())
    grid[0, 0].legend(loc="lower right", fontsize=8)
    figure.savefig(path, dpi=130)


def draw_all(run: Run, folder: Path) -> None:
    headline(run, folder / "headline.png")
    devices_by_size(run, folder / "auto.png")
