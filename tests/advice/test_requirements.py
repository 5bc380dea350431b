"""`require`, item by item, and `today` on every path."""

import datetime
import json
import random
from itertools import product

import polars as pl
import pytest

import grundy
from grundy.advice.requirements import Compliance
from grundy.frames.dates import fixed_today
from grundy.rules import Rules

MET, FAILED, UNREADABLE, UNANSWERED = (
    Compliance[name] for name in ("MET", "FAILED", "UNREADABLE", "UNANSWERED")
)
ATTRIBUTES = {
    "budget": {"type": "number"},
    "allergies": {"type": "set"},
    "town": {"type": "text"},
    "leaving": {"type": "date"},
}


def load(folder, require, cells, **more):
    document = {"attributes": ATTRIBUTES, "facets": {"f": {"values": ["v"]}}, "require": [require]} | more
    (path := folder / "kb.yaml").write_text(
        json.dumps(document | {"stereotypes": more.get("stereotypes", {})})
    )
    items = pl.DataFrame(
        {"id": [f"i{at}" for at in range(len(cells))], "f": "v", "x": cells, "y": cells[::-1]}
    )
    return grundy.load(path, items=items)


def outcomes(kb, profile):
    case = kb.knowledge.case(kb.profile(profile).attributes)
    return kb.requirements.outcomes(case, kb.knowledge.requirements[0].condition).tolist()


NUTS = {"allergies": ["nuts"]}
OPT_OUT = "not known(item.x) or "


@pytest.mark.parametrize(
    ("require", "profile", "expected"),
    [
        (
            "item.x <= budget",
            {"budget": 10},
            {"5": MET, "50": FAILED, "": UNREADABLE, "sold out": UNREADABLE},
        ),
        ("item.x <= budget", {}, {"5": UNANSWERED, "": UNANSWERED}),
        ("item.x <= budget", {"budget": 10}, {"5|6": MET, "20|50": FAILED, "5|50": UNREADABLE}),
        ("not item.x > 10", {}, {"5|6": MET, "20|50": FAILED, "5|50": UNREADABLE}),
        ("item.x == 40", {}, {"38|40": MET, "38|42": FAILED}),
        ("item.x != 40", {}, {"38|40": FAILED, "38|42": MET}),
        ("item.x not in [40, 41]", {}, {"38|40": FAILED, "38|42": MET, "41.0": FAILED, "?": UNREADABLE}),
        (OPT_OUT + "item.x <= budget", {"budget": 10}, {"50": FAILED, "": MET, "sold out": MET}),
        ("known(item.x)", {}, {"a": MET, "none": MET, "": FAILED, "a|?": FAILED}),
        ("budget > 99 or item.x < 10", {"budget": 100}, {"": MET}),
        ("budget > 99 or item.x < 10", {"budget": 1}, {"": UNREADABLE}),
        ("budget > 99 or item.x < 10", {}, {"": UNANSWERED, "50": UNANSWERED, "5": MET}),
        (
            "item.x not in allergies",
            NUTS,
            {"milk, Nuts": FAILED, "egg;nuts": FAILED, "milk": MET, "none": MET},
        ),
        ("item.x not overlaps allergies", NUTS, {"nuts|?": FAILED, "milk|?": UNREADABLE, "": UNREADABLE}),
        ("item.x not overlaps allergies", {"allergies": "none"}, {"nuts": MET, "": MET}),
        ("item.x not overlaps allergies", {}, {"nuts": UNANSWERED, "none": MET}),
        (OPT_OUT + "item.x not overlaps allergies", NUTS, {"nuts|?": FAILED, "milk|?": MET, "": MET}),
        ('item.x != "nuts"', {}, {"milk|nuts": FAILED, "milk": MET}),
        ("item.x within allergies", NUTS, {"nuts": MET, "-": MET, "nuts|egg": FAILED, "nuts|?": UNREADABLE}),
        ("item.x == town", {"town": "Paris, Texas"}, {"paris,  texas": MET, "Paris, France": FAILED}),
        ('item.x not contains "e, s"', {}, {"Free, SAMPLE": FAILED, "Tin": MET, "": UNREADABLE}),
        ("item.x contains town", {"town": "york"}, {"New York": MET, "Leeds": FAILED}),
        ("item.x overlaps item.y", {}, {"a|b": MET, "none": FAILED, "b": MET}),
        ("item.x >= today", {}, {"28/02/2030": MET, "27/02/2030": FAILED, "soon": UNREADABLE}),
        (
            "leaving < item.x <= today + 2",
            {"leaving": "2030-03-01"},
            {"2030-03-02": MET, "2030-03-01": FAILED},
        ),
        ('item.x < "2030-01-01"', {}, {"2029-12-31": MET, "2030-01-01": FAILED}),
        ("item.x in [2030-01-01]", {}, {"1 Jan 2030": MET, "2 Jan 2030": FAILED}),
        ("today < 2030-01-01", {}, {"a": FAILED}),
    ],
)
def test_each_item_is_judged_by_its_own_cell(tmp_path, require, profile, expected):
    kb = load(tmp_path, require, list(expected))
    with fixed_today("2030-02-28"):
        assert dict(zip(expected, outcomes(kb, profile), strict=True)) == expected
        offered = {each.item for each in kb.advisor.recommend(profile, n=99)}
    assert offered == {f"i{at}" for at, each in enumerate(expected.values()) if each in (MET, UNANSWERED)}


