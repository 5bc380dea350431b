import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import grundy
from grundy.numeric.archive import packed, read_arrays, write_arrays

PROFILES = [
    {"age": 20},
    {"user": "u3"},
    {"age": 70, "history": {"folk1": 5, "jazz2": None}},
    {"history": ["folk1", "folk2", "jazz1"], "shared": True},
]


@pytest.fixture(scope="module")
def saved(advisor, tmp_path_factory):
    advisor.save(path := tmp_path_factory.mktemp("saved") / "shop.fitted")
    return path


def test_saved_parts_give_the_same_advice_without_fitting(advisor, shop, saved, monkeypatch):
    expected = [(advisor.recommend(each), advisor.next_item(each)) for each in PROFILES]
    fitters = ["sources.cf.LatentFactors.fit", "sources.cf.cooccurrence", "sources.cf.AnswerModel.fit"]
    for fitter in (*fitters, "ensemble.deal_folds", "raters.PopulationRun", "data.Data.ratings"):
        monkeypatch.setattr(f"grundy.advice.{fitter}", None)
    loaded = grundy.Advisor(grundy.load(shop / "shop.yaml"), fitted=saved)
    assert [(loaded.recommend(each), loaded.next_item(each)) for each in PROFILES] == expected


def test_after_a_change_of_triggers_it_is_fitted_again(shop, saved):
    (path := shop / "changed.yaml").write_text(
        (shop / "shop.yaml").read_text().replace("age < 30", "age < 50")
    )
    stale, fresh = grundy.load(path, fitted=saved), grundy.load(path)
    assert stale.advisor.recommend({"age": 40}) == fresh.advisor.recommend({"age": 40})
    assert "the triggers have changed" in stale.advice.notes[0]


def test_damage_to_any_part_is_refused(shop, saved, tmp_path):
    arrays, kb, path = read_arrays(saved), grundy.load(shop / "shop.yaml"), tmp_path / "forged"
    header = json.loads(arrays["header"].tobytes())
    forgeries = [{name: part[:-1]} for name, part in arrays.items() if part.size]
    forgeries += [{name: arrays[name] + 100} for name in ("known.columns", "sources.cf.links.columns")]
    forgeries += [{"sources.peers.effects": arrays["sources.peers.effects"] * np.nan}]
    forgeries += [{"sources.cf.factors.variances": -1 - arrays["sources.cf.factors.variances"]}]
    forgeries += [{"fits": packed([[0, False, [1.0], 0, 1, 0, {}]])}, {"features": packed({"groups": 3})}]
    forgeries += [{"header": packed(header | change)} for change in ({"format": 3}, {"like": "x"})]
    for forgery in forgeries:
        write_arrays(path, arrays | forgery)
        with pytest.raises(grundy.InputError, match="forged: "):
            grundy.Advisor(kb, fitted=path)


def test_the_two_kinds_of_file_are_told_apart(shop, saved, tmp_path):
    with pytest.raises(grundy.InputError, match="--fitted"):
        grundy.load_model(saved)
    grundy.fit("popular", shop / "ratings.csv").save(tmp_path / "popular")
    with pytest.raises(grundy.InputError, match="not fitted for a knowledge base"):
        grundy.load(shop / "shop.yaml", fitted=tmp_path / "popular").advisor.recommend({})
    with pytest.raises(grundy.InputError, match="not both"):
        grundy.Advisor(grundy.load(shop / "shop.yaml"), fitted=saved, ratings=shop / "ratings.csv")


def test_version_1_keeps_its_peers_without_the_users_table(tmp_path):
    v1 = Path(__file__).parent.parent / "fixtures" / "v1"
    folder = shutil.copytree(v1 / "shop", tmp_path / "shop")
    lines = (folder / "shop.yaml").read_text().splitlines(keepends=True)
    (folder / "shop.yaml").write_text(
        "".join(line for line in lines if not line.startswith(("  users:", "  events:")))
    )
    librarian = {"age": 40, "job": "librarian"}
    first = grundy.load(folder, fitted=v1 / "shop.fitted").advisor
    first.save(tmp_path / "again")
    for advisor in (first, grundy.load(folder, fitted=tmp_path / "again").advisor):
        best = advisor.recommend(librarian)[0]
        assert best.item.startswith("jazz") and ("peers", "reader") in [each[:2] for each in best.because]
    assert grundy.load(folder).advisor.why(librarian).data["sources"]["peers"]["weight"] == 0
