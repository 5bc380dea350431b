import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
LITTER = shutil.ignore_patterns("__pycache__")


def python(*args, **options):
    return subprocess.run([sys.executable, *args], check=True, capture_output=True, text=True, **options)


def test_the_wheel_holds_every_file_and_runs_elsewhere(tmp_path):
    for folder in ("engine", "knowledge"):
        shutil.copytree(ROOT / folder, tmp_path / "source" / folder, ignore=LITTER)
    for name in ("pyproject.toml", "README.md", "LICENSE", "cli.py"):
        shutil.copy(ROOT / name, tmp_path / "source")
    wanted = {
        f"{package}/{path.relative_to(tmp_path / 'source' / folder).as_posix()}"
        for folder, package in (("engine", "grundy"), ("knowledge", "grundy/knowledge"))
        for path in (tmp_path / "source" / folder).rglob("*")
        if path.is_file()
    }
    python("-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, tmp_path / "source")
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info" not in name} == wanted
        wheel.extractall(tmp_path / "site")
    script = (
        "import grundy.commands.main as m; print(m.__file__); m.main('consult travel --set age=15'.split())"
    )
    shown = python("-c", script, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(tmp_path / "site")}).stdout
    assert shown.startswith(str(tmp_path / "site"))
    assert "teenager" in shown


@pytest.mark.parametrize(
    "args", ["--help", "consult travel --set age=30", "consult travel --json", "check travel"]
)
def test_quick_commands_import_neither_numba_nor_scipy(args):
    log = python("-X", "importtime", ROOT / "cli.py", *args.split()).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "click" in imported
    assert not imported & {"numba", "scipy"}


def test_the_demo_runs_without_a_terminal():
    shown = python("-m", "grundy.commands.demo", stdin=subprocess.DEVNULL).stdout
    assert re.search(r"= 0\.736.* stereotypes: .* cf: .* household: ", shown, re.DOTALL)
    first, last = re.search(r"Of the first 20, (\d+) clicked .* last 20, (\d+) did", shown).groups()
    assert int(last) > int(first)
    assert "chosen more often" in shown.partition("The next retiree")[2]