def test_a_facets_alias_in_a_requirement_means_its_value(tmp_path):
    facets = {"x": {"values": ["nuts", "milk"], "aliases": {"nuts": ["almonds"]}}}
    kb = load(tmp_path, "item.x not in allergies", ["nuts", "almonds", "milk"], facets=facets)
    assert outcomes(kb, {"allergies": "almonds"}) == [FAILED, FAILED, MET]


def test_a_cell_in_doubt_is_kept_only_if_every_reading_of_it_would_be(tmp_path):
    tests = {
        "item.x overlaps allergies": lambda cell, mine: bool(cell & mine),
        "item.x within allergies": lambda cell, mine: cell <= mine,
        "allergies within item.x": lambda cell, mine: mine <= cell,
        'item.x == "a"': lambda cell, mine: "a" in cell,
        '"b" not in item.x': lambda cell, mine: "b" not in cell,
    }
    sets = [
        {letter for letter, on in zip("abz", ons, strict=True) if on} for ons in product((0, 1), repeat=3)
    ]
    cells = ["|".join([*sorted(each), *doubt]) or "none" for each in sets for doubt in ("", "?")]
    rng = random.Random(0)
    for _ in range(12):
        one, other = rng.sample(list(tests), 2)
        shape = rng.choice(["{} and {}", "{} or not {}", "not ({} and {})", "not ({} or {})"])
        kb = load(tmp_path, shape.format(one, other), cells)
        for mine in (each for each in sets if "z" not in each):
            for cell, found in zip(cells, outcomes(kb, {"allergies": sorted(mine)}), strict=True):
                sure = set(cell.split("|")) - {"?", "none"}
                readings = [each for each in sets if each == sure or ("?" in cell and each > sure)]
                truths = {
                    eval(shape.format(tests[one](each, mine), tests[other](each, mine))) for each in readings
                }
                assert truths == {found == MET} or (found == UNREADABLE and "?" in cell), (
                    shape,
                    one,
                    other,
                    cell,
                )


def test_one_loaded_knowledge_base_follows_the_date(tmp_path, monkeypatch):
    late = {"late": {"triggers": [{"when": "leaving < today"}], "ratings": {"f": {"v": 1}}}}
    kb = load(tmp_path, "item.x >= today", ["2030-01-01", "2030-01-02"], stereotypes=late)
    profile = {"leaving": datetime.date(2030, 1, 1)}
    for date, active, offered in [("2030-01-01", [], {"i0", "i1"}), ("2030-01-02", ["late"], {"i1"})] * 2:
        monkeypatch.setenv("GRUNDY_TODAY", date)
        for each in (profile, {"leaving": "2030-01-01"}):
            models = [kb.infer(each), kb.session(each).model, kb.session(each, rules=Rules).model]
            assert [list(model.stereotypes) for model in models] == [active] * 3
            assert kb.infer_many([each], details=True)["stereotypes"].to_list() == [active]
            assert {each.item for each in kb.advisor.recommend(each)} == offered
            assert set(kb.advisor.recommend_many([each])["item"]) == offered
