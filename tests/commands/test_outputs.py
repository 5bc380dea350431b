import os
import shutil
import subprocess
import sys
from datetime import date

import polars as pl
import pytest
import yaml

import grundy
from grundy.authoring.saved_profiles import ProfileSaver
from grundy.commands import merge
from grundy.frames import loading
from grundy.frames.source import BUNDLED


@pytest.fixture
def folder(tmp_path, monkeypatch):
    shutil.copytree(BUNDLED / "travel", tmp_path / "kb")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "people.csv").write_text("user,age\nann,20\n")
    (tmp_path / "names.txt").write_text("job\ngender\n")
    (tmp_path / "link.csv").symlink_to("people.csv")
    return tmp_path


@pytest.mark.parametrize(
    "call",
    [
        "batch kb people.csv -o people.csv",
        "batch kb people.csv -o link.csv",
        "batch kb people.csv -o kb/../kb/trips.csv",
        "batch travel people.csv --data kb -o kb/ratings.csv",
        "fit kb/ratings.csv -o kb/ratings.csv",
        "fit kb -o kb/tests.yaml",
        "fit kb -o nowhere/../kb/ratings.csv",
        "recommend kb/ratings.csv -o kb/ratings.csv",
        "merge kb travel -o kb/travel.yaml",
        "consult kb --save kb/travel.yaml",
        "learn --users people.csv --ratings kb/ratings.csv -o link.csv",
        "learn --users kb/travellers.csv --ratings kb/ratings.csv --without @names.txt -o names.txt",
    ],
)
def test_no_output_replaces_an_input(run, folder, call):
    before = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    result = run(*call.split(), "--force")
    assert result.exit_code == 2 and "also an input" in result.stderr
    assert {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()} == before


def test_nor_from_python(folder):
    for fitted in (grundy.fit("popular", "kb/ratings.csv"), grundy.load("kb").advisor):
        with pytest.raises(grundy.InputError, match="also an input"):
            fitted.save(folder / "kb" / "ratings.csv")


@pytest.mark.parametrize(
    "call",
    [
        "batch kb people.csv -o kb/out.csv",
        "fit kb/ratings.csv --method popular -o out.model",
        "consult kb --set age=3 --save out.json",
    ],
)
def test_personal_data_is_for_its_owner_only(run, folder, call):
    *_, output = words = call.split()
    assert run(*words).exit_code == 0 and (folder / output).stat().st_mode & 0o777 == 0o600
    assert run(*words, "--force").exit_code == 0


@pytest.mark.parametrize("force", [False, True])
def test_a_run_that_loses_the_race_for_a_name_says_so(run, folder, monkeypatch, force):
    write_text = merge.write_text

    def overtaken(*given):
        (folder / "out.yaml").write_text("the winner's")
        write_text(*given)

    monkeypatch.setattr(merge, "write_text", overtaken)
    result = run("merge", "kb", "travel", "-o", "out.yaml", *["--force"] * force)
    assert (result.exit_code, (folder / "out.yaml").read_text() == "the winner's") == (
        int(not force),
        not force,
    )


def test_resuming_keeps_the_year_of_birth_and_comments(run, write):
    text = "# Ann\nbirth_year: 1990  # passport\nhobbies:\n  - hiking  # lately\nCompany: solo # so far\n"
    path = write("ann.yaml", text)
    assert (
        run(
            "consult",
            "travel",
            "--profile",
            path,
            "--save",
            path,
            "--set",
            "company=friends",
            "--set",
            "job=cook",
        ).exit_code
        == 0
    )
    assert path.read_text() == text.replace("solo", "friends") + "job: cook\n"


def test_comments_within_changed_answers_stay(travel, write):
    path = write(
        "ann.yaml", "hobbies:  # asked twice\n  - hiking  # lately\nhistory:\n  alps-ski: 5  # in 2020\n"
    )
    profile = {"hobbies": ["hiking", "opera"], "history": {"alps-ski": 5.0, "kilimanjaro": None}, "job": None}
    ProfileSaver(path, travel.reader, {}, resumed=True).save(profile)
    assert yaml.safe_load(path.read_text()) == profile
    assert all(words in path.read_text() for words in ("# asked twice", "# lately", "5  # in 2020"))


def test_a_corrected_age_replaces_the_year_of_birth(travel, write):
    path, year = write("ann.yaml", "birth_year: 1990\n"), date.today().year
    saver = ProfileSaver(path, travel.reader, {"birth_year": "1990"}, resumed=True)
    saver.save({"age": year - 1990})
    assert yaml.safe_load(path.read_text()) == {"birth_year": 1990}
    saver.save({"age": 12})
    assert yaml.safe_load(path.read_text()) == {"birth_year": None, "age": 12}


def test_text_survives_an_old_code_page():
    command = [sys.executable, "-c", "from grundy.commands.main import main; main()", "graph", "travel"]
    shown = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"}).decode("cp1252")
    assert "-- retiree" in shown and "?" not in shown


def test_the_knowledge_is_read_once_though_the_output_is_checked_against_it(run, tmp_path, monkeypatch):
    (people := tmp_path / "people.csv").write_text("age\n30\n")
    (out := tmp_path / "out.parquet").touch()
    read, load = [], loading.load_knowledge
    monkeypatch.setattr(loading, "load_knowledge", lambda source: read.append(source) or load(source))
    assert run("batch", "travel", people, "-o", out, "--force").exit_code == 0
    assert len(read) == 1 and pl.read_parquet_schema(out)["stereotypes"] == pl.List(pl.String)
