"""What pip calls to build railyard (PEP 517): CMake, and then the installation as a wheel.

CMAKE_ARGS in the environment goes to CMake, and CMAKE_BUILD_PARALLEL_LEVEL limits the compilers.
"""

import base64
import csv
import hashlib
import io
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import zipfile
from pathlib import Path

if sys.version_info < (3, 11):
    sys.exit("railyard needs Python 3.11 or later")
else:
    import tomllib

ROOT = Path(__file__).resolve().parent.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
VERSION = re.findall(r"project\(railyard VERSION (\S+)",
                     (ROOT / "CMakeLists.txt").read_text("utf-8"))[0]
RELEASE = f"{PROJECT['name']}-{VERSION}"
DIST_INFO = f"{RELEASE}.dist-info"
ABI = f"cp{sys.version_info.major}{sys.version_info.minor}"
TAG = f"{ABI}-{ABI}{sys.abiflags}-{re.sub('[-.]', '_', sysconfig.get_platform())}"


def _metadata() -> str:
    lines = ["Metadata-Version: 2.1", f"Name: {PROJECT['name']}", f"Version: {VERSION}",
             f"Summary: {PROJECT['description']}", f"License: {PROJECT['license']['text']}",
             f"Requires-Python: {PROJECT['requires-python']}",
             *(f"Requires-Dist: {need}" for need in PROJECT["dependencies"])]
    for extra, needs in PROJECT["optional-dependencies"].items():
        lines.append(f"Provides-Extra: {extra}")
        lines += [f'Requires-Dist: {need}; extra == "{extra}"' for need in needs]
    readme = (ROOT / PROJECT["readme"]).read_text("utf-8")
    return "\n".join([*lines, "Description-Content-Type: text/markdown", "", readme])


def _write_dist_info(folder: Path) -> None:
    scripts = "".join(f"{name} = {target}\n" for name, target in PROJECT["scripts"].items())
    folder.mkdir()
    (folder / "METADATA").write_text(_metadata(), "utf-8")
    (folder / "WHEEL").write_text(
        f"Wheel-Version: 1.0\nGenerator: railyard\nRoot-Is-Purelib: false\nTag: {TAG}\n")
    (folder / "entry_points.txt").write_text(f"[console_scripts]\n{scripts}")
    shutil.copy(ROOT / "LICENSE", folder)


def _advice() -> str:
    rows = map(str.split, (ROOT / "packaging/debian-packages.txt").read_text().splitlines())
    packages = [name for row in rows if row[:1] in (["build"], ["extension"]) for name in row[1:]]
    return ("railyard is compiled from its source, and something that this needs is missing. "
            f"On Debian, run:\n\n    sudo apt-get install {' '.join(packages)}\n")


def _configure(build: Path) -> None:
    command = ["cmake", "-S", str(ROOT), "-B", str(build), "-DRAILYARD_TESTS=OFF",
               "-DRAILYARD_PYTHON=ON", f"-DPython_EXECUTABLE={sys.executable}",
               *(["-GNinja"] if shutil.which("ninja") else []),
               *shlex.split(os.environ.get("CMAKE_ARGS", ""))]
    if not shutil.which("cmake") or subprocess.run(command).returncode != 0:
        sys.exit(_advice())


def _zip(tree: Path, wheel: Path) -> None:
    record = io.StringIO()
    rows = csv.writer(record, lineterminator="\n")
    with zipfile.ZipFile(wheel, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for file in sorted(path for path in tree.rglob("*") if path.is_file()):
            name, contents = file.relative_to(tree), file.read_bytes()
            digest = base64.urlsafe_b64encode(hashlib.sha256(contents).digest()).rstrip(b"=")
            rows.writerow([name, "sha256=" + digest.decode(), len(contents)])
            archive.write(file, name, compresslevel=1)
        rows.writerow([f"{DIST_INFO}/RECORD", "", ""])
        archive.writestr(f"{DIST_INFO}/RECORD", record.getvalue())


def pack(build: Path, wheel_directory: Path) -> str:
    """Makes the wheel of a finished build, with the whole installation inside the package."""
    name = f"{RELEASE}-{TAG}.whl"
    with tempfile.TemporaryDirectory(prefix="railyard-wheel-") as scratch:
        tree = Path(scratch)
        package = tree / "railyard"
        subprocess.run(["cmake", "--install", build, "--prefix", package, "--strip"], check=True,
                       stdout=subprocess.DEVNULL)
        for file in (package / "lib/python3/dist-packages/railyard").iterdir():
            file.rename(package / file.name)
        shutil.rmtree(package / "lib/python3")
        _write_dist_info(tree / DIST_INFO)
        _zip(tree, wheel_directory / name)
    return name


def prepare_metadata_for_build_wheel(metadata_directory: str,
                                     config_settings: object = None) -> str:
    """Lets pip find the dependencies before anything is compiled."""
    _write_dist_info(Path(metadata_directory, DIST_INFO))
    return DIST_INFO


def build_wheel(wheel_directory: str, config_settings: object = None,
                metadata_directory: object = None) -> str:
    jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or str(len(os.sched_getaffinity(0)))
    with tempfile.TemporaryDirectory(prefix="railyard-build-") as build:
        _configure(Path(build))
        subprocess.run(["cmake", "--build", build, "--parallel", jobs], check=True)
        return pack(Path(build), Path(wheel_directory))


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    """Holds the files that git tracks."""
    name = f"{RELEASE}.tar.gz"
    tracked = subprocess.check_output(["git", "ls-files", "-z"], cwd=ROOT)
    metadata = _metadata().encode()
    entry = tarfile.TarInfo(f"{RELEASE}/PKG-INFO")
    entry.size = len(metadata)
    with tarfile.open(Path(sdist_directory, name), "w:gz") as archive:
        archive.addfile(entry, io.BytesIO(metadata))
        for file in filter(None, os.fsdecode(tracked).split("\0")):
            archive.add(ROOT / file, f"{RELEASE}/{file}")
    return name
