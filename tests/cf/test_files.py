"""Saved models: those of earlier releases still open, and no forged one does harm."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

import grundy
from grundy.cf.methods import METHODS, restore
from grundy.numeric.archive import packed

V1 = Path(__file__).parent.parent / "fixtures" / "v1" / "models"
RECORDED = json.loads((V1 / "results.json").read_text(encoding="utf-8"))


@pytest.fixture(scope="module", params=RECORDED["methods"])
def saved(request):
    return grundy.load_model(V1 / f"{request.param}.model")


def test_every_method_has_a_saved_model():
    assert RECORDED["methods"].keys() == METHODS.keys() - {"low-rank"}  # which came later


def test_a_model_of_format_1_gives_its_recorded_results(saved):
    recorded, found = RECORDED["methods"][saved.name], saved.recommend(RECORDED["history"], 3)
    assert [each.item for each in found] == recorded["items"]
    assert [each.score for each in found] == pytest.approx(recorded["scores"], rel=1e-3)
    assert [each.because[0].name for each in found] == recorded["reasons"]
    predicted = saved.predict(RECORDED["user"], recorded["items"])
    np.testing.assert_allclose(predicted, np.array(recorded["predictions"], float), rtol=1e-3, atol=1e-5)


@pytest.mark.parametrize("value", [np.nan, np.inf, 3e38, -3e38])
def test_numbers_that_no_fit_gives_are_refused(saved, value):
    state = saved.to_arrays()
    for name in (name for name, array in state.items() if array.dtype.kind == "f"):
        with pytest.raises(grundy.InputError, match="damaged"):
            restore(state | {name: np.full_like(state[name], value)})


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("value", [0, 1e-45, 1e-19, -1, 9e6, -9e12])
def test_other_forged_numbers_are_refused_or_harmless(saved, value):
    state = saved.to_arrays()
    for name in (name for name, array in state.items() if array.dtype.kind == "f"):
        try:
            model = restore(state | {name: np.full_like(state[name], value)})
        except grundy.InputError as error:
            assert "damaged" in str(error)
            continue
        for _, score, _, because in model.recommend_to(RECORDED["user"]):
            assert np.isfinite([score, *(reason.weight for reason in because)]).all(), name


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"format": 2}, 'has format "2", but this Grundy reads 1'),
        ({"method": "os.system"}, "there is no method"),
        ({"options": {"k": -1}}, "the option k of ib cannot be"),
        ({"options": []}, "damaged"),
        ({"like": 10**400}, "damaged"),
        ({"like": "4"}, "damaged"),
    ],
)
def test_a_forged_header_is_refused(change, words, tmp_path):
    state, path = grundy.load_model(V1 / "ib.model").to_arrays(), tmp_path / "model.npz"
    np.savez(path, **state | {"header": packed(json.loads(state["header"].tobytes()) | change)})
    with pytest.raises(grundy.InputError, match=words):
        grundy.load_model(path)


def declaring(shape, kind="<f4"):
    np.lib.format.write_array_header_1_0(
        file := io.BytesIO(), {"descr": kind, "fortran_order": False, "shape": shape}
    )
    return file.getvalue()


@pytest.mark.parametrize(
    ("member", "packing"),
    [
        (declaring((10**9,)), zipfile.ZIP_STORED),
        (declaring((10**15,)), zipfile.ZIP_STORED),
        (declaring((10**30, 10**30)), zipfile.ZIP_STORED),
        (declaring((-1,)), zipfile.ZIP_STORED),
        (declaring((10**15,), "|V0"), zipfile.ZIP_STORED),
        (declaring((1,), "|O") + b"cos\nsystem\n.", zipfile.ZIP_STORED),
        (declaring((10**6,)) + bytes(4 * 10**6), zipfile.ZIP_DEFLATED),
    ],
    ids=["large", "huge", "endless", "negative", "hollow", "pickle", "compressed"],
)
def test_an_array_that_is_not_what_it_declares_is_refused(member, packing, tmp_path):
    with zipfile.ZipFile(path := tmp_path / "model", "w", packing) as archive:
        archive.writestr("header.npy", member)
    with pytest.raises(grundy.InputError, match="damaged"):
        grundy.load_model(path)


def test_a_file_that_is_cut_short_or_altered_is_refused_or_unchanged_in_effect(tmp_path):
    whole, path = (V1 / "popular.model").read_bytes(), tmp_path / "model"
    expected = grundy.load_model(V1 / "popular.model").recommend([])
    for place in range(0, len(whole), 7):
        path.write_bytes(whole[:place])
        with pytest.raises(grundy.InputError, match="model: this is not a saved model, or it is damaged"):
            grundy.load_model(path)
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0xFF]) + whole[place + 1 :])
        try:
            assert grundy.load_model(path).recommend([]) == expected  # a date in the archive, say
        except grundy.InputError as error:
            assert "damaged" in str(error)


@pytest.mark.parametrize(
    ("method", "options"),
    [("plsa", {"form": "ratings"}), ("item-knn", {"default_rating": 3.3, "iuf": True, "amplification": 10})],
)
def test_a_model_of_ratings_that_are_all_the_same_opens_again(ratings, method, options):
    model = grundy.fit(method, ratings.head(40).with_columns(rating=4), **options)
    assert restore(model.to_arrays()).recommend_to("u00") == model.recommend_to("u00")
