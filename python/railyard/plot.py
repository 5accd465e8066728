"""The usual figures, with matplotlib, which is imported only to draw one.

Each function draws on `ax`, or on a new figure, and returns the Axes. To compare runs, draw them on
the same Axes with a `label` each.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from .results import Result, Study

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame

_PARTS_OF_TIME = {"compute_us": "compute", "exposed_comm_us": "exposed communication",
                  "bubble_us": "pipeline bubble", "late_us": "late start"}


def _axes(ax: Axes | None, x: str, y: str) -> Axes:
    if ax is None:
        try:
            from matplotlib import pyplot
        except ImportError as error:
            raise ImportError("railyard's plots need matplotlib: pip install matplotlib, or on "
                              "Debian apt-get install python3-matplotlib") from error
        _, ax = pyplot.subplots(layout="constrained")
    ax.set_xlabel(_plain(x))
    ax.set_ylabel(_plain(y))
    return ax


def _plain(*parts: object) -> str:
    """A label that matplotlib neither takes for a formula nor, for its underscore, leaves out."""
    text = ", ".join(str(part) for part in parts if part is not None).replace("$", r"\$")
    return " " + text if text.startswith("_") else text


def _finish(ax: Axes, from_zero: bool = False) -> Axes:
    if from_zero:
        ax.update_datalim([(0, 0)], updatex=False)
        ax.autoscale_view()
    if ax.get_legend_handles_labels()[0]:
        ax.legend()
    ax.grid(True, alpha=0.3)
    return ax


def _groups(frame: DataFrame, columns: Sequence[str]) -> list[tuple[tuple[Any, ...], DataFrame]]:
    """The rows for each combination of values, in the order in which these first appear."""
    if not columns:
        return [((), frame)]
    by = list(columns) if len(columns) > 1 else columns[0]
    return [(key if len(columns) > 1 else (key,), rows)
            for key, rows in frame.groupby(by, sort=False)]


def bandwidth(result: Result, ax: Axes | None = None, *, label: str | None = None) -> Axes:
    """Bus bandwidth against size: a benchmark's, or the mean of a job's collectives."""
    rows = result.bench if "bench" in result.tables else result.collectives
    rows = rows[rows["bytes"] > 0]
    ax = _axes(ax, "Size (bytes)", "Bus bandwidth (GB/s)")
    columns = [name for name in ("collective", "group", "data_type")
               if name == "collective" or (name in rows and rows[name].nunique() > 1)]
    for key, series in _groups(rows, columns):
        means = series.groupby("bytes")["busbw_gbs"].mean()
        ax.plot(means.index, means.to_numpy(), marker="o", markersize=4, label=_plain(label, *key))
    ax.set_xscale("log", base=2)
    return _finish(ax, from_zero=True)


def slowdown(result: Result, ax: Axes | None = None, *, label: str | None = None,
             statistics: Sequence[str] = ("p50", "p95", "p99")) -> Axes:
    """Flows' slowdown against their size. `statistics` are of mean, p50, p95, p99 and max."""
    rows = result.slowdown
    ax = _axes(ax, "Flow size (bytes)", "Slowdown")
    for name in [statistics] if isinstance(statistics, str) else statistics:
        ax.plot(rows["max_bytes"], rows[name], marker="o", markersize=4, label=_plain(label, name))
    ax.set_xscale("log")
    return _finish(ax)


def slowdown_cdf(result: Result, ax: Axes | None = None, *, label: str | None = None) -> Axes:
    """The share of the flows that were slowed by at most each factor."""
    values = sorted(result.flows["slowdown"])
    ax = _axes(ax, "Slowdown", "Share of flows")
    shares = [(rank + 1) / len(values) for rank in range(len(values))]
    if values:
        ax.step([values[0], *values], [0, *shares], where="post", label=_plain(label))
    return _finish(ax)


def utilisation(result: Result, ax: Axes | None = None, *, label: str | None = None) -> Axes:
    """The utilisation of each direction of each link, the busiest first, by the links' rate."""
    rows = result.links.sort_values("utilisation", ascending=False)
    ax = _axes(ax, "Links, the busiest first", "Utilisation (%)")
    for (gbps,), links in _groups(rows, ["gbps"]):
        ax.plot(range(1, len(links) + 1), links["utilisation"] * 100, drawstyle="steps-mid",
                label=_plain(label, f"{gbps:g} Gbit/s"))
    return _finish(ax, from_zero=True)


