import ast
import os
import re
import shutil
import subprocess
import sys
import zipfile
from importlib.metadata import PathDistribution
from pathlib import Path
from xml.etree import ElementTree

import pytest

from gesture_hri.extras import EXTRA_LIBRARIES

ROOT = Path(__file__).parents[1]
# Module -> (distribution, rosdep key). ROS packages have the same name in all three roles.
THIRD_PARTY_NAMES = {
    "PIL": ("pillow", "python3-pil"),
    "ai_edge_litert": ("ai-edge-litert", None),
    "aiohttp": ("aiohttp", "python3-aiohttp"),
    "cv2": ("opencv-python-headless", "python3-opencv"),
    "flatbuffers": ("flatbuffers", None),
    "matplotlib": ("matplotlib", "python3-matplotlib"),
    "numpy": ("numpy", "python3-numpy"),
    "rosbags": ("rosbags", "python3-rosbags-pip"),
    "sklearn": ("scikit-learn", "python3-sklearn"),
    "tqdm": ("tqdm", "python3-tqdm"),
    "yaml": ("pyyaml", "python3-yaml"),
}
# The decompressors that rosbags installs or takes from Python 3.14.
THIRD_PARTY_NAMES |= dict.fromkeys(
    ("lz4", "backports", "compression"), THIRD_PARTY_NAMES["rosbags"]
)


def list_files(directory):
    paths = (path for path in (ROOT / directory).rglob("*") if path.is_file())
    return {str(path.relative_to(ROOT)) for path in paths if path.suffix != ".pyc"}


def list_imported_modules():
    modules = set()
    for path in (ROOT / "gesture_hri").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                modules.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                modules.add(node.module)
    return {name.partition(".")[0] for name in modules} - sys.stdlib_module_names - {"gesture_hri"}


def list_requirements(wheel, extra=None):
    (metadata,) = (path for path in zipfile.Path(wheel).iterdir() if path.suffix == ".dist-info")
    marker = f'extra == "{extra}"' if extra else ""
    return {
        re.match(r"[\w-]+", requirement)[0]
        for requirement in PathDistribution(metadata).requires
        if requirement.partition(";")[2].strip() == marker
    }


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    pytest.importorskip("setuptools", minversion="70.1")
    directory = tmp_path_factory.mktemp("wheel")
    source = directory / "source"
    ignored = shutil.ignore_patterns(".*", "*.egg-info", "build", "docs")
    shutil.copytree(ROOT, source, symlinks=True, ignore=ignored)
    flags = ["--no-deps", "--no-build-isolation", "--no-index", f"--wheel-dir={directory}"]
    subprocess.run([sys.executable, "-m", "pip", "wheel", *flags, source], check=True)
    return next(directory.glob("*.whl"))


def test_wheel_contains_all_package_files(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = set(archive.namelist())
    share_names = {name.partition("share/gesture_hri/")[2] for name in names}
    assert list_files("gesture_hri") <= names
    assert {f"gesture_hri/{name}" for name in list_files("config")} <= names
    assert list_files("config") | list_files("launch") | {"LICENSE", "NOTICE"} <= share_names


def test_wheel_version_matches_package_xml(wheel):
    assert wheel.name.split("-")[1] == ElementTree.parse(ROOT / "package.xml").findtext("version")


def test_requirements_match_imports(wheel):
    optional = {distribution for _, distribution in EXTRA_LIBRARIES.values()}
    imported = {
        THIRD_PARTY_NAMES[module][0] for module in list_imported_modules() & set(THIRD_PARTY_NAMES)
    }
    # pip runs as a subprocess to download networks.
    assert list_requirements(wheel) == imported - optional | {"pip"}
    assert list_requirements(wheel, "all") == optional
    for extra, (_, distribution) in EXTRA_LIBRARIES.items():
        assert list_requirements(wheel, extra) == {distribution}


def test_package_xml_declares_all_imports():
    declared = {key.text for key in ElementTree.parse(ROOT / "package.xml").iter("exec_depend")}
    keys = {THIRD_PARTY_NAMES.get(name, (name, name))[1] for name in list_imported_modules()}
    assert keys - {None} <= declared


def run_create_environment(directory, **environment):
    """Run scripts/setup up to the first installation, which fails on the missing lock file."""
    shutil.copy(ROOT / ".python-version", directory)
    command = [shutil.which("bash"), "-euc", f"source '{ROOT}/scripts/setup' missing"]
    environment = {"HOME": str(directory), "PATH": os.defpath, **environment}
    return subprocess.run(command, cwd=directory, env=environment, capture_output=True, text=True)


def write_failing_program(path):
    path.parent.mkdir(exist_ok=True)
    path.write_text("#!/bin/sh\nexit 127\n")
    path.chmod(0o755)


def test_setup_skips_failing_python_shim(tmp_path):
    write_failing_program(tmp_path / "shims" / "python3.14")
    path = f"{tmp_path / 'shims'}:{Path(sys.executable).parent}:{os.defpath}"
    result = run_create_environment(tmp_path, PATH=path)
    assert (tmp_path / ".venv" / "bin" / "pip").is_file(), result.stderr


def test_setup_without_python_names_remedy(tmp_path):
    for name in ("python3", "python3.14", "uv"):
        write_failing_program(tmp_path / "bin" / name)
    for name in ("mktemp", "rm", "uname"):
        (tmp_path / "bin" / name).symlink_to(shutil.which(name))
    result = run_create_environment(tmp_path, PATH=str(tmp_path / "bin"))
    assert result.returncode == 1
    assert "install Python 3.14 or uv, or set PYTHON=" in result.stderr
