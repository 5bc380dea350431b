import csv
import io
import json
import os
import subprocess
import sys
import threading
import uuid
import zipfile
from datetime import date

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
import xlwt
from hypothesis import given, settings
from hypothesis import strategies as st

from grundy import InputError
from grundy.tables import read_table, reading, scan_table, textfile, workbook

CLEAN = "user,name,height\n007,José,1.77\n12,Zoë,1.6\n"
PEOPLE = [("007", "José", 1.77), ("12", "Zoë", 1.6)]


@pytest.fixture
def saved(tmp_path):
    def save(content, name="people.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(
        reading, "blocks", lambda path, name, codec, _=0: textfile.blocks(path, name, codec, 200)
    )


def people(table):
    return list(zip(table.ids("user"), table.texts("name"), table.numbers("height"), strict=True))


@pytest.mark.parametrize(
    "content",
    [
        *(CLEAN.encode(codec) for codec in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
        *(CLEAN.replace(",", separator) for separator in ("\t", "::", "|", ";", " , ")),
        *(CLEAN.replace("\n", end) for end in ("\r\n", "\r", ",\n", "\n\n", "\n , ,\n")),
        CLEAN.rstrip(),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace("é", "e\u0301").replace("12", "12.0"),
        "sep=~\n" + CLEAN.replace(",", "~"),
        "Our members\n\n" + CLEAN,
        "Our members,,\nExported,2024-01-01,\n,,\n" + CLEAN,
        "Who,Details,Details\n" + CLEAN,
        f"```csv\n{CLEAN}```\n",
        'USER, " Name ", Height\n"007", "José", "1,77"\n12, Zoë ,"1,6"\n',
        "user,name,height\n007,José,1.77\nuser,name,height\n12,Zoë,1.6,,\n",
        '{"user": "007", "name": "José", "height": 1.77}\n\n{"user": 12, "height": "1.6", "name": "Zoë"}',
        '[{"user": "007", "name": "José", "height": 1.77},\n {"user": 12, "name": "Zoë", "height": 1.6}]',
    ],
)
def test_a_file_as_people_save_it_reads_like_the_clean_one(saved, content):
    assert people(read_table(saved(content), expect=["height"])) == PEOPLE


@pytest.mark.parametrize("top", ["", "Our members\n", "User|Name|Height\n", "ID|Wer|Länge\n"])
def test_columns_name_a_file_without_a_header(saved, top):
    path = saved(top + "007|José|1.77\n12|Zoë|1.6\n")
    assert people(read_table(path, columns=["user", "name", "height"])) == PEOPLE


def test_a_header_outranks_the_given_order_of_columns(saved):
    assert people(read_table(saved(CLEAN), columns=["name", "height", "user"])) == PEOPLE


@pytest.mark.parametrize("first", ["1", "", "about 1"])
def test_a_first_row_of_data_is_never_taken_for_a_header(saved, first):
    table = read_table(saved(f"{first},24,M,85711\n2,53,F,94043\n"))
    assert len(table) == 2
    with pytest.raises(InputError, match="has no header"):
        table.need("age")


def test_a_short_first_row_is_no_title_where_there_is_no_header(saved):
    assert len(read_table(saved("Ann Lee,34,\nBo,20,x\nCy,21,y\n"), columns=["user", "age", "job"])) == 3


def test_one_column_is_not_split(saved):
    assert read_table(saved("name\nRoom 1, left\nRoom 2, right\n")).frame.rows() == [
        ("Room 1, left",),
        ("Room 2, right",),
    ]


def test_stray_quotes_stay_in_their_cells(saved):
    names = ['"Weird" Al', "Tall 5'9\"", '"Open', 'The "K"']
    path = saved("id\tname\n" + "".join(f"{at}\t{name}\n" for at, name in enumerate(names)))
    assert read_table(path).texts("name").to_list() == names


@settings(max_examples=60)
@given(
    st.lists(st.tuples(*[st.text('ab1é ,;|"\n', max_size=6)] * 2), max_size=5),
    st.sampled_from(",;\t|"),
    st.sampled_from(["", "0,,,,\n"]),
)
def test_whatever_the_csv_module_writes_reads_back(tmp_path_factory, cells, separator, ragged):
    rows = [(str(at), *row) for at, row in enumerate(cells, 1)]
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([("id", "a", "b"), *rows])
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_bytes((text.getvalue() + ragged.replace(",", separator)).encode())
    found = read_table(path).frame.rows()[: len(rows)]
    assert [[(cell or "").strip() for cell in row] for row in found] == [[c.strip() for c in r] for r in rows]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "the file is empty"),
        ("user,height\n1,1.7\n2,1,8\n", "row 3: 3 cells, but the table has 2 columns"),
        ("user,height\n1,1,7\n2,1,8\n", "row 2: 3 cells"),
        ("1,a;b\n2,c;d\n", 'may be separated by ";" or by ",".*"separator"'),
        ('{"a": 1}\n{"a": \n', "row 2: this is not JSON"),
        ('{"a": 1}\n[1]\n', "row 2: each line must be an object"),
        ('{"a": ' + "[" * 100_000 + "]" * 100_000 + "}\n", "nested too deeply"),
        (b"PAR1 cut short", "cannot be read"),
        (b"PK\x03\x04 cut short", "not a spreadsheet"),
        (b"\x1f\x8b\x08\x00", "compressed"),
        (b"a,b\n\0\0\0\n", "not text"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_is_named_with_its_cause(saved, content, words):
    with pytest.raises(InputError, match=rf"people\.csv.*{words}"):
        read_table(saved(content))


@pytest.mark.parametrize("last", ["Total,,3.37", "Sum,,", "The Third Man,,", "#1 fan,,"])
def test_a_last_row_is_data_whatever_it_says(saved, last):
    assert read_table(saved(CLEAN + last)).ids("user")[-1] == last.split(",")[0]


def test_what_is_no_table_is_refused(tmp_path):
    for source, words in [(tmp_path / "no.csv", "No such file"), (tmp_path, "folder"), ([1], "not list")]:
        with pytest.raises(InputError, match=words):
            read_table(source)


def test_an_encoding_can_be_named(saved):
    path = saved("name\nИван\n".encode("cp1251"))
    assert read_table(path, encoding="cp1251").texts("name").to_list() == ["Иван"]
    for encoding, words in [("utf-8", "not all of this is text in utf-8"), ("klingon", "not an encoding")]:
        with pytest.raises(InputError, match=words):
            read_table(path, encoding=encoding)


def test_the_first_accent_may_come_late(saved):
    path = saved(("id,name\n" + "1,plain old name\n" * 70_000 + "2,José\n").encode("cp1252"))
    assert read_table(path).texts("name")[-1] == "José"


def test_rename_ignores_absent_names_and_displaces_a_namesake(saved):
    table = read_table(saved("Place ID,item\nx,y\n"), rename={"placeID": "item", "gone": "name"})
    assert table.frame.to_dicts() == [{"item": "x"}]
    assert 'row 2, column "Place ID": bad' in str(table.error("item", 0, "bad"))


def test_a_scan_equals_a_read_and_keeps_row_numbers(saved, small_blocks):
    body = "".join(f'{at},"two\nlines",{"x" if at == 90 else at}\n' + "\n" * (at == 5) for at in range(100))
    path = saved("Title\nuser,name,height\n" + body)
    parts = list(scan_table(path, rows=7))
    assert max(map(len, parts)) == 7
    assert pl.concat(part.frame for part in parts).equals(read_table(path).frame)
    assert [id_ for part in parts for id_ in part.row_ids()] == [str(at) for at in range(1, 101)]
    assert sorted(shares := [part.progress for part in parts]) == shares and shares[-1] == 1
    for tables in (parts, [read_table(path)]):
        with pytest.raises(InputError, match='row 94, column "height"'):
            [table.numbers("height") for table in tables]


def test_a_scan_of_no_rows_still_shows_the_columns(saved):
    assert [part.frame.columns for part in scan_table(saved("user,age\n"))] == [["user", "age"]]


def test_json_keys_may_come_late_and_nested_values_survive(saved, small_blocks):
    last = {"user": 99, "tags": ["a, b"], "history": {"x": None, "y": 4}}
    rows = [{"user": at, "tags": "c"} for at in range(50)] + [last]
    parts = list(scan_table(saved("".join(json.dumps(row) + "\n" for row in rows))))
    assert len(parts) > 1 and all(part.frame.columns == list(last) for part in parts)
    assert parts[-1].mappings("history")[-1] == last["history"]
    assert parts[-1].sets("tags").to_list()[-2:] == [["c"], ["a, b"]]


def test_empty_objects_are_rows_of_unknowns(saved):
    assert len(read_table(saved("{}\n{}\n"))) == 2


def test_a_long_id_among_fractions_is_not_rounded(saved):
    assert read_table(saved('{"id": 9007199254740993}\n{"id": 1.5}\n')).ids("id")[0] == "9007199254740993"


def test_a_workbook_is_read_from_the_sheet_with_the_table(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        book.add_worksheet("About").write(0, 0, "Read me")
        sheet = book.add_worksheet("People")
        sheet.write(1, 1, "Our members")
        for at, row in enumerate([("user", "name", "height", "born"), PEOPLE[0], (12, "Zoë", 1.6)], 3):
            sheet.write_row(at, 1, row)
        sheet.write_datetime(4, 4, date(1989, 3, 14), book.add_format({"num_format": "d/m/yy"}))
    table = read_table(tmp_path / "book.xlsx")
    assert people(table) == PEOPLE
    assert table.dates("born").to_list() == [date(1989, 3, 14), None]
    assert '(sheet "People"), row 6, column "name"' in str(table.error("name", 1, "bad"))


def test_a_workbook_that_unpacks_to_too_much_is_refused(tmp_path, monkeypatch):
    pl.DataFrame({"user": ["a"] * 3000}).write_excel(path := tmp_path / "book.xlsx")
    monkeypatch.setattr(workbook, "MOST_BYTES", 2 * path.stat().st_size)
    with pytest.raises(InputError, match="unpacks to more than"):
        read_table(path)


def test_a_stray_cell_in_a_far_corner_is_refused(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "user")
        sheet.write("XFD1048576", 1)
    with pytest.raises(InputError, match="1,048,576 rows and 16,384 columns"):
        read_table(tmp_path / "book.xlsx")


def test_parquet_parts_are_read_in_order_whatever_their_names(tmp_path):
    (folder := tmp_path / "all [*]").mkdir()
    for at in (2, 10):
        pl.DataFrame({"id": [at]}).write_parquet(folder / f"part.{at}.parquet")
    (folder / "_SUCCESS").touch()
    assert read_table(folder).frame["id"].to_list() == [2, 10]
    assert read_table(folder / "part.2.parquet").frame.schema == {"id": pl.Int64}


def test_a_pandas_frame_keeps_its_named_index_and_mixed_cells():
    frame = pd.DataFrame(
        {"user": ["007", 12], "name": pd.Categorical(["José", "Zoë"]), "height": [1.77, 1.6]}
    ).assign(tags=[{"b", "a"}, float("nan")], prefers=[{"x": {"y": 1}}, None])
    table = read_table(frame.set_index("user"))
    assert people(table) == PEOPLE
    assert table.sets("tags").to_list() == [["a", "b"], None]
    assert table.mappings("prefers") == [{"x": {"y": 1}}, None]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_read(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[CLEAN.encode()], daemon=True).start()
    assert people(read_table(pipe)) == PEOPLE


def test_reading_a_csv_imports_nothing_heavy(saved):
    code = (
        "import sys; from grundy.tables import read_table; t = read_table(sys.argv[1]); t.sets('name'); "
        "t.numbers('height'); print({'pandas', 'pyarrow', 'scipy', 'numba'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code, saved(CLEAN)], text=True) == "set()\n"


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("book-crossing/BX-Users.csv", (99_999, 3)),
        ("lastfm/artists.dat", (17_632, 4)),
        ("ml-100k/u.item", (1682, 24)),
        ("ml-100k/u.user", (943, 5)),
        ("ml-1m/movies.dat", (3883, 3)),
        ("restaurants/geoplaces2.csv", (130, 21)),
        ("young-people/responses.csv", (1010, 150)),
    ],
)
def test_public_files_load_as_they_are(public, name, shape):
    assert read_table(public(name)).frame.shape == shape


@pytest.mark.parametrize("word", ["€10", "over €50", "Ã", "½", "Ω", "naïve", "日本", "£"])
def test_valid_utf_8_is_utf_8(saved, word):
    assert read_table(saved(f"id,name\n1,{word}\n")).texts("name").to_list() == [word]


def test_the_separator_and_the_header_can_be_declared(saved):
    assert read_table(saved("1,a;b\n2,c;d\n"), separator=",", header=0).frame.rows()[0] == ("1", "a;b")
    assert read_table(saved("ann\ttea\nbob\tjam\n"), separator="tab", header=0).frame.height == 2
    table = read_table(saved("id,name\n\n2023,2024\n1,2\n"), header=3)
    assert (table.frame.to_dicts(), list(table.rows)) == ([{"2023": "1", "2024": "2"}], [4])
    for options, words in [({"header": 9}, "row 9 is empty"), ({"separator": "comma"}, "is a sign")]:
        with pytest.raises(InputError, match=words):
            read_table(saved(CLEAN), **options)


@pytest.mark.parametrize("index", [pd.RangeIndex(2, 8, 3, name="user"), pd.Index([2, 5], name="user")])
def test_a_pandas_index_in_parquet_is_a_column(tmp_path, index):
    pd.DataFrame({"age": [30, 40]}, index=index).to_parquet(tmp_path / "users.parquet")
    assert read_table(tmp_path / "users.parquet").frame.rows() == [(2, 30), (5, 40)]


def test_folders_give_text_keys_but_not_those_above_or_unfinished(tmp_path):
    home = tmp_path / "age=99" / "users"
    for folder in ("user=007", "user=a%20b", "_temporary/0/user=9"):
        (home / folder).mkdir(parents=True)
        pl.DataFrame({"job": ["cook"]}).write_parquet(home / folder / "0.parquet")
    assert read_table(home).frame.rows() == [("cook", "007"), ("cook", "a b")]
    assert read_table(home / "user=007" / "0.parquet").frame.columns == ["job"]


@pytest.mark.parametrize("kind", [pa.uuid(), pa.binary(16)])
def test_uuids_are_ids(tmp_path, kind):
    ids = [uuid.UUID(int=7), uuid.uuid5(uuid.NAMESPACE_OID, "ann")]
    pq.write_table(pa.table({"user": pa.array([each.bytes for each in ids], kind)}), tmp_path / "u.parquet")
    assert read_table(tmp_path / "u.parquet").ids("user").to_list() == list(map(str, ids))


def ods(path, rows):
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    body = "".join(
        f'<table:table-row table:number-rows-repeated="{times}">'
        f'<table:table-cell table:number-columns-repeated="{blanks}"/>'
        + f'<table:table-cell office:value-type="string"><text:p>{text}</text:p></table:table-cell>'
        * bool(text)
        + "</table:table-row>"
        for times, blanks, text in rows
    )
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:document-content {spaces}><office:body><office:spreadsheet><table:table table:name="A">'
            f"{body}</table:table></office:spreadsheet></office:body></office:document-content>",
        )
    return path


