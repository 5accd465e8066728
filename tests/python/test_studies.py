"""Sweeps."""

import json
import os
import signal
import time
from pathlib import Path

import railyard
from matplotlib.figure import Figure
from support import INCAST, RELEASE, Test, files_in

STUDY = {"command": "flows", "fabric": INCAST["fabric"], "flags": {"incast_size": "20kB"},
         "settings": {"ENABLE_QCN": True},
         "grid": {"flags.incast": range(2, 4),
                  "scheme": {"NA": {"set.CC_MODE": "hpcc"}, "=b": {"set.CC_MODE": "dcqcn"}}}}


class Studies(Test):
    def test_a_case_is_the_run_that_it_describes(self):
        study = railyard.sweep(**STUDY, seeds=2, jobs=2)
        self.assert_nothing_is_left()
        self.assertEqual(list(study.cases["scheme"]), ["NA", "NA", "=b", "=b"] * 2)
        self.assertEqual(list(study.cases["flags.incast"]), [2] * 4 + [3] * 4)
        self.assertEqual(set(study.metrics["n"]), {2})
        last = study.cases.iloc[-1]
        alone = railyard.flows(**INCAST, seed=2, settings={"CC_MODE": "dcqcn"})
        self.assertEqual(last["result.time_us"], alone.time_us)
        self.assertTrue(study.case(last["case"]).flows.equals(alone.flows))
        ax = railyard.plot.metric(study, ax=Figure().subplots())
        self.assertEqual(ax.get_legend_handles_labels()[1], ["NA", "=b"])

    def test_a_saved_study_is_one_that_the_commands_take(self):
        keys = {**STUDY, "grid": {"flags.incast": [2, 3]}}
        keys["topology"], keys["set"] = keys.pop("fabric"), keys.pop("settings")
        Path("mine.yaml").write_text(json.dumps(keys))
        study = railyard.sweep("mine.yaml")
        study.save("saved")
        self.assertTrue(railyard.load("saved").cases.equals(study.cases))
        self.command("report", "saved")
        self.assertIn("2 of 2 cases are done; this process ran 0",
                      self.command("sweep", "mine.yaml", "-o", "saved").stdout)
        self.assertEqual(len(railyard.sweep("mine.yaml", seeds=2, output="saved").cases), 4)

        Path("saved/study.csv").write_text("edited")
        before = files_in("saved")
        self.assertRaisesRegex(railyard.InputError, "study.csv", study.save, "saved")
        self.assertEqual(files_in("saved"), before)

    def test_settings_override_a_file_key_by_key_and_have_the_names_of_a_run(self):
        keys = {"command": "flows", "topology": INCAST["fabric"], "flags": {"incast_size": "20kB"},
                "set": {"CC_MODE": "dctcp"}}
        Path("mine.yaml").write_text(json.dumps(keys))
        study = railyard.sweep("mine.yaml", flags={"incast": 2},
                               settings={"KMIN_MAP": [1, "400G", 20]},
                               grid={"settings.ACK_EVERY": [2]})
        settings = study.case(study.cases["case"][0]).summary["settings"]
        self.assertEqual([settings[key] for key in ("CC_MODE", "KMIN_MAP", "ACK_EVERY")],
                         ["dctcp", "1 400G 20", "2"])

    def test_a_case_that_fails_is_a_warning(self):
        keys = {**STUDY, "flags": {"incast": 2, "incast_size": 1000},
                "grid": {"set.SIMULATOR_STOP_TIME": ["1ns", "1s"]}}
        with self.assertWarnsRegex(railyard.SimulationWarning, "1 of 2 cases are not done"):
            study = railyard.sweep(**keys)
        self.assertEqual(list(study.cases["status"]), ["failed", "done"])
        self.assertFalse(study.complete)

    def test_bad_input_is_refused(self):
        Path("bad.yaml").write_text("seeds: 1\ngird: {}\n")
        with self.assertRaises(railyard.InputError) as caught:
            railyard.sweep("bad.yaml")
        self.assertEqual((caught.exception.file, caught.exception.line), ("bad.yaml", 2))
        self.assertRaisesRegex(railyard.InputError, "^jobs: ", railyard.sweep, **STUDY, jobs=0)
        self.assertRaisesRegex(railyard.InputError, "twice", railyard.sweep, **STUDY, set={})

    def test_ctrl_c_stops_the_cases(self):
        child = self.start("""
            try:
                railyard.sweep(command="flows", fabric=ENDLESS.pop("fabric"), flags=ENDLESS)
            except KeyboardInterrupt:
                try:
                    os.wait()
                except ChildProcessError:
                    print("none is left")""")
        while not any(self.temporary.rglob("flows.csv.partial")):
            self.assertIsNone(child.poll())
            time.sleep(0.02)
        os.kill(child.pid, signal.SIGINT)
        self.assertEqual(child.communicate(timeout=60)[0], "none is left\n")
        self.assert_nothing_is_left()

    def test_a_study_of_the_last_release_opens(self):
        study = railyard.load(RELEASE / "study")
        self.assertEqual(list(study.cases["case"]), ["25gbps_seed1", "400gbps_seed1"])
        self.assertEqual(study.case("25gbps_seed1").time_us, study.cases["result.time_us"][0])
        study.save("copy")
        self.command("report", "copy")
