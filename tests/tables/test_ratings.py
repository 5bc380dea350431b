import json

import pandas as pd
import polars as pl
import pytest

from grundy import InputError, fit, load_model, read_ratings
from grundy.errors import InputWarning
from grundy.tables import read_table
from grundy.tables.ratings import load_ratings, ratings_in
from grundy.tables.scale import rating_scale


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


LOG = "user,item,action\nann,a,shown\nann,a,Buy\nann,a,click\nann,b,buy\nann,b,returned\nbob,a,shown\n"
WEIGHTS = {"shown": 0, "click": 0.3, "buy": 1, "returned": -1}


@pytest.mark.parametrize("header", ["action", "what happened"])
def test_a_log_of_events_needs_weights(rows, header):
    log = LOG.replace("action", header)
    with pytest.raises(InputError, match=f'"{header}" has "shown", "Buy".*"feedback"'):
        rows(log)
    assert rows(log, feedback=WEIGHTS) == [("ann", "a", 1), ("ann", "b", -1)]
    with pytest.raises(InputError, match=f'row 8, column "{header}": "gift" has no weight'):
        rows(log + "bob,b,gift\n", feedback=WEIGHTS)


def test_a_rating_in_a_log_outranks_its_event(rows):
    log = "user,item,event,rating\nann,a,buy,1\nann,b,click,\nann,c,click,5\n"
    assert rows(log, feedback=WEIGHTS) == [("ann", "a", -1), ("ann", "b", 0.3), ("ann", "c", 1)]


@pytest.mark.parametrize(
    "cells", [("yes", "no"), ("x", ""), ("1", "0"), ("85", "10"), ("gekauft", "gesehen")]
)
@pytest.mark.parametrize("users", [2, 40])
def test_a_column_that_may_tell_likes_from_dislikes_is_not_passed_over(rows, cells, users):
    log = "user,item,outcome\n" + "".join(f"u{n},i{n % 2},{cells[n % 2]}\n" for n in range(users))
    log += f"u0,i1,{cells[0]}\n"
    with pytest.raises(InputError, match=r'"outcome".*scale: likes'):
        rows(log)
    assert len(rows(log, scale="likes")) == users + 1


def test_columns_that_describe_items_or_users_leave_a_list_of_likes(rows):
    log = "".join(f"u{n // 3},i{n % 4},{'xy'[n % 2]},{'pq'[n // 3 % 2]},{n}\n" for n in range(36))
    assert len(rows("user,item,genre,country,order id\n" + log)) == 36


@pytest.mark.parametrize(
    "log",
    [
        "user,item,type,value\na,x,buy,1\nb,x,refund,1\n",
        "user,item,clicked\na,x,no\n",
        "user,item,code\na,x,ok\nb,x,back\n",
    ],
)
def test_other_logs_that_are_no_lists_of_likes(rows, log):
    with pytest.raises(InputError, match="not every row may be a like"):
        rows(log)


def test_quantities_do_not_hide_the_kind_of_event(rows):
    with pytest.raises(InputError, match='"action" has'):
        rows("user,item,action,quantity\nann,a,buy,1\nann,b,returned,3\n")


def test_a_slip_is_refused_at_its_row_and_a_declared_scale_travels_with_the_frame(tmp_path):
    (path := tmp_path / "r.csv").write_text("user,item,stars\na,x,1\nb,x,\nb,y,5\nc,x,3\nd,y,10\n")
    with pytest.raises(InputError, match=r'row 6, column "stars": "10" lies outside'):
        read_ratings(path)
    assert fit("popular", read_ratings(path, scale=(1, 10))).like == 8
    assert fit("popular", path, scale=(1, 10), like=5, separator=",").like == 5


def test_a_column_named_as_counts_is_counts(tmp_path):
    (path := tmp_path / "r.csv").write_text("user,item,plays\na,x,1\nb,y,5\n")
    assert fit("popular", path).like == 1


def test_repeats_in_other_situations_are_kept_or_reported(tmp_path):
    (path := tmp_path / "r.csv").write_text("user,item,rating,Time\na,x,5,2PM\na,y,,noon\na,x,1,evening\n")
    ratings = load_ratings(path)
    assert ratings.rows.rows() == [("a", "x", 5), ("a", "x", 1)]
    assert (ratings.table.texts("Time").to_list(), list(ratings.table.rows)) == (["2PM", "evening"], [2, 4])
    with pytest.warns(InputWarning, match='1 row left out.*differ in "Time"'):
        assert read_ratings(path).rows() == [("a", "x", 1)]