def test_an_ods_sheet_is_measured_by_its_filled_cells(tmp_path):
    rows = [(1, 1, "user"), (1, 1, "ann"), (90_000, 1024, "")]
    assert read_table(ods(tmp_path / "a.ods", rows)).ids("user").to_list() == ["ann"]
    with pytest.raises(InputError, match="90,003 rows and 1,024 columns"):
        read_table(ods(tmp_path / "b.ods", [*rows, (1, 1023, "stray")]))


def test_an_xls_sheet_is_measured_too(tmp_path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("A")
    sheet.write(0, 0, "user")
    sheet.write(1, 0, "ann")
    book.save(tmp_path / "a.xls")
    assert read_table(tmp_path / "a.xls").ids("user").to_list() == ["ann"]
    sheet.write(65_535, 255, 1)
    book.save(tmp_path / "b.xls")
    with pytest.raises(InputError, match="65,536 rows and 256 columns"):
        read_table(tmp_path / "b.xls")


def test_nothing_needs_pyarrow(tmp_path):
    code = """if True:
        import sys; sys.modules["pyarrow"] = None
        import grundy, pandas as pd, polars as pl
        from grundy.tables import read_table, write_table
        frame = pd.DataFrame({"user": ["a"], "item": pd.Categorical(["x"]), "rating": pd.array([4], "Int64")})
        ratings = grundy.read_ratings(frame.assign(time=pd.to_datetime(["1970-01-02"], utc=True)))
        write_table([ratings, ratings], sys.argv[1])
        print(read_table(sys.argv[1]).frame.rows())
    """
    said = subprocess.check_output([sys.executable, "-c", code, tmp_path / "r.parquet"], text=True)
    assert said.strip() == str([("a", "x", 4.0, 86_400.0)] * 2)


def test_joined_files_whose_columns_differ_in_order_are_refused(saved):
    with pytest.raises(InputError, match="row 4: the header again, but in another order"):
        read_table(saved(CLEAN + "user,height,name\n3,1.8,Al\n"))
