"""Fitting real tables: catalogues, requirements, users and events."""

import datetime

import polars as pl
import pytest

import grundy

KNOWLEDGE = """
attributes:
  age: {type: number, years_since: born}
  budget: {type: number}
  passed: {type: set}
  city: {type: text}
  lat: {type: number}
  lon: {type: number}
  cuisines: {type: set, likes: cuisine}
  ordered: {type: event}
facets:
  cuisine: {values: from_data, weight: 2}
  drinks: {values: [alcohol, soft], aliases: {alcohol: [Full_Bar]}, taste: true}
  price: {bands: {cheap: [0, 20], dear: [20, null]}}
stereotypes:
  anyone:
    triggers: [{when: always}]
    ratings: {cuisine: {thai: 0.8}, price: {dear: -0.4}}
  minor:
    triggers: [{when: age < 18}]
    forbids: {drinks: [alcohol]}
  regular:
    triggers: [{when: ordered >= 2}]
"""
ITEMS = """
ID,Name,Cuisine,Drinks,price,stock,needs,city,lat,lon
007,Bangkok,Thai,soft,10,yes,[],Paris,48.85,2.35
7,Fusion,thai|Greek,full_bar,20,no,maths|latin,Lyon,45.76,4.84
x,Mystery,Greek,?,NULL,,maths,,,
"""


@pytest.fixture
def load(write):
    def loaded(items=ITEMS, more="", **tables):
        return grundy.load(write("kb.yaml", KNOWLEDGE + more), items=write("items.csv", items), **tables)

    return loaded


def offered(kb, **profile):
    return [offer.item for offer in kb.session({"age": 30} | profile).recommend()]


def test_the_score_is_the_weighted_mean_of_mean_beliefs(load):
    offers = load().session({"age": 30}).recommend()
    assert [(offer.item, offer.score) for offer in offers] == [("007", 0.4), ("7", 0.1), ("x", 0)]
    assert [(each.name, each.weight) for each in offers[1].because] == [
        ("cuisine: thai", 0.2),
        ("price: dear", -0.1),
    ]


def test_an_answer_can_count_as_a_liking(load):
    kb = load()
    assert kb.knowledge.facets["cuisine"].values == ("Greek", "thai")
    assert offered(kb, cuisines=["greek", "Afghan"])[0] == "x"


def test_bans_withhold_what_is_banned_or_unknown(load):
    assert offered(load(), age=15) == offered(load(), age=None) == ["007"]


def test_a_stated_dislike_withholds(load):
    assert offered(load(), prefers={"cuisine": {"greek": -1}}) == ["007"]


@pytest.mark.parametrize("header", ["alcohol,soft", "drinks.alcohol,Drinks_soft", "Full_Bar,SOFT"])
def test_a_column_per_value(load, header):
    assert sorted(offered(load(f"item,{header}\na,1,0\nb,0,1\nc,0,0\nd,,1\n"), age=15)) == ["b", "c"]


@pytest.mark.parametrize(
    ("items", "words"),
    [
        ("item,cuisine\na,thai\n", 'no column "drinks", so the ban on alcohol cannot be checked'),
        ("item,soft\na,1\n", "ban on alcohol cannot be checked"),
    ],
)
def test_a_catalogue_that_cannot_be_trusted_is_refused(load, items, words):
    with pytest.raises(grundy.InputError, match=words):
        offered(load(items))


@pytest.mark.parametrize(
    ("condition", "profile", "expected", "unchecked"),
    [
        ("item.stock and item.price <= budget", {"budget": 25}, ["007"], []),
        ("not item.stock or item.price < 5", {}, ["7"], []),
        ("item.price <= budget", {}, ["007", "7", "x"], ["007", "7", "x"]),
        ("5 < item.price < 15", {}, ["007"], []),
        ("not known(item.price) or item.price < 15", {}, ["007", "x"], []),
        ("item.price in [20, 30]", {}, ["7"], []),
        ("item.needs within passed", {"passed": ["Maths"]}, ["007", "x"], []),
        ("item.needs within passed", {}, ["007", "7", "x"], ["7", "x"]),
        ("passed within item.needs", {"passed": ["latin"]}, ["7"], []),
        ('"latin" not in item.needs', {}, ["007", "x"], []),
        ("item.city == city", {"city": "PARIS "}, ["007"], []),
        ('known(item.city) and item.city in ["Lyon", "Nice"]', {}, ["7"], []),
        ('item.drinks != "alcohol"', {}, ["007"], []),
        ('item.price == "cheap"', {}, ["007"], []),
        ("fits(minor) or item.lat > item.price", {}, ["007", "7"], []),
        ("km(item.lat, item.lon, lat, lon) < 393", {"lat": 45.76, "lon": 4.84}, ["007", "7"], []),
        ("km(item.lat, item.lon, lat, lon) < 390", {"lat": 45.76, "lon": 4.84}, ["7"], []),
    ],
)
def test_requirements(load, condition, profile, expected, unchecked):
    offers = load(more=f"require:\n  - '{condition}'\n").session({"age": 30} | profile).recommend()
    assert [offer.item for offer in offers] == expected
    assert [
        offer.item for offer in offers if any(each.kind == "unchecked" for each in offer.because)
    ] == unchecked


