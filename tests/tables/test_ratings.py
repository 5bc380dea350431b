import pandas as pd
import polars as pl
import pytest

from grundy import InputError, read_ratings
from grundy.tables.ratings import rating_scale


@pytest.fixture
def rows(tmp_path):
    def read(text, **options):
        (tmp_path / "r.csv").write_text(text)
        return read_ratings(tmp_path / "r.csv", **options).rows()

    return read


@pytest.mark.parametrize(
    "text",
    [
        "1::007::4.5\n2::8::3\n",
        "1 007 4.5\n2  8 3\n",
        "1;007;4,5\n2;8;3\n",
        "User-ID;ISBN;Book-Rating\n1;007;4,5\n2;8;3\n3;8;NULL\n",
        "My ratings\nid,stars,movie,movieId,userId\n1,4.5,Up,007,1.0\n2,3,It,8,2\n",
    ],
)
def test_usual_layouts(rows, text):
    assert rows(text) == [("1", "007", 4.5), ("2", "8", 3)]


def test_columns_can_be_named_or_renamed(rows):
    assert rows("a,4,ann\n", columns=["item", "rating", "user"]) == [("ann", "a", 4)]
    assert rows("wer,was\nann,a\n", rename={"wer": "user", "was": "item"}) == [("ann", "a")]
    assert read_ratings(pd.DataFrame([[1, 2, 3]])).rows() == [("1", "2", 3)]


def test_a_third_column_of_timestamps_is_no_rating():
    assert read_ratings(pd.DataFrame([[1, 2, 881250949]])).columns == ["user", "item", "time"]


def test_yes_and_no_are_ratings(rows):
    assert rows("user,item,liked\n1,a,yes\n1,b,no\n") == [("1", "a", 1), ("1", "b", 0)]


def test_the_latest_duplicate_wins(rows):
    assert rows("user,item,plays\n1,a,5\n2,a,1\n1,a,2\n") == [("2", "a", 1), ("1", "a", 2)]
    assert rows("user,item,rating,time\n1,a,5,9\n1,a,4,9\n1,a,2,3\n1,a,1,\n") == [("1", "a", 4, 9)]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Kunde,Ware,Note\n1,1,5\n2,2,3\n", 'no column "user"'),
        ("user,Ware,Note\n1,1,5\n1,2,3\n", 'no column "item"'),
        ("user,item,Note\n1,1,5\n1,2,3\n", '"Note" may hold ratings'),
        ("user,item,rating\n1,1,5\n1,2,good\n", 'row 3, column "rating": "good" is not a number'),
        ("user,Rock,Pop\na,1,5\nb,2,3\nc,x,3\n", 'row 4, column "Rock"'),
        ("user\titem\tplays\n1\t1\t13.883\n", "fraction or thousands"),
        ("1,2,3,4,5\n1,2,3,4,5\n", "no header"),
    ],
)
def test_what_is_unclear_is_refused(rows, text, words):
    with pytest.raises(InputError, match=words):
        rows(text)


def test_a_survey_has_a_column_for_each_item(rows):
    text = "Rock,Film,Pop,Age,Gender\n5,1,,20,f\n,2,3,31,m\n"
    assert rows(text) == [("1", "Rock", 5), ("1", "Film", 1), ("2", "Film", 2), ("2", "Pop", 3)]
    assert rows(",101,102\nann,5,\nbob,,3\ncy,1,1\n")[:2] == [("ann", "101", 5), ("bob", "102", 3)]
    assert rows("who,1,2,3\n7,5,4,\n8,,3,1\n", rename={"who": "user"})[0] == ("7", "1", 5)


def test_its_own_output_passes_through_unless_it_was_changed():
    ratings = read_ratings(pl.DataFrame({"user": [1, 2], "item": [3, 3], "rating": [4, 5], "time": [0, 9]}))
    assert read_ratings(ratings) is ratings
    assert read_ratings(ratings.clone()).equals(ratings)
    ratings[0, "user"] = "2"
    assert read_ratings(ratings).rows() == [("2", "3", 5, 9)]


@pytest.mark.parametrize(
    ("name", "count", "items", "like"),
    [
        ("book-crossing/BX-Book-Ratings.csv", 99_978, 63_773, 0),
        ("lastfm/user_artists.dat", 92_834, 17_632, 1),
        ("ml-100k/u.data", 100_000, 1682, 4),
        ("ml-1m/ratings.dat", 1_000_209, 3706, 4),
        ("restaurants/rating_final.csv", 1161, 130, 2),
        ("young-people/responses.csv", 135_832, 135, 4),
    ],
)
def test_public_ratings_load_as_they_are(public, name, count, items, like):
    ratings = read_ratings(public(name))
    assert (len(ratings), ratings["item"].n_unique(), rating_scale(ratings).like) == (count, items, like)
