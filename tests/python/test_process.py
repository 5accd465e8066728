"""The library as a guest in Python's process."""

import gc
import os
import pty
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import railyard
from support import FABRIC, INCAST, JOB, Test


def resident_kb():
    gc.collect()
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") // 1024


def descriptors_and_threads():
    time.sleep(0.5)  # a call's thread ends just after it has said that it is over
    return len(os.listdir("/proc/self/fd")), len(os.listdir("/proc/self/task"))


class Process(Test):
    def await_file(self, folder, pattern, child):
        while not any(Path(folder).rglob(pattern)):
            self.assertIsNone(child.poll())
            time.sleep(0.02)

    def test_a_thousand_simulations_do_not_grow_it(self):
        def simulate(seeds):
            for seed in seeds:
                flags = {"seed": seed, "no_report": seed % 10 > 0}
                if seed % 20 == 0:
                    railyard.run(fabric=FABRIC, workload=JOB, **flags)
                elif seed % 20 == 1:
                    railyard.bench(fabric=FABRIC, sizes=1024, **flags)
                    self.assertRaises(railyard.InputError, railyard.flows, **INCAST, conf="absent")
                else:
                    railyard.flows(**INCAST, monitor=seed % 2 == 0, **flags)

        simulate(range(100))
        memory, handles = resident_kb(), descriptors_and_threads()
        simulate(range(100, 1100))
        self.assertLess(resident_kb() - memory, 2048)
        self.assertEqual(descriptors_and_threads(), handles)
        self.assert_nothing_is_left()

    def test_calls_from_several_threads_take_turns(self):
        def time_of(size):
            return railyard.flows(**{**INCAST, "incast_size": size}).time_us

        sizes = range(10_000, 130_000, 10_000)
        with ThreadPoolExecutor(4) as pool:
            self.assertEqual(list(pool.map(time_of, sizes)), [time_of(size) for size in sizes])

    def test_ctrl_c_stops_a_run_and_the_next_one_works(self):
        child = self.start("""
            try:
                railyard.flows(**ENDLESS, quiet=True)
            except KeyboardInterrupt:
                print(len(railyard.flows(**INCAST).flows))""")
        self.await_file(self.temporary, "*.partial", child)
        child.send_signal(signal.SIGINT)
        self.assertEqual(child.communicate(timeout=60), ("3\n", ""))
        self.assert_nothing_is_left()

    def test_ctrl_c_keeps_the_results_so_far_in_a_named_folder(self):
        child = self.start("railyard.flows(**ENDLESS, output='out')")
        self.await_file(".", "*.partial", child)
        child.send_signal(signal.SIGINT)
        self.assertIn("KeyboardInterrupt", child.communicate(timeout=60)[1])
        with self.assertWarnsRegex(railyard.SimulationWarning, "did not finish"):
            self.assertFalse(railyard.load("out").complete)

    def test_ctrl_c_does_not_wait_for_an_input(self):
        os.mkfifo("slow.conf")
        child = self.start("""
            try:
                railyard.flows(**INCAST, conf="slow.conf", quiet=True)
            except KeyboardInterrupt:
                sys.exit(7)""")
        with open("slow.conf", "w"):
            child.send_signal(signal.SIGINT)
            self.assertEqual(child.wait(timeout=60), 7)

    def test_other_threads_go_on_meanwhile(self):
        os.mkfifo("late.conf")
        writer = threading.Thread(target=Path("late.conf").write_text, args=["CC_MODE 3\n"])
        threading.Timer(0.2, writer.start).start()
        result = railyard.flows(**INCAST, conf="late.conf")
        writer.join()
        self.assertEqual(result.summary["transport"]["congestion_control"].lower(), "hpcc")

    def test_python_may_fork_or_end_during_a_daemons_run(self):
        child = self.start("""
            import threading, time
            threading.Thread(target=railyard.flows, kwargs=ENDLESS, daemon=True).start()
            while not any(Path(tempfile.gettempdir()).rglob("*.partial")):
                time.sleep(0.02)
            if os.fork() == 0:
                try:
                    railyard.flows(**INCAST)
                except RuntimeError as error:
                    print(error)
                os._exit(0)
            os.wait()""")
        self.assertIn("forked during a simulation", child.communicate(timeout=60)[0])
        self.assertEqual(child.returncode, 0)

    def test_a_pool_of_processes_gives_results_back(self):
        child = self.start("""
            from concurrent.futures import ProcessPoolExecutor
            first = railyard.flows(**INCAST)
            with ProcessPoolExecutor(1) as pool:
                print(pool.submit(railyard.flows, **INCAST).result().flows.equals(first.flows))""")
        self.assertEqual(child.communicate(timeout=60), ("True\n", ""))


class Progress(Test):
    def shown(self, flags):
        """What a terminal gets of a run that is stopped after two seconds."""
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        self.start(f"""
            import signal
            signal.signal(signal.SIGALRM, lambda *_: sys.exit())
            signal.alarm(2)
            railyard.flows(**ENDLESS, {flags})""", stderr=terminal).wait(timeout=60)
        os.write(terminal, b"$")
        text = b""
        while not text.endswith(b"$"):
            text += os.read(screen, 4096)
        return text.decode()

    def test_a_terminal_gets_a_bar_that_is_erased(self):
        self.assertRegex(self.shown(""),
                         r"(?s)will take about.*\] simulating.*elapsed.*\r\x1b\[K\$")

    def test_quiet_gets_none(self):
        self.assertEqual(self.shown("quiet=True"), "$")

    def test_a_notebook_gets_a_bar_without_escapes(self):
        child = self.start("""
            import io
            class OutStream(io.StringIO):
                __module__ = "ipykernel.iostream"
                def flush(self):
                    if "elapsed" in self.getvalue():
                        sys.exit()
            sys.stderr = OutStream()
            try:
                railyard.flows(**ENDLESS)
            finally:
                print(sys.stderr.getvalue())""", text=False)
        output = child.communicate(timeout=60)[0]
        self.assertRegex(output, rb"\r\[ +\] .*elapsed")
        self.assertNotIn(b"\x1b", output)

    def test_a_short_run_prints_and_imports_nothing(self):
        child = self.start("""
            railyard.flows(**INCAST)
            print(*{"matplotlib", "pandas"} & set(sys.modules), end="")""")
        self.assertEqual(child.communicate(timeout=60), ("", ""))