def test_a_requirement_asks_for_what_it_needs_and_names_a_missing_column(load):
    assert load(more="require: item.price <= budget").session({"age": 30}).next_question().key == "budget"
    with pytest.raises(grundy.InputError, match=r'(?s)no column "cost".*kb\.yaml:\d+:\d+ requires'):
        offered(load(more="require: item.cost <= budget"))


def test_the_data_section_adapts_to_the_files(write):
    write("tables/u.user", f"007|{datetime.date.today().year - 15}\n7|1980\n")
    write("tables/likes.csv", "userID;food\n7;Greek\n7;Thai\n")
    write("tables/log.csv", "user,event\n7,ordered\n7,Ordered\n007,ordered\n7,looked\nz,ordered\nz,ordered\n")
    write("tables/places.csv", "placeID,drinks\np,soft\nq,soft\n")
    folder = write("tables/cuisines.csv", "placeID,Rcuisine\np,Greek\np,Thai\n").parent
    data = """data:
      users: {file: u.user, columns: [user, born], join: [{file: likes.csv, rename: {food: cuisines}}]}
      events: log.csv
      items:
        file: places.csv
        rename: {placeID: item}
        join: [{file: cuisines.csv, rename: {placeID: item, Rcuisine: cuisine}}]
    """
    kb = grundy.load(write("kb.yaml", KNOWLEDGE + data), data=folder)
    assert kb.infer({"user": "7"}).beliefs["cuisine"] == {"Greek": 1, "thai": 1}
    assert list(kb.infer({"user": "007"}).stereotypes) == ["anyone", "minor"]
    assert list(kb.infer({"user": "007", "age": 20}).stereotypes) == ["anyone"]
    assert "regular" in kb.infer({"user": "z"}).stereotypes
    frame = kb.infer_many(folder / "u.user", details=True)
    assert frame.select("user", "stereotypes", "cuisine.Greek").rows() == [
        ("007", ["anyone", "minor"], 0),
        ("7", ["anyone", "regular"], 1),
    ]
    with pytest.raises(grundy.InputError, match="nobody in the data"):
        kb.infer({"user": "8"})
    with pytest.raises(
        grundy.InputError, match=r"places\.csv: there is no such file; it is named at .*kb\.yaml"
    ):
        grundy.load(folder.parent / "kb.yaml")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("id,age\na,20\nb,200\n", 'row 3, column "age": 200 is out of range'),
        ("id,gender\na,male\nb,x\nc,y\n", 'row 3, column "gender": "x" is not a value'),
        ("id,hobbies\na,\nb,opera|golf\n", 'row 3, column "hobbies": "golf" is not a value'),
        ("id,booked_spa\na,1.5\n", "whole number"),
        ("id,birth_year\na,1980\nb,89\n", "row 3"),
        ("id,is\na,studnet\n", 'did you mean "student"'),
        ("id,alter\na,20\n", "no column is named after an attribute"),
    ],
)
def test_a_bad_cell_is_placed(travel, write, text, words):
    with pytest.raises(grundy.InputError, match=words):
        travel.infer_many(write("people.csv", text))


def test_dates_of_birth_in_a_table(travel):
    year = datetime.date.today().year
    frame = pl.DataFrame({"birth_year": [f"25.12.{year - 10}", None, "01.02.1950"], "id": ["a", None, "c"]})
    result = travel.infer_many(frame, details=True)
    assert ["minor" in each for each in result["stereotypes"]] == [True, False, False]
    assert result["id"].to_list() == ["a", None, "c"]


def test_real_diners_get_near_restaurants_of_their_cuisines(public):
    kb = grundy.load("dining", data=public("restaurants"))
    assert kb.infer_many(public("restaurants/userprofile.csv"))["cuisine.Mexican"].eq(1).sum() == 97
    session = kb.session({"user": "U1004"})
    offers = session.recommend(5)
    assert "cuisine: Japanese" in {reason.name for offer in offers for reason in offer.because}
    assert all("It meets [km(" in str(session.why(offer.item)) for offer in offers)
