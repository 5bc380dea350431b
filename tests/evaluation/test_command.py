import json

import pytest

import grundy
from grundy.evaluation.plots import draw


def test_the_table_and_the_json_agree(run, file):
    asked = "evaluate", file, "-m", "ib", "-m", "item-mean", "--folds", 3
    ib, mean = json.loads(run(*asked, "--json").stdout)["results"]
    assert ib["rmse"] is None and len(mean["rmse"]["runs"]) == 3
    shown = run(*asked).stdout
    assert f"{ib['ndcg']['mean']:.3f} ±{ib['ndcg']['spread']:.3f}" in shown and "a like is 4 or more" in shown


def test_the_like_of_the_command_binds_truth_and_methods(run, file, ratings):
    found = json.loads(run("evaluate", file, "-m", "ib", "--like", 5, "-s", "k=3", "--json").stdout)
    assert found["results"] == grundy.evaluate(ratings, "ib", like=5, options={"k": 3}).to_dict()["results"]
    assert "a like is 5 or more" in found["notes"][0]


def test_a_plot_is_drawn_and_never_overwritten_unasked(run, file):
    plot = file.with_name("plot.svg")
    asked = "evaluate", file, "--sizes", "2", "--seeds", 1, "-m", "household", "--plot", plot
    assert run(*asked).exit_code == 0 and "rec0" in plot.read_text()
    assert run(*asked).exit_code == 1 and run(*asked, "--force").exit_code == 0


def test_a_plot_shows_the_figures_of_the_report(ratings):
    report = grundy.evaluate(ratings, ["popular", "ib"], "accounts", sizes=[1, 2], runs=2)
    panels = {panel.get_title("left").split(" (")[0]: panel for panel in draw(report).axes}
    line, dot = panels["rec0"].containers[1][0], panels["HR@5"].containers[0][0]
    assert list(line.get_ydata()) == [report.figure("ib", "rec0", size).mean for size in (1, 2)]
    assert list(dot.get_xdata()) == [report.figure("popular", "hit_rate", 1).mean]


@pytest.mark.parametrize(
    ("asked", "code", "words"),
    [
        (["--sizes", "2", "--split", "time"], 2, "--split is not an option of --protocol accounts"),
        (["--sizes", "two"], 2, "whole numbers"),
        (["--sizes", "2", "--members", "members.csv"], 2, "not both"),
        (["--plot", "plot.doc"], 1, "must end in .png, .svg or .pdf"),
        (["--plot", "no/such/plot.png"], 1, "no such folder"),
    ],
)
def test_a_wrong_call_is_named(run, file, asked, code, words):
    result = run("evaluate", file, *asked)
    assert result.exit_code == code and words in result.stderr
