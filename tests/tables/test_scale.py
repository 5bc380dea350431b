import polars as pl
import pytest

from grundy import InputError, read_ratings
from grundy.errors import InputWarning
from grundy.tables.scale import NO_SCALE, rating_scale

STARS = [1] * 60 + [2] * 9 + [3] * 20 + [4] * 9 + [5] * 30
PLAYS = [count for count in range(1, 40) for _ in range(200 // count)]


def scale_of(values, *declared):
    return rating_scale(pl.DataFrame({"rating": values}, strict=False), *declared)


@pytest.mark.parametrize(
    ("values", "like", "dislike"),
    [
        (STARS, 4, 2),
        ([*STARS, 0], 4, 2),
        ([3, 5], 4, 2),
        ([1] * 300 + [3] * 120 + [5] * 100, 4, 2),
        ([1] * 300 + [2] * 50 + [3] * 20 + [4] * 10 + [5] * 90, 4, 2),
        ([0.5, 3, 5], 4, 1.5),
        ([0, 1, 2], 2, 0),
        ([0, 0, 1], 1, 0),
        ([-1, 0, 1], 1, -1),
        ([1, 7, 10], 8, 3),
        ([1] * 40 + [2] * 30 + [9, 10] * 15, 8, 3),
        ([0, 60, 100], 75, 25),
        ([1, 1], 1, None),
        (PLAYS, 1, None),
        ([0, *PLAYS, 9000], 1, None),
        ([0, 0, 0, 5, 8, 10], 0, None),
    ],
)
def test_one_plausible_scale_is_inferred(values, like, dislike):
    scale = scale_of(values)
    assert (scale.like, scale.dislike) == (like, dislike)


@pytest.mark.parametrize("stray", [6, 10, 45, 55, 555, -1, -99])
@pytest.mark.parametrize("values", [STARS, [1, 4, 5, 3, 4, 2]])
def test_a_stray_rating_does_not_redefine_the_scale(values, stray):
    with pytest.raises(InputError, match=f'"{stray}" lies outside.*scale'):
        scale_of([*values, stray])


@pytest.mark.parametrize(
    "values",
    [
        [1] * 200 + [2] * 20 + [3] * 5 + [4],
        [1] * 50 + [2] * 30 + [3, 6, 7, 8, 9, 10],
        [1, 2, 2],
        [1, 300, 900],
        [1 + n**3 // 10_000 for n in range(100)],
    ],
)
def test_what_may_be_counts_or_low_marks_must_be_declared(values):
    with pytest.raises(InputError, match="scale: counts"):
        scale_of(values)
    assert scale_of(values, "counts").opinions(values).all()


def test_a_declared_scale_and_threshold_hold():
    assert scale_of([1, 2, 5], [1, 10]).opinions([1, 5, 8]).tolist() == [-1, 0, 1]
    assert scale_of(STARS, None, 2).opinions([1, 2]).tolist() == [-1, 1]
    assert scale_of(PLAYS, "counts", 5).opinions([4, 5]).tolist() == [0, 1]
    for declared, words in [
        (([1, 4],), '"5" is off the scale'),
        (([5, 1],), "lowest"),
        ((None, 6), "nothing"),
    ]:
        with pytest.raises(InputError, match=words):
            scale_of(STARS, *declared)


@pytest.mark.parametrize(
    "scale", [scale_of(STARS), scale_of(PLAYS), scale_of([1]), scale_of([0, 0, 8, 9]), NO_SCALE]
)
def test_words_serve_in_a_history_on_any_scale(scale):
    assert scale.opinions([scale.rating(word) for word in ("Like", " dislike", True)]).tolist() == [1, -1, 1]


def test_a_history_rating_must_be_on_a_known_scale():
    assert [scale_of(STARS).rating(given) for given in (1, "4,5")] == [1, 4.5]
    for given in (20, 0, -1, "great", float("nan"), [4]):
        with pytest.raises(InputError, match=r'of "saw" is off the scale \(1 to 5\)'):
            scale_of(STARS).rating(given, "saw")
    with pytest.raises(InputError, match="no scale"):
        rating_scale(None).rating(1)
    assert rating_scale(None, [1, 5]).rating(1) == 1


@pytest.mark.parametrize(
    ("marks", "code"),
    [
        (STARS, -1),
        ([1, 5, 7, 8, 10], -1),
        ([0, 1, 2], -99),
        (STARS, 9),
        ([-10, 2.5, 10], 99),
        ([1, 3, 4, 5], 0),
    ],
)
def test_a_code_for_not_rated_is_no_rating(marks, code):
    values, ends = [*marks, *[code] * 60], [min(marks), max(marks)]
    frame = pl.DataFrame({"user": range(len(values)), "item": "a", "rating": map(float, values)})
    with pytest.raises(InputError, match=rf'row {len(marks) + 1}.*"not rated".*\[{ends[0]}, {ends[1]}\]'):
        read_ratings(frame)
    with pytest.warns(InputWarning, match=f"60 ratings of {code} left out"):
        assert read_ratings(frame, scale=ends)["rating"].to_list() == marks
    assert len(read_ratings(frame, scale=[min(values), max(values)])) == len(values)


@pytest.mark.parametrize("values", [[-1, 1, 2], [-5, 0, 5], [-2, -1, 0, 3], [0, 1, 2, 3, 4, 5], [1, 4, 7, 9]])
def test_an_end_of_a_scale_is_no_such_code(values):
    assert scale_of(values * 20).low == values[0]