@pytest.mark.parametrize("numbered", [False, True])
def test_a_joined_log_is_no_survey(numbered):
    log = pl.DataFrame({"weather": ["sun", "rain"], "offer": ["tea", "bar"], "job": ["cook", "vet"]})
    log = log.with_columns(kids=pl.Series([0, 1]), far=pl.Series([1, 1]), Y=pl.Series([1, 0]))
    log = log.with_row_index("id") if numbered else log
    with pytest.raises(InputError, match="joined log"):
        read_ratings(log)
    ratings = ratings_in(read_table(log), item="offer", rating="Y", users=pl.Series(["p", "q"]))
    assert ratings.rows.rows() == [("p", "tea", 1), ("q", "bar", 0)]


def test_a_slip_in_a_survey_does_not_hide_its_column(rows):
    survey = "user,Rock,Pop,Jazz\n" + "".join(f"u{n},{n % 5 + 1},5,{n % 5 + 1}\n" for n in range(20))
    with pytest.raises(InputError, match='row 22, column "Pop": "55"'):
        rows(survey + "x,1,55,2\n")


def test_words_are_ratings_and_a_note_beneath_is_none(rows):
    text = "user,item,rating\nann,a,Like\nann,b,dislike\nExported on 3 May,,\n"
    assert rows(text) == [("ann", "a", 1), ("ann", "b", 0)]


def test_commands_take_the_declarations(run, write):
    log = write("log.txt", "user~item\nwho~what~did\nann~a~saw\nbob~a~saw\nbob~b~got\ncy~c~got\n")
    layout = ["--separator", "~", "--header", 2, "--rename", "who=user,what=item"]
    shown = run("recommend", log, "c", "-m", "popular", *layout, "--feedback", "saw=0,got=1", "--json")
    assert [each["item"] for each in json.loads(shown.stdout)] == ["b"]
    marks = write("marks.csv", "user,item,rating\nann,a,1\nann,b,2\n")
    for scale, like in [(["1", "2"], 2), (["-2", "2"], 1), (["1-2"], 2), (["counts"], 1)]:
        result = run("fit", marks, "--scale", *scale, "-m", "popular", "-o", log.with_name("m"), "--force")
        assert result.exit_code == 0 and load_model(log.with_name("m")).like == like


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("action", ["shown"]),
        ("action", ["angezeigt"]),
        ("type", ["Impression"]),
        *(("clicked", [no]) for no in ("no", "N", "0", "FALSE")),
        ("was_skipped", ["1"]),
        ("clicked", ["yes", "no"]),  # the same for each item, as a description would be
        ("status", ["kept", "returned"]),
        ("quantity,bought", ["2,yes", "1,no"]),
    ],
)
def test_a_log_whose_words_deny_a_like_is_refused(rows, header, cells):
    log = "".join(f"u{n // 4},i{n % 4},{cells[n % len(cells)]}\n" for n in range(60))
    with pytest.raises(InputError, match=header.split(",")[-1]):
        rows(f"user,item,{header}\n{log}")


@pytest.mark.parametrize("column", ["event\nPurchase", "clicked\nyes", "returned\n0", "country\nUK"])
def test_a_log_of_nothing_but_likes_needs_no_declaration(rows, column):
    header, cell = column.split()
    assert rows(f"user,item,{header}\na,x,{cell}\nb,y,{cell}\n") == [("a", "x"), ("b", "y")]


def test_a_declared_scale_passes_to_parts_of_the_frame_but_not_to_new_ratings():
    marks = pl.DataFrame({"user": list("abcde"), "item": list("xyxyx"), "rating": [1, 3, 4, 5, 9]})
    ratings = read_ratings(marks, scale=(1, 10))
    low = ratings.filter(pl.col("rating") < 6)
    for part in (low, ratings[:4], low.sort("item").head(4), low.with_columns(note=pl.lit("ok"))):
        assert fit("popular", part).like == 8
    assert fit("popular", low.with_columns(rating=pl.col("rating").clip(1, 4))).like == 4
    assert fit("popular", read_ratings(marks[:4]).filter(pl.col("rating") < 4)).like == 3


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("like", "x"),
        ("feedback", "buy=1"),
        ("feedback", {"buy": "much"}),
        ("separator", 5),
        ("encoding", 1252),
        ("columns", "user,item"),
        ("rename", ["a"]),
    ],
)
def test_a_keyword_of_the_wrong_type_is_named(rows, key, value):
    with pytest.raises(InputError, match=f'"{key}" is'):
        rows("user,item,rating\na,x,1\nb,x,5\n", **{key: value})
