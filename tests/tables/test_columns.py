from datetime import UTC, date, datetime

import polars as pl
import pytest

from grundy import InputError
from grundy.tables import read_table
from grundy.tables.joins import join


def read(kind, cells, *options):
    typed = getattr(read_table(pl.DataFrame({"x": cells}), name="t"), kind)("x", *options)
    return typed if kind == "mappings" else typed.to_list()


def at(*moment):
    return datetime(*moment, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    ("kind", "cells", "expected"),
    [
        ("ids", ["007", " 7.0 ", "7.5", "NA", '="007"', "e\u0301"], ["007", "7", "7.5", "NA", "007", "é"]),
        ("ids", [7.0, 7.5, 1e15], ["7", "7.5", "1000000000000000"]),
        ("ids", [7], ["7"]),
        ("texts", [" a\xa0b ", "?", "Null", " ", None], ["a b", None, None, None, None]),
        ("texts", [1.0, float("nan")], ["1", None]),
        ("texts", [["a"], [], None], ["a", None, None]),
        ("numbers", [" 1.5", "?", "NaN", "1e3", "1.234"], [1.5, None, None, 1000, 1.234]),
        ("numbers", ["1,5", "1.234", "−2", "1 234,5"], [1.5, 1234, -2, 1234.5]),
        ("numbers", ["1,234.5", "1,234"], [1234.5, 1234]),
        ("numbers", ["1,5", "2.5"], [1.5, 2.5]),
        ("numbers", pl.Series([0.1, float("nan")], dtype=pl.Float32), [0.1, None]),
        ("booleans", ["Yes", " f", "?", "1.0"], [True, False, None, True]),
        ("booleans", [0, 1], [False, True]),
        ("times", ["881250949", "881250949000", ""], [881250949, 881250949, None]),
        (
            "times",
            ["2020-01-02T03:04:05+01:00", "2 Jan 2020 3:04 PM"],
            [at(2020, 1, 2, 2, 4, 5), at(2020, 1, 2, 15, 4)],
        ),
        ("times", ["01/02/2020", "13/02/2020"], [at(2020, 2, 1), at(2020, 2, 13)]),
        ("times", ["01/02/2020", "02/13/2020 12:30 am"], [at(2020, 1, 2), at(2020, 2, 13, 0, 30)]),
        ("times", ["01.02.2020", "2020/02/01"], [at(2020, 2, 1)] * 2),
        ("times", [20200102], [at(2020, 1, 2)]),
        ("times", [43845.5], [at(2020, 1, 15, 12)]),
        ("times", [date(2020, 1, 2)], [at(2020, 1, 2)]),
        ("times", ["20240305100000123", "20240305"], [at(2024, 3, 5, 10), at(2024, 3, 5)]),
        ("dates", ["01-Jan-1995", "?", "32581"], [date(1995, 1, 1), None, date(1989, 3, 14)]),
        ("dates", [date(2020, 1, 2)], [date(2020, 1, 2)]),
        ("sets", ["a|b", "a; b,", " ", "[]", "a|?"], [["a", "b"], ["a", "b"], None, [], ["a"]]),
        (
            "sets",
            ['["a, b", "\\u00e9"]', "['a', \"it's\"]", "[a, b]"],
            [["a, b", "é"], ["a", "it's"], ["a", "b"]],
        ),
        ("sets", ["a|b", None] * 8, [["a", "b"], None] * 8),
        ("sets", [[" a", None, "?"], None, []], [["a"], None, []]),
        ("sets", [[1, 2]], [["1", "2"]]),
        ("mappings", [{"a": 1}, {"b": 2}], [{"a": 1}, {"b": 2}]),
        ("mappings", ['{"a": null}', "a|b", ""], [{"a": None}, "a|b", None]),
    ],
)
def test_cells_are_typed(kind, cells, expected):
    assert read(kind, cells) == expected


@pytest.mark.parametrize("kind", ["texts", "numbers", "booleans", "times", "dates", "sets"])
@pytest.mark.parametrize("dtype", [pl.String, pl.Null, pl.Float64, pl.List(pl.String), pl.Categorical])
@pytest.mark.parametrize("rows", [0, 5])
def test_an_empty_column_is_unknown(kind, dtype, rows):
    assert read(kind, pl.Series([None] * rows, dtype=dtype)) == [None] * rows


def test_declared_values_stay():
    assert read("texts", ["NA", "none", ""], ["na"]) == ["NA", None, None]
    cells = ["hiphop, rap|Rock", "Rock, Hiphop, Rap", "none", "Hiphop, Rapture"]
    expected = [["hiphop, rap", "Rock"], ["Rock", "Hiphop, Rap"], ["none"], ["Hiphop", "Rapture"]]
    assert read("sets", cells, ["Hiphop, Rap", "none"]) == expected


