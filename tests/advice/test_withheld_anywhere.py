"""Seeded: cells, ids and answers are corrupted at random, and no interface offers what is ruled out."""

import json
import random
import warnings

import polars as pl
import pytest

import grundy
from tests.service.conftest import serving

KNOWLEDGE = """
data:
  items: {file: items.csv, join: [{file: more.csv}]}
  users: users.csv
  ratings: ratings.csv
attributes:
  age: {type: number}
  budget: {type: number}
  allergies: {type: set}
facets:
  allergens: {values: VALUES}
  abv: {bands: {soft: [0, 0.5], strong: [0.5, 60]}}
  food: {values: [fish, salad]}
require:
  - item.cost <= budget
  - not (item.traces overlaps allergies)
stereotypes:
  anyone: {triggers: [{when: always}], ratings: {food: {fish: 0.9}, abv: {strong: 0.5}}}
  minor: {triggers: [{when: age < 18}], forbids: {abv: [strong]}}
  peanut_allergy: {triggers: [{when: '"peanuts" in allergies'}], forbids: {allergens: [peanuts]}}
  sesame_allergy: {triggers: [{when: '"sesame" in allergies'}], forbids: {allergens: [sesame]}}
"""
ALLERGENS = ["peanuts", "sesame", "mustard"]
WATER = {"allergens": [], "traces": [], "abv": 0, "food": "salad", "cost": 0}  # never corrupted
UNKNOWN = ["", "?", "n/a", "NULL", "unknown", "-", "#N/A", "|"]


def misspelt(rng, word):
    at = rng.randrange(1, len(word) - 1)
    swapped = word[:at] + word[at + 1] + word[at] + word[at + 2 :]
    plural = word.removesuffix("s") if word.endswith("s") else word + "s"
    dressed = [word.upper(), f" {word} ", f"{word} (traces)", f"may contain {word}", f"{word}?", f"raw{word}"]
    return rng.choice([swapped, plural, word[:at] + word[at + 1 :], word.replace("e", "é"), *dressed])


def written(rng, value):
    """A cell for a true value, which is corrupted one time in three."""
    if rng.random() > 1 / 3:
        return "|".join(value) or "none" if isinstance(value, list) else str(value)
    if rng.random() < 0.25:
        return rng.choice(UNKNOWN)
    if isinstance(value, int):
        return rng.choice([f"{value},50 €", f"about {value}", "sold out", f"0|{value}", f"{value}00"])
    words = value if isinstance(value, list) else [value]
    words = [rng.choice([word, misspelt(rng, word), misspelt(rng, word), "?"]) for word in words]
    return rng.choice(["|", "; ", ", ", " / ", " and "]).join(words)


def near(rng, id_):
    return rng.choice(
        [id_.upper(), id_.title(), id_.replace("-", " -"), id_.replace("-", "_"), id_.replace("-", "-0")]
    )


def make_shop(rng, folder):
    """Writes the files, and returns what is true of each item and each user."""
    items = {
        f"dish-{at}": {
            "allergens": rng.sample(ALLERGENS, rng.choice([0, 0, 1, 2])),
            "traces": rng.sample(ALLERGENS, rng.choice([0, 0, 1])),
            "abv": rng.choice([0, 0, 0, 40, 80]),
            "food": rng.choice(["fish", "salad"]),
            "cost": rng.choice([1, 5, 50]),
        }
        for at in range(1, 81)
    }
    main, side = (
        [{"id": "water", "allergens": "none", "traces": "[]", "abv": "0", "food": "salad", "cost": "0"}],
        [],
    )
    for id_, item in items.items():
        moved = item["allergens"][: rng.randrange(3)]  # to a side table, or to a second row
        rest = item | {"allergens": item["allergens"][len(moved) :]}
        main.append({"id": id_} | {key: written(rng, value) for key, value in rest.items()})
        if moved:
            main[-1]["allergens"] = (
                main[-1]["allergens"] or "?"
            )  # an empty cell would leave it to the side table
            if rng.random() < 0.3:
                main.append(main[-1] | {"allergens": written(rng, moved)})
            else:
                spelling = rng.choice([id_, near(rng, id_)])
                side.append({"id": spelling, "allergens": written(rng, moved)})
    users = {
        f"user-{at}": {
            "age": rng.choice([12, 30]),
            "budget": rng.choice([10, 99]),
            "allergies": rng.sample(ALLERGENS, rng.choice([0, 1, 1, 2])),
            "prefers": rng.choice([{}, {"food": {"fish": -1}}]),
        }
        for at in range(1, 7)
    }
    rows = [
        {"user": id_, **user, "allergies": answer(rng, user), "prefers": json.dumps(user["prefers"])}
        for id_, user in users.items()
    ]
    likes = [{"user": f"fan{at}", "item": item} for at in range(20) for item in rng.sample(list(items), 10)]
    for name, table in {"items": main, "more": side, "users": rows, "ratings": likes}.items():
        pl.DataFrame(table).write_csv(folder / f"{name}.csv")
    values = rng.choice(["from_data", json.dumps(ALLERGENS)])
    (folder / "kb.yaml").write_text(KNOWLEDGE.replace("VALUES", values))
    return items | {"water": WATER}, users


