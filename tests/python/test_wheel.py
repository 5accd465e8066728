"""The build back end. The wheel is made of the existing build, so nothing is compiled."""

import os
import subprocess
import sys
from pathlib import Path

import railyard
from support import BUILD, SOURCE, Test

sys.path.append(str(SOURCE / "packaging"))
import wheel_backend  # noqa: E402


class Wheel(Test):
    def setUp(self):
        super().setUp()
        subprocess.run([sys.executable, "-m", "venv", "--system-site-packages", "env"], check=True)

    def installed(self, program, *words, status=0, **variables):
        environment = {name: value for name, value in os.environ.items()
                       if name != "PYTHONPATH" and not name.startswith("PIP_")}
        done = subprocess.run([f"env/bin/{program}", *words], env=environment | variables,
                              text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self.assertEqual(done.returncode, status, done.stdout)
        return done.stdout

    def test_it_holds_the_package_the_commands_and_the_presets(self):
        self.installed("pip", "install", "--no-index", wheel_backend.pack(BUILD, Path()))
        package = self.installed("python", "-c", """if True:
            import railyard
            study = railyard.sweep(command="flows", fabric="rail-optimised-32gpu",
                                   flags={"incast": 2, "incast_size": 1000})
            assert list(study.cases["status"]) == ["done"]
            print(railyard.__path__[0], end="")""")
        self.assertTrue(Path(package).is_relative_to(Path.cwd()))
        self.assertTrue(Path(package, "py.typed").exists() and Path(package, "_core.pyi").exists())
        self.assertIn(f"{package}/share/railyard/topologies", self.installed("railyard", "presets"))
        self.assertIn("SimAI_simulator", self.installed("SimAI_simulator", "--help"))
        self.assertIn(f"Version: {railyard.__version__}", self.installed("pip", "show", "railyard"))
        self.installed("pip", "uninstall", "--yes", "railyard")
        self.assertFalse(Path(package).exists())

    def test_pip_needs_no_index_and_names_what_is_missing(self):
        output = self.installed("pip", "install", "--no-index", SOURCE, status=1,
                                CXX="no-such-compiler", PYTHONDONTWRITEBYTECODE="1")
        self.assertRegex(output, r"apt-get install g\+\+ .*libns3-dev .*pybind11-dev")
