#!/usr/bin/env python3
"""Tunes a switch's ECN thresholds for an incast under DCQCN, and plots the result.

    ./run.sh python examples/python/tune-ecn.py [FIGURE.png]

Low thresholds keep the queue short, but slow the senders until the link idles. The cost of a choice
is the time that the incast takes, plus a multiple of the wait that its queue gives other traffic.
"""

import argparse
from collections.abc import Sequence

from matplotlib import pyplot
from scipy import optimize

import railyard

GBPS = 100
SENDERS = 8
WEIGHT_OF_WAIT = 20


def incast(thresholds_kb: tuple[int, int] | None) -> railyard.Result:
    """With Kmin and Kmax, or with the model's own."""
    settings: dict[str, object] = {"CC_MODE": "dcqcn"}
    if thresholds_kb:
        settings["KMIN_MAP"] = [1, f"{GBPS}G", thresholds_kb[0]]
        settings["KMAX_MAP"] = [1, f"{GBPS}G", thresholds_kb[1]]
    return railyard.flows(fabric={"gpus": SENDERS + 1, "gpus_per_server": 1,
                                  "nic_rate": f"{GBPS}Gbps"},
                          incast=SENDERS, incast_size="4MB", settings=settings, monitor=True)


def wait_us(result: railyard.Result) -> float:
    """The mean time in the queue of a packet that arrives at a random moment."""
    queue = result.queues.groupby("time_us")["bytes"].sum()
    interval_us = queue.index.to_series().diff().min()
    return float(queue.sum() * interval_us / result.time_us * 8 / (GBPS * 1000))


def cost_us(result: railyard.Result) -> float:
    return result.time_us + WEIGHT_OF_WAIT * wait_us(result)


def thresholds_of(point: Sequence[float]) -> tuple[int, int]:
    """The optimiser moves the logarithms of Kmin and of Kmax / Kmin."""
    return round(2 ** point[0]), round(2 ** (point[0] + point[1]))


def main() -> None:
    parser = argparse.ArgumentParser(description="Tunes ECN thresholds for an incast.")
    parser.add_argument("figure", nargs="?", default="tune-ecn.png")
    figure_path = parser.parse_args().figure

    costs: dict[tuple[int, int], float] = {}

    def objective(point: Sequence[float]) -> float:
        thresholds = thresholds_of(point)
        if thresholds not in costs:
            costs[thresholds] = cost_us(incast(thresholds))
        return costs[thresholds]

    # A simulation has no gradient, and is rough on a small scale.
    found = optimize.minimize(objective, [9, 2], method="Nelder-Mead", bounds=[(2, 11), (0, 6)],
                              options={"initial_simplex": [[9, 2], [6, 2], [8, 4]], "maxfev": 40})
    kmin, kmax = thresholds_of(found.x)
    runs = {"default": incast(None), "tuned": incast((kmin, kmax))}

    figure, (search, queue) = pyplot.subplots(1, 2, figsize=(11, 4), layout="constrained")
    dots = search.scatter(*zip(*costs), c=list(costs.values()))
    search.plot(kmin, kmax, "r*", markersize=14)
    search.set(xscale="log", yscale="log", xlabel="Kmin (kB)", ylabel="Kmax (kB)",
               title=f"{len(costs)} simulations")
    figure.colorbar(dots, label="Cost (µs)")
    for name, result in runs.items():
        railyard.plot.queues(result, queue, label=name, top=1)
        ecn = result.summary["transport"]["ecn"][0]
        print(f"{name}: Kmin {ecn['kmin_bytes'] // 1000} kB, Kmax {ecn['kmax_bytes'] // 1000} kB: "
              f"takes {result.time_us:.0f} us, with a mean wait of {wait_us(result):.1f} us; "
              f"cost {cost_us(result):.0f} us")
    queue.set_title("The receiver's queue")
    figure.savefig(figure_path)
    print(f"the figure is in {figure_path}")


if __name__ == "__main__":
    main()
