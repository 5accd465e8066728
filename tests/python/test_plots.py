"""The figures, and the worked example."""

import io
import re
import subprocess
import sys
from pathlib import Path

import numpy
import railyard
from matplotlib.figure import Figure
from railyard import plot
from support import FABRIC, INCAST, JOB, RELEASE, SOURCE, Test


class Plots(Test):
    def drawn(self, draw, *arguments, **options):
        ax = Figure().subplots()
        self.assertIs(draw(*arguments, ax=ax, **options), ax)
        ax.figure.savefig(io.BytesIO(), format="svg")
        return ax

    def test_bandwidth_has_a_line_for_each_collective(self):
        result = railyard.bench(fabric=FABRIC, collective=["all_reduce", "broadcast"],
                                sizes=["1K", "64K"])
        lines = self.drawn(plot.bandwidth, result, label=r"_$\no$").lines
        self.assertEqual([line.get_label() for line in lines],
                         [r" _\$\no\$, all_reduce", r" _\$\no\$, broadcast"])
        self.assertEqual([y for line in lines for y in line.get_ydata()],
                         list(result.bench["busbw_gbs"]))

    def test_a_jobs_time_and_links(self):
        result = railyard.run(fabric=FABRIC, workload=JOB)
        bars = self.drawn(plot.breakdown, {"one": result}).patches
        self.assertAlmostEqual(sum(bar.get_width() for bar in bars), result.time_us / 1000)
        lines = self.drawn(plot.utilisation, result).lines
        self.assertEqual(sorted(y for line in lines for y in line.get_ydata()),
                         sorted(result.links["utilisation"] * 100))
        self.assertTrue(self.drawn(plot.bandwidth, result).lines)

    def test_flows_and_monitors(self):
        result = railyard.flows(**{**INCAST, "incast_size": "500kB"}, monitor=True)
        cdf, = self.drawn(plot.slowdown_cdf, result).lines
        self.assertEqual(list(cdf.get_xydata()[-1]), [result.flows["slowdown"].max(), 1])
        p99, = self.drawn(plot.slowdown, result, statistics=["p99"]).lines
        self.assertEqual(list(p99.get_ydata()), list(result.slowdown["p99"]))
        queue, = self.drawn(plot.queues, result, top=1).lines
        self.assertEqual(max(queue.get_ydata()), result.queues["bytes"].max() / 1000)
        self.assertEqual(len(self.drawn(plot.throughput, result, top=2).lines), 2)
        self.assertEqual(len(self.drawn(plot.rates, result).lines), 3)

    def test_a_queue_is_empty_between_bursts(self):
        Path("bursts.txt").write_text("".join(f"{source} 0 3 100 500000 {start}\n"
                                              for start in (0, 0.001) for source in (1, 2)))
        result = railyard.flows(fabric=INCAST["fabric"], flows="bursts.txt", monitor=True)
        queue, = self.drawn(plot.queues, result, top=1).lines
        self.assertGreater(queue.get_xdata()[-1], 1000)
        self.assertEqual(numpy.interp(990, *queue.get_data()), 0)

    def test_a_studys_metric(self):
        study = railyard.load(RELEASE / "study")
        bars = self.drawn(plot.metric, study).patches
        for bar, time_us in zip(bars, study.cases["result.time_us"], strict=True):
            self.assertAlmostEqual(bar.get_height(), time_us)
        with self.assertRaisesRegex(KeyError, "it has .*network.drops"):
            plot.metric(study, "speed")

    def test_the_example_finds_better_thresholds(self):
        output = subprocess.check_output(
            [sys.executable, SOURCE / "examples/python/tune-ecn.py", "tuned.png"], text=True)
        default, tuned = map(int, re.findall(r"cost (\d+) us", output))
        self.assertLess(tuned, 0.95 * default)
        self.assertTrue(Path("tuned.png").read_bytes().startswith(b"\x89PNG"))