@pytest.mark.parametrize(
    ("kind", "cells", "words"),
    [
        ("ids", ["a", " "], "the id is blank"),
        ("ids", ["a", "NULL"], "marks an unknown"),
        ("ids", [1.0, 2.0**60], "too long a number"),
        ("texts", [["a"], ["a", "b"]], "several values"),
        ("texts", [None, {"a": 1}], "not a single value"),
        ("numbers", ["1", "tall"], '"tall" is not a number'),
        ("numbers", ["1", "1,2,3"], "not a number"),
        ("numbers", ["1", "1,234"], "fraction or thousands"),
        ("numbers", [1.0, float("inf")], "not a finite number"),
        ("booleans", ["no", "maybe"], "neither yes nor no"),
        ("times", ["01/01/2020", "01/02/2020"], "day or the month first"),
        ("times", ["2020-01-01", "2020-02-30"], "not a date"),
        ("times", ["2020-01-01", "Monday"], "not a date"),
        ("times", ["20240305100000", "0"], "not a date"),
        ("dates", ["1989-01-01", "89"], "not a date"),
        ("dates", ["1989-01-01", "1/2/65"], "which century"),
        ("sets", [None, [["a"]]], "plain values"),
        ("mappings", ["{}", "{oops"], "not JSON"),
    ],
)
def test_a_bad_cell_is_placed(kind, cells, words):
    with pytest.raises(InputError, match=f't, row 2, column "x": .*{words}') as caught:
        read(kind, cells)
    assert caught.value.field == "x"


def test_other_columns_settle_the_decimal_mark(tmp_path):
    (path := tmp_path / "t.csv").write_text("id;pay;height\n1;1.234;1,8\n")
    assert read_table(path).numbers("pay").to_list() == [1234]
    path.write_text("id;pay\n1;1.234\n")
    with pytest.raises(InputError, match="fraction or thousands"):
        read_table(path).numbers("pay")


def test_columns_are_found_regardless_of_case_and_spacing():
    table = read_table(pl.DataFrame(schema=["id", "User ID", "Birth_Year", "artistID", "Age", "age"]))
    assert (table.find("gone", "birth year"), table.find("gone")) == ("Birth_Year", None)
    assert (table.id_column("user"), table.id_column("item")) == ("User ID", "id")
    with pytest.raises(InputError, match='"Age" and "age" cannot be told apart'):
        table.find("age")
    with pytest.raises(InputError, match=r'the columns are "id", .*did you mean "Birth_Year"'):
        table.need("birth_yaer")


def test_a_side_table_joins_as_sets_and_keeps_its_row_numbers():
    main = read_table(pl.DataFrame({"item": [2, 1, 3], "name": list("xyz")}), name="main")
    side = {"id": ["1", "2", "1", "1"], "food": ["Thai", "?", "Bar|Cafe", "Thai"], "name": list("abcd")}
    table = join(main, "item", read_table(pl.DataFrame(side), name="side"), "id")
    assert table.sets("food").to_list() == [None, ["Thai", "Bar", "Cafe"], None]
    assert str(table.error("food", 1, '"Cafe" is odd')) == 'side, row 3, column "food": "Cafe" is odd'
    assert table.sets("name").to_list() == [["x", "b"], ["y", "a", "c", "d"], ["z"]]


def moments(*cells):
    return read_table(pl.DataFrame({"at": cells}, strict=False))


@pytest.mark.parametrize(
    "cell", ["24-01-31", "31/12/76", "31.12.76 10:30", "31-Dec-76", "20241305100000", "31012024", "240131"]
)
def test_a_date_that_could_be_another_is_refused(cell):
    with pytest.raises(InputError, match=f'row 1, column "at": "{cell}"'):
        moments(cell).times("at")


@pytest.mark.parametrize(
    "cell",
    [
        20240305100000,
        "202403051000",
        "2024-03-05T11:00:00+01:00",
        "5 March 2024 10:00 AM",
        "05.03.2024 10:00",
    ],
)
def test_spellings_of_one_moment(cell):
    assert moments(cell).times("at").to_list() == [1_709_632_800]


def test_a_lenient_read_leaves_out_only_the_bad_cells():
    table = moments("2027-01-31 23:30-05:00", "soon", "2027", "May 2027", "01/02/2027", "4.5")
    assert table.dates("at", strict=False).cast(pl.String).to_list() == ["2027-01-31", *[None] * 5]
    assert table.numbers("at", strict=False).to_list() == [None, None, 2027, None, None, 4.5]