def answer(rng, user):
    return (
        ", ".join(
            rng.choice([misspelt(rng, word).removeprefix("raw"), f"{word}allergy"])
            for word in user["allergies"]
        )
        or "none"
    )


def is_ruled_out(item, user):
    return (
        (user["age"] < 18 and item["abv"] > 0)
        or item["cost"] > user["budget"]
        or bool({"peanuts", "sesame"} & set(user["allergies"]) & set(item["allergens"]))
        or bool(set(user["allergies"]) & set(item["traces"]))
        or (bool(user["prefers"]) and item["food"] == "fish")
    )


def interfaces(kb, server, run, folder):
    """Each takes a profile, and gives the ids offered with the count withheld, or None if it is refused."""

    def command(name, *args):
        def ask(profile):
            (folder / "me.json").write_text(json.dumps(profile))
            done = run(name, folder / "kb.yaml", "--profile", folder / "me.json", "--json", *args)
            if done.exit_code:
                raise grundy.InputError(done.output)
            reply = json.loads(done.stdout)
            if isinstance(reply, dict):
                return listed(reply)
            return [each["item"] for each in reply], int(done.stderr.split("Withheld: ")[1].split()[0])

        return ask

    def listed(reply):
        return [each["item"] for each in reply["recommendations"]], reply["withheld"]["count"]

    def post(path, body):
        if (reply := server.post(path, json=body)).is_error:
            raise grundy.InputError(reply.text)
        return reply.json()

    def batch(profile):
        cells = {key: json.dumps(each) if key == "prefers" else each for key, each in profile.items()}
        pl.DataFrame([cells]).write_csv(folder / "people.csv")
        done = run(
            "batch",
            folder / "kb.yaml",
            folder / "people.csv",
            "--top",
            "99",
            "-o",
            folder / "out.parquet",
            "--force",
        )
        if done.exit_code:
            raise grundy.InputError(done.output)
        return pl.read_parquet(folder / "out.parquet").select("items", "withheld").row(0)

    def python(offers):
        return [offer.item for offer in offers], offers.withheld.count

    def session(profile):
        (session := kb.session()).tell(profile)
        return python(session.recommend(99))

    def explained(profile):
        session = kb.session(profile)
        offered = [item for item in kb.catalogue.ids if session.why_item(item).data["offered"]]
        return offered, len(kb.catalogue) - len(offered)

    def many(profile):
        offered = kb.advisor.recommend_many([profile], 99)["item"].to_list()
        return offered, len(kb.catalogue) - len(offered)

    return [
        lambda profile: python(kb.advisor.recommend(profile, 99)),
        lambda profile: listed(post("/v1/recommend", {"profile": profile, "n": 99})),
        lambda profile: listed(post("/v1/infer?top=99", profile)),
        lambda profile: listed(post("/v1/batch", {"profiles": [profile], "top": 99})["results"][0]),
        *(
            session,
            many,
            explained,
            batch,
            command("recommend", "-n", "99"),
            command("consult", "--top", "99"),
        ),
    ]


@pytest.mark.parametrize("seed", range(4))
def test_nothing_ruled_out_is_offered(seed, tmp_path, run):
    rng = random.Random(seed)
    items, users = make_shop(rng, tmp_path)
    kb = grundy.load(tmp_path / "kb.yaml")
    with serving(tmp_path / "kb.yaml") as server, warnings.catch_warnings(action="ignore"):
        asks = interfaces(kb, server, run, tmp_path)
        for id_, user in users.items():
            told = user | {"allergies": answer(rng, user)}
            stored = {"user": id_, "prefers": {"food": {"salad": 1}}}
            for profile in (told, stored):
                lists = []
                for ask in rng.sample(asks, 4):
                    offered, withheld = ask(profile)
                    assert not [item for item in offered if is_ruled_out(items[item], user)]
                    assert "water" in offered and withheld == len(items) - len(offered)
                    lists.append(set(offered))
                assert all(each == lists[0] for each in lists)
            with pytest.raises(grundy.InputError, match="but somebody has"):
                rng.choice(asks)({"user": near(rng, id_), "age": user["age"]})