def breakdown(results: Result | Mapping[str, Result], ax: Axes | None = None) -> Axes:
    """Where the last GPU's time went, as a bar for a run or for each of several by name."""
    runs = {"": results} if isinstance(results, Result) else results
    ax = _axes(ax, "Time (ms)", "")
    ends = [0.0] * len(runs)
    for colour, (member, name) in enumerate(_PARTS_OF_TIME.items()):
        times = [run.summary["result"].get(member, 0) / 1000 for run in runs.values()]
        if any(times):
            ax.barh(range(len(runs)), times, 0.6, ends, color=f"C{colour}", label=name)
        ends = [end + time for end, time in zip(ends, times)]
    ax.set_yticks(range(len(runs)), [_plain(name) for name in runs])
    ax.set_ylim(len(runs) - 0.5, -1.25)  # the first on top, below room for the legend
    if any(ends):
        ax.legend(loc="upper center", ncol=2)
    return ax


def _over_time(ax: Axes, rows: DataFrame, columns: Sequence[str], name: str, label: str | None,
               top: int) -> Axes:
    """Draws the column `value` of the `top` series with the largest sums."""
    series = sorted(_groups(rows, columns), key=lambda each: -float(each[1]["value"].sum()))
    interval = rows["time_us"].drop_duplicates().sort_values().diff().min()
    for key, samples in series[:top]:
        values = samples.groupby("time_us")["value"].sum()
        # What is idle has no rows, and a line across that time would show a ramp.
        resumed = values.index[values.index.to_series().diff() > 1.5 * interval]
        idle = (resumed - interval)[values.shift()[resumed] == 0]
        values = values.reindex(values.index.union(idle), fill_value=0)
        ax.plot(values.index, values.to_numpy(), label=_plain(label, name.format(*key)))
    return _finish(ax, from_zero=True)


def queues(result: Result, ax: Axes | None = None, *, label: str | None = None,
           top: int = 5) -> Axes:
    """The `top` fullest ports' queues over time, from a run with monitor=True."""
    rows = result.queues.assign(value=result.queues["bytes"] / 1000)
    return _over_time(_axes(ax, "Time (µs)", "Queue (kB)"), rows, ["node", "peer", "port"],
                      "{} to {}", label, top)


def throughput(result: Result, ax: Axes | None = None, *, label: str | None = None,
               top: int = 5) -> Axes:
    """The `top` busiest ports' throughput over time, from a run with monitor=True."""
    rows = result.throughput.assign(value=result.throughput["gbps"])
    return _over_time(_axes(ax, "Time (µs)", "Throughput (Gbit/s)"), rows,
                      ["node", "peer", "port"], "{} to {}", label, top)


def rates(result: Result, ax: Axes | None = None, *, label: str | None = None,
          top: int = 5) -> Axes:
    """The rate that congestion control allows `top` flows, from a run with monitor=True."""
    rows = result.rates.assign(value=result.rates["rate_gbps"])
    return _over_time(_axes(ax, "Time (µs)", "Allowed rate (Gbit/s)"), rows,
                      ["src", "dst", "sport", "dport"], "{} to {}", label, top)


def metric(study: Study, name: str = "result.time_us", ax: Axes | None = None, *,
           x: str | None = None) -> Axes:
    """A study's metric along the axis `x`, by default its first, with 95% intervals."""
    rows = study.metrics[study.metrics["metric"] == name]
    if rows.empty:
        known = ", ".join(study.metrics["metric"].unique()) or "none"
        raise KeyError(f"the study has no metric {name!r}; it has {known}")
    if x is not None and x not in study.axes:
        raise KeyError(f"the study has no axis {x!r}; it has {', '.join(study.axes) or 'none'}")
    along = x or [*study.axes, "metric"][0]
    ax = _axes(ax, along, name)
    is_number = rows[along].dtype.kind in "if"
    labels = list(dict.fromkeys(rows[along]))
    series = _groups(rows, [axis for axis in study.axes if axis != along])
    for index, (key, points) in enumerate(series):
        points = points.sort_values(along) if is_number else points
        errors = (points["ci95_high"] - points["mean"]).fillna(0)
        if is_number:
            ax.errorbar(points[along], points["mean"], errors, marker="o", capsize=3,
                        label=_plain(*key))
        else:
            width = 0.8 / len(series)
            places = [labels.index(each) - 0.4 + (index + 0.5) * width for each in points[along]]
            ax.bar(places, points["mean"], width, yerr=errors, capsize=3, label=_plain(*key))
    if not is_number:
        ax.set_xticks(range(len(labels)), [_plain(each) for each in labels])
    ax.set_axisbelow(True)
    return _finish(ax, from_zero=True)
