import subprocess
import sys

import polars as pl
import pytest

from grundy import InputError
from grundy.tables import read_table, write_table

FRAME = pl.DataFrame({"user": ["007", "@bob"], "tags": [["a", "b"], ["c"]], "belief": [-0.5, 1.0]})
ENDINGS = [".csv", ".parquet", ".jsonl"]


@pytest.mark.parametrize("ending", ENDINGS)
def test_what_is_written_reads_back(tmp_path, ending):
    write_table(iter([FRAME[:1], FRAME[1:]]), path := tmp_path / f"out{ending}")
    table = read_table(path)
    assert pl.DataFrame([table.ids("user"), table.sets("tags"), table.numbers("belief")]).equals(FRAME)


def test_text_in_csv_is_never_a_formula(tmp_path):
    frame = pl.DataFrame({"=a": ["=1+1", " +x", "-5", None], "b": [["@x", "y"], [], None, ["-x"]]})
    write_table([frame], path := tmp_path / "out.csv")
    assert path.read_text() == "'=a,b\n'=1+1,'@x|y\n' +x,\"\"\n-5,\n,'-x\n"


def test_a_formula_after_a_semicolon_is_quoted(tmp_path):
    write_table(pl.DataFrame({"a": ["x;=1"]}), path := tmp_path / "out.csv")
    assert path.read_text() == '"a"\n"x;=1"\n'


def test_an_unknown_ending_is_refused_before_any_work(tmp_path):
    frames = iter([FRAME])
    with pytest.raises(InputError, match=r"must end in \.csv"):
        write_table(frames, tmp_path / "out.txt")
    assert next(frames) is FRAME


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_fault_midway_leaves_the_old_file(tmp_path, ending):
    def frames():
        yield FRAME
        raise InputError("bad row")

    (path := tmp_path / f"out{ending}").write_text("old")
    with pytest.raises(InputError, match="bad row"):
        write_table(frames(), path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


FULL_DISK = """
import resource, sys, polars as pl
from grundy import InputError
from grundy.tables import write_table
resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
for path in sys.argv[1:]:
    try:
        write_table([pl.DataFrame({"n": range(50_000)})], path)
    except InputError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
def test_a_full_disk_leaves_the_old_file(tmp_path):
    paths = [tmp_path / f"out{ending}" for ending in ENDINGS]
    for path in paths:
        path.write_text("old")
    said = subprocess.check_output([sys.executable, "-B", "-c", FULL_DISK, *paths], text=True)
    assert said.count("cannot be written") == 3
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"] * 3
