import errno
import json
import random
from dataclasses import replace
from itertools import count
from pathlib import Path

import polars as pl
import pytest

import grundy
from grundy.authoring.tune import search
from grundy.authoring.tune.numbers import RatingKey
from grundy.authoring.tune.rules import TuningRules
from grundy.authoring.tune.tuning import Tuning
from grundy.commands import tune as command
from grundy.metrics.comparison import PairedComparison

HEAD = """\
attributes:
  age: {type: number}
  job: {type: text}
lists:
  pros: [lawyer, clerk]  # as of May
facets:
  trip: {values: [spa, hike, city]}
  budget: {values: [low, high], exclusive: true}
stereotypes:
"""
JOBS = ["lawyer", "clerk", "nurse", "cook"]
USERS = pl.DataFrame(
    {"user": [f"u{at}" for at in range(4000)]}
    | {"age": [18 + at * 7 % 61 for at in range(4000)], "job": [JOBS[at % 4] for at in range(4000)]}
)
FAN = "  fan:\n    triggers: [{when: always, probability: 0.8}]\n    ratings: {trip: {spa: 0.7}}\n"


def verdicts(balance, value="spa", start=0, stop=4000, facet="trip"):
    """Synthetic: `balance` is the share who like less the share who dislike, or a function of the user."""
    rng, rows = random.Random(f"{value}{start}"), []
    for user in USERS[start:stop].iter_rows(named=True):
        mean = balance(user) if callable(balance) else balance
        side = "like" if rng.random() < 0.5 else "dislike"
        verdict = (
            ("like" if mean > 0 else "dislike") if rng.random() < abs(mean) else rng.choice([side, "neutral"])
        )
        rows.append({"user": user["user"], "facet": facet, "value": value, "verdict": verdict})
    return pl.DataFrame(rows)


@pytest.fixture
def kb(tmp_path):
    class Files:
        path = tmp_path / "kb.yaml"

        def __call__(self, stereotypes):
            self.path.write_text(HEAD + stereotypes)
            return self

        def tune(self, *feedback, **options):
            tuning = Tuning(self.path, pl.concat(feedback), users=USERS, **options)
            tuning.write()
            return tuning

        def changes(self, *feedback):
            return [f"{each.change.key.stereotype}: {each}" for each in self.tune(*feedback).proposals]

        def belief(self, value="spa", **profile):
            beliefs = grundy.load(self.path).infer({"age": 30} | profile).beliefs
            return {**beliefs.get("trip", {}), **beliefs.get("budget", {})}.get(value, 0)

        @property
        def text(self):
            return self.path.read_text().removeprefix(HEAD)

    return Files()


def near(number, within=0.06):
    return pytest.approx(number, abs=within)


def test_three_answers_leave_the_experts_number_and_thirty_move_it_part_of_the_way(kb):
    tuning = kb(FAN).tune(verdicts(-1, stop=3))
    assert kb.text == FAN and [each.reason for each in tuning.unchanged] == ["too few answers"]
    kb.tune(verdicts(-1, stop=30))
    assert kb.belief() == near((25 * 0.56 - 30) / 55, 0.02)


@pytest.mark.parametrize("balance", [0.3, -0.6, 0.95])
def test_thousands_move_the_belief_to_the_likes_less_the_dislikes(kb, balance):
    tuning = kb(FAN).tune(verdicts(balance))
    assert kb.belief() == near(balance, 0.04)
    assert all(each.error.after < each.error.before for each in tuning.proposals)
    assert ("reweigh" in [each.action for each in tuning.proposals]) == (balance > 0.8)


def test_it_is_the_belief_after_the_union_that_moves(kb):
    kb(FAN + "  other:\n    locked: true\n    triggers: [{when: always}]\n    ratings: {trip: {spa: 0.5}}\n")
    kb.tune(verdicts(0.2))
    assert kb.belief() == near(0.2, 0.04) and "{spa: 0.5}" in kb.text and "{spa: -0." in kb.text


def test_what_is_confirmed_stays(kb):
    tuning = kb(FAN).tune(verdicts(0.56))
    assert kb.text == FAN and [each.reason for each in tuning.unchanged] == ["confirmed"]


@pytest.mark.parametrize("relation", ["is_a: [loser]", "priority: 2"])
def test_a_rating_that_was_overridden_or_outranked_gets_no_credit(kb, relation):
    loser = "  loser:\n    triggers: [{when: always}]\n    ratings: {trip: {spa: -0.9}}\n"
    assert [each[:13] for each in kb(f"{loser}{FAN}    {relation}\n").changes(verdicts(0.3))] == [
        "fan: trip.spa"
    ]
    assert loser in kb.text and kb.belief() == near(0.3)


def test_a_stated_preference_is_no_evidence_on_the_rating_that_it_replaced(kb):
    kb(FAN).path.write_text(kb.path.read_text().replace("lists:", "  fond: {type: set, likes: trip}\nlists:"))
    users = USERS.with_columns(fond=pl.when(pl.col("job") == "cook").then(pl.lit("spa")))
    tuning = Tuning(kb.path, verdicts(lambda user: -1 if user["job"] == "cook" else 0.56), users=users)
    assert not tuning.proposals and tuning.unchanged[0].heard.answers == 3000


def test_a_value_is_added_to_the_stereotype_that_explains_it_and_an_empty_rating_dropped(kb):
    kb(FAN + "  old:\n    is_a: [fan]\n    triggers: [{when: age >= 60}]\n")
    tuning = kb.tune(verdicts(0), verdicts(lambda user: -0.7 * (user["age"] >= 60), "hike"))
    assert [(each.action, *each.change.key) for each in tuning.proposals] == [
        ("drop", "fan", "trip", "spa"),
        ("add", "old", "trip", "hike"),
    ]
    assert kb.text.count("ratings") == 1 and kb.belief("hike", age=70) == near(-0.7)


def test_an_empty_rating_that_overrides_another_becomes_zero_and_a_zero_can_move(kb):
    kb(
        FAN
        + "  old:\n    is_a: [fan]\n    triggers: [{when: age >= 40}]\n"
        + "    ratings: {trip: {spa: 0.4, hike: 0}}\n"
    )
    old = [lambda user: 0.56 * (user["age"] < 40), lambda user: 0.5 * (user["age"] >= 40)]
    kb.tune(verdicts(old[0]), verdicts(old[1], "hike"))
    assert (kb.belief(age=50), kb.belief("hike", age=50), kb.belief()) == (near(0), near(0.5), 0.56)


@pytest.mark.parametrize(
    ("now", "settling", "fitted"), [(0.2, True, 0.01), (0.2, False, -0.6), (0.7, True, -0.6)]
)
def test_in_settling_a_rating_that_was_fitted_before_keeps_its_sign(kb, now, settling, fitted):
    found, key = kb(FAN).tune(verdicts(-0.5))._search, RatingKey("fan", "trip", "spa")
    fit = found.start.roughly({key: now}).step(found.observations, found.priors, {key}, 80, settling)
    assert fit.numbers[key] == pytest.approx(fitted, abs=0.005 if fitted > 0 else 0.05)


def test_an_exclusive_facet_can_change_sides(kb):
    kb("  fan:\n    triggers: [{when: always}]\n    ratings: {budget: {high: 0.6}}\n")
    kb.tune(verdicts(-0.5, "high", facet="budget"), verdicts(0.7, "low", facet="budget"))
    assert (kb.belief("high"), kb.belief("low")) == (near(-0.5), near(0.7))


def test_the_probability_of_the_weaker_trigger_falls(kb):
    triggers = "    triggers:\n      - when: job == lawyer\n      - when: job == cook  # less sure\n"
    kb(f"  fan:\n{triggers}    ratings: {{trip: {{spa: 0.8}}}}\n")
    tuning = kb.tune(verdicts(lambda user: {"lawyer": 0.8, "cook": 0.3}.get(user["job"], 0)))
    assert [(each.action, each.change.key.trigger) for each in tuning.proposals] == [("reweigh", 1)]
    assert "# less sure\n        probability: 0." in kb.text and kb.belief(job="cook") == near(0.3)


def test_the_probability_falls_where_all_ratings_are_too_strong_alike(kb):
    kb("  fan:\n    triggers: [{when: always}]\n    ratings: {trip: {spa: 0.9, hike: -0.9, city: 0.9}}\n")
    tuning = kb.tune(verdicts(0.3), verdicts(-0.3, "hike"), verdicts(0.3, "city"))
    assert [each.action for each in tuning.proposals] == ["reweigh"] and kb.belief("hike") == near(-0.3)


def fan_when(when, more=""):
    return f"  fan:\n    triggers:\n      - when: {when}\n    ratings: {{trip: {{spa: 0.8}}}}\n{more}"


def in_sixties(user):
    return 0.8 * (60 <= user["age"] < 70)


@pytest.mark.parametrize(
    ("when", "corrected"),
    [
        ("age >= 45 and age < 70", "age >= 60 and age < 70"),
        ("'65 < age <= 75'", "'59 < age <= 69'"),
        (
            ">-\n          not age < 50\n          and age < 70",
            ">-\n          not age < 60\n          and age < 70",
        ),
    ],
)
def test_a_threshold_moves(kb, when, corrected):
    kb(fan_when(when)).tune(verdicts(in_sixties))
    assert kb.text == fan_when(corrected)


def lawyers_and_nurses(user):
    return 0.8 * (user["job"] in ("lawyer", "nurse"))


@pytest.mark.parametrize(
    ("when", "corrected"),
    [
        ('job in ["clerk", "lawyer"]', 'job in ["lawyer", "nurse"]'),
        ('"job in [\\"lawyer\\"]"', '"job in [\\"lawyer\\", \\"nurse\\"]"'),
        ("job not in [cook, clerk, nurse]", "job not in [cook, clerk]"),
    ],
)
def test_a_member_joins_or_leaves_a_list(kb, when, corrected):
    kb(fan_when(when)).tune(verdicts(lawyers_and_nurses))
    assert kb.text == fan_when(corrected)


def test_a_named_list_is_edited_only_if_nothing_else_uses_it(kb):
    kb(fan_when("job in pros")).tune(verdicts(lawyers_and_nurses))
    assert kb.text == HEAD.replace("clerk]", "nurse]") + fan_when("job in pros")
    kb(fan_when("job in pros", "  other:\n    triggers: [{when: job in pros}]\n")).tune(
        verdicts(lawyers_and_nurses)
    )
    assert kb.path.read_text().startswith(HEAD) and [kb.belief(job=job) for job in JOBS] == [0.8, 0, 0.8, 0]


def bystanders():
    """Twelve triggers that are right as they are."""
    stereotype = "  by{0}: {{triggers: [{{when: age >= {0}}}], ratings: {{trip: {{hike: 0.01}}}}}}\n"
    return "".join(map(stereotype.format, range(20, 68, 4)))


@pytest.mark.parametrize(
    ("when", "balance", "change"),
    [
        ("age >= 45", lambda user: 0.8 * (user["age"] >= 60), "age >= 45 → age >= 60"),
        ("age >= 70", lambda user: 0.8 * (user["age"] >= 60), "age >= 70 → age >= 60"),
        ("job in [lawyer]", lawyers_and_nurses, 'job in [lawyer]: add "nurse"'),
        (
            "job == lawyer\n      - when: job == cook",
            lambda user: {"lawyer": 0.8, "cook": 0.3}.get(user["job"], 0),
            "probability of trigger 2",
        ),
    ],
)
def test_of_too_many_triggers_the_wrong_one_is_examined(kb, monkeypatch, when, balance, change):
    monkeypatch.setattr(search, "SETTINGS", replace(search.SETTINGS, max_examined_pairs=0, min_examined=2))
    feedback = verdicts(balance), verdicts(0.05, "hike")
    tuning = kb(bystanders() + fan_when(when)).tune(*feedback)
    assert any(str(each).startswith(change) for each in tuning.proposals)
    assert "the 2 likeliest to be wrong" in tuning.notes[-1]
    assert not Tuning(kb.path, pl.concat(feedback), users=USERS).settled


def test_changes_sought_in_a_sample_are_fitted_on_everybody(kb, monkeypatch):
    monkeypatch.setattr(search, "SETTINGS", replace(search.SETTINGS, max_sample=30))
    kb(fan_when("age >= 30").replace("0.8}", "0.8, hike: 0.9}"))
    tuning = kb.tune(
        verdicts(lambda user: 0.8 * (user["age"] >= 50)),
        verdicts(lambda user: -0.6 * (user["age"] >= 50), "hike"),
    )
    heard = next(each.heard for each in tuning.proposals if each.action == "amend")
    assert "of the 4,000 people" in tuning.notes[-1] and heard.answers > 1500
    belief = (25 * 0.9 + heard.like - heard.dislike) / (25 + heard.answers)
    assert kb.belief(age=35) == 0 and kb.belief("hike", age=70) == near(belief, 0.006)


def test_what_everybody_likes_does_not_widen_a_trigger(kb):
    assert kb(fan_when("age >= 60")).changes(verdicts(0.8)) == []


@pytest.mark.parametrize(
    "guard",
    [
        "    forbids: {trip: [city]}\n",
        "    is_a: [frail]\n  frail: {forbids: {trip: [city]}}\n",
        "  frail: {triggers: [{when: fits(fan)}], forbids: {trip: [city]}}\n",
    ],
)
def test_nothing_moves_on_which_a_ban_rests(kb, guard):
    kb(fan_when("age >= 45", guard)).tune(verdicts(lambda user: 0.8 * (user["age"] >= 60)))
    assert "age >= 45" in kb.text and guard in kb.text and "spa: 0.8" not in kb.text


def test_a_forbidden_value_gets_no_rating(kb):
    assert kb(FAN + "    forbids: {trip: [city]}\n").changes(verdicts(0.8, "city")) == []


@pytest.mark.parametrize(
    ("lock", "free"), [("true", []), ("[trip]", ["low"]), ("[trip.spa]", ["hike", "low"])]
)
def test_locks_hold_and_are_not_worked_around(kb, lock, free):
    fan = FAN.replace("0.7}", "0.7, hike: 0.7}, budget: {low: 0.7}") + f"    locked: {lock}\n"
    kb(fan + "  heir:\n    is_a: [fan]\n    triggers: [{when: age > 30}]\n")
    tuning = kb.tune(verdicts(-0.5), verdicts(-0.5, "hike"), verdicts(-0.5, "low", facet="budget"))
    assert [each.change.key[::2] for each in tuning.proposals] == [("fan", value) for value in free]
    assert [each.reason for each in tuning.unchanged] == ["it is locked"] * (3 - len(free))


def test_a_number_that_an_anchor_shares_stays(kb):
    text = FAN.replace("ratings:", "ratings: &taste") + "  twin: {ratings: *taste}\n"
    assert "anchor" in kb(text).tune(verdicts(-0.5)).unchanged[0].reason and kb.text == text


def test_a_change_that_breaks_a_test_is_withheld_and_the_others_are_written(kb):
    tests = "tests:\n  - {name: spa, profile: {age: 30}, expect: {beliefs: {trip: {spa: 0.56}}}}\n"
    tuning = kb(FAN.replace("0.7}", "0.7, hike: 0.7}") + tests).tune(verdicts(-0.5), verdicts(0.3, "hike"))
    assert {each.withheld for each in tuning.withheld} == {'it breaks the test "spa"'}
    assert (kb.belief(), kb.belief("hike")) == (0.56, near(0.3))


def test_the_same_feedback_counts_once_in_any_order_and_after_any_edit(kb):
    feedback = verdicts(-1, stop=40)
    kb(FAN).tune(feedback)
    once = kb.text
    assert once != FAN and kb.tune(feedback.reverse()).new_rows == 0 and kb.text == once
    assert kb(once + "# read\n").changes(feedback) == []
    assert "u1" not in kb.path.with_suffix(".tuning.json").read_text().split('"rows"')[0]


@pytest.mark.parametrize("rest", [(0,), (1,), ()], ids=["appended", "pruned and appended", "a new file"])
def test_only_new_rows_count_and_the_earlier_ones_still_weigh(kb, rest):
    first, second = verdicts(-1, stop=50), verdicts(1, start=50, stop=150)
    kb(FAN).tune(first)
    assert kb.tune(*(first[at:] for at in rest), second).new_rows == 100
    assert kb.belief() == near((25 * 0.56 - 50 + 100) / 175, 0.02)


def test_answers_that_are_too_few_each_time_add_up(kb):
    kb(FAN)
    for start in range(0, 40, 4):
        kb.tune(verdicts(-1, start=start, stop=start + 4))
    assert kb.belief() < 0


def test_a_number_changed_by_hand_is_the_experts_again(kb):
    feedback = verdicts(-1, stop=25)
    kb(FAN).tune(feedback)
    kb(FAN.replace("0.7", "1")).tune(feedback)
    assert kb.belief() == near((0.8 - 1) / 2, 0.02)


@pytest.mark.parametrize(("encoding", "mark"), [("utf-8", "\ufeff"), ("utf-16-be", "\ufeff"), ("cp1252", "")])
def test_only_the_number_changes_in_the_bytes_of_a_folders_files(tmp_path, encoding, mark):
    def written(rating):
        text = f"{mark}Stereotypes:\n  café:  # né\n    triggers: [{{when: always}}]\n    Ratings:\n"
        return f"{text}      Trip:\n        SPA: {rating}   # à voir".replace("\n", "\r\n").encode(encoding)

    (tmp_path / "a.yaml").write_text(HEAD)
    (tmp_path / "b.yaml").write_bytes(written(0.7))
    (proposal,) = Tuning(tmp_path, verdicts(-0.5), users=USERS).write()
    assert (tmp_path / "b.yaml").read_bytes() == written(proposal.change.number)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.yaml", "b.yaml", "tuning.json"]


def failing(monkeypatch, method, turn, error):
    real, turns = getattr(Path, method), count()

    def fail_once(*args):
        if next(turns) == turn:
            raise error
        return real(*args)

    monkeypatch.setattr(Path, method, fail_once)


@pytest.mark.parametrize("turn", range(3))
def test_a_full_disk_changes_nothing(kb, monkeypatch, tmp_path, turn):
    kb(FAN).tune(verdicts(-1, stop=25))
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    failing(monkeypatch, "write_bytes", turn, OSError(errno.ENOSPC, "No space left on device"))
    with pytest.raises(grundy.InputError, match="No space left"):
        kb.tune(verdicts(-1, start=25, stop=75))
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("turn", range(3))
def test_a_write_that_is_cut_off_counts_nothing_twice(kb, monkeypatch, turn):
    later = verdicts(-1, start=25, stop=75)
    kb(FAN).tune(verdicts(-1, stop=25))
    failing(monkeypatch, "replace", turn, KeyboardInterrupt())
    with pytest.raises(KeyboardInterrupt):
        kb.tune(later)
    kb.tune(later)
    assert kb.belief() == near((25 * 0.56 - 75) / 100, 0.02)


def test_what_was_passed_over_is_offered_again(kb):
    feedback = pl.concat([verdicts(-0.3), verdicts(0.2, "hike")])
    tuning = Tuning(kb(FAN.replace("0.7}", "0.7, hike: 0.7}")).path, feedback, users=USERS)
    first, second = tuning.proposals
    tuning.write([first])
    assert [each.change for each in kb.tune(feedback).proposals] == [second.change]
    assert not kb.tune(feedback).proposals


def test_an_edit_made_meanwhile_is_not_overwritten(kb):
    tuning = Tuning(kb(FAN).path, verdicts(-0.5), users=USERS)
    kb(FAN + "# mine\n")
    with pytest.raises(grundy.InputError, match="changed while it was tuned"):
        tuning.write()
    assert kb.text == FAN + "# mine\n"


@pytest.mark.parametrize("items", [pl.DataFrame({"item": ["x", "y"], "trip": ["spa", "hike"]}), None])
def test_item_ratings_count_through_the_catalogue_or_as_values_themselves(kb, items):
    stars = pl.col("verdict").replace_strict({"like": 5, "neutral": 3, "dislike": 1})
    ratings = verdicts(-0.5).select("user", item=pl.lit("spa" if items is None else "x"), rating=stars)
    kb(FAN).tune(ratings, items=items)
    assert kb.belief() == near(-0.5)


@pytest.fixture
def call(kb, run, tmp_path):
    def tune(feedback, *more):
        USERS.write_csv(users := tmp_path / "users.csv")
        (file := tmp_path / "said.csv").write_text(
            feedback if isinstance(feedback, str) else feedback.write_csv()
        )
        return run("tune", kb.path, "--users", users, "--feedback", file, *more)

    kb(FAN)
    return tune


def test_it_is_a_dry_run_by_default(kb, call):
    (proposal,) = json.loads(call(verdicts(-1, stop=100), "--json").stdout)["proposals"]
    assert (proposal["before"], proposal["after"], proposal["evidence"]["dislike"]) == (0.7, -0.86, 100)
    assert proposal["held_out_error"]["before"] == near(1.56**2, 1e-6)
    assert "trip.spa 0.7 → -0.86" in call(verdicts(-1, stop=100)).stdout
    assert kb.text == FAN and not kb.path.with_suffix(".tuning.json").exists()


def test_in_a_terminal_each_proposal_is_accepted_or_not(kb, call, run, monkeypatch, tmp_path):
    kb(FAN.replace("0.7}", "0.7, hike: 0.7}"))
    call(pl.concat([verdicts(-0.3), verdicts(0.2, "hike")]))
    monkeypatch.setattr(command, "interactive", lambda: True)
    run(
        "tune",
        kb.path,
        "--users",
        tmp_path / "users.csv",
        "--feedback",
        tmp_path / "said.csv",
        input="n\ny\n",
    )
    assert (kb.belief(), kb.belief("hike")) == (0.56, near(0.2))


@pytest.mark.parametrize(
    ("feedback", "message"),
    [
        ("user,facet,value,verdict\nu1,trip,spa,meh\n", 'row 2, column "verdict": "meh" is not a verdict'),
        ("user,facet,value,verdict\nu1,trips,spa,like\n", 'did you mean "trip"?'),
        ("user,facet,value,verdict\nu1,trip,hikes,like\n", 'column "value": "hikes" is not a value of trip'),
        ("user,facet,value,verdict\nu1,trip,,like\n", "the verdict is on nothing"),
        ("user,facet,value,verdict\nnobody,trip,spa,like\n", 'none of its users ("nobody") is in'),
        ("user,facet,value\nu1,trip,spa\n", 'there is no column "verdict"'),
        ("user,item,rating\nu1,x,5\n", "name a catalogue with --items"),
        ("user,item,rating\nu1,spa,1\n", "--scale 1 5"),
    ],
)
def test_bad_feedback_is_refused_with_its_cause(kb, call, feedback, message):
    result = call(feedback, "--write")
    assert result.exit_code == 1 and message in result.stderr and kb.text == FAN


def test_a_scale_says_what_ratings_mean(kb, call):
    call(USERS[:500].select("user", item=pl.lit("spa"), rating=1), "--scale", 1, 5, "--write")
    assert kb.belief() < -0.8


@pytest.mark.parametrize(("record", "message"), [('{"version": 2}', "reads version 1"), ("{", "is damaged")])
def test_a_record_that_cannot_be_read_stops_tuning(kb, call, record, message):
    kb.path.with_suffix(".tuning.json").write_text(record)
    assert message in call(verdicts(-1, stop=50), "--write").stderr and kb.text == FAN


def test_a_bundled_knowledge_base_is_never_written_to(run):
    result = run("tune", "travel", "--feedback", "any.csv", "--write")
    assert result.exit_code == 1 and "is never written to" in result.stderr


@pytest.mark.parametrize("catalogue", ["", "data: {items: items.csv}\n"])
def test_consultations_collect_the_feedback_that_tunes(kb, run, monkeypatch, tmp_path, catalogue):
    kb(fan_when("age >= 18") + catalogue)
    (tmp_path / "items.csv").write_text("item,trip\n=x,spa\n")
    monkeypatch.setattr("grundy.commands.consult.interactive", lambda: True)
    monkeypatch.setattr("grundy.commands.verdict.Prompt", lambda: type("", (), {"line": lambda *_: "d"})())
    for age in range(20, 40):
        run(
            "consult", kb.path, "--set", f"age={age}", "--set", "job=spy", "--feedback", tmp_path / "said.csv"
        )
    assert "spy" not in (tmp_path / "said.csv").read_text()
    run("tune", kb.path, "--feedback", tmp_path / "said.csv", "--write")
    assert kb.belief() == near((25 * 0.8 - 20) / 45, 0.02)


def test_on_real_ratings_nothing_is_proposed_that_clearly_or_much_harms_the_lists(public):
    folder = public("restaurants")
    tuning = Tuning("dining", folder / "rating_final.csv", data=folder)
    assert tuning.comparisons["with_present_knowledge"].gain >= -0.01
    assert tuning.error.after < tuning.error.before or not tuning.proposals
    assert len(tuning.proposals + tuning.withheld) >= 5 and "having no knowledge" in tuning.summary


def test_a_trigger_on_an_attribute_that_the_data_lack_stays(kb):
    kb(fan_when("visits >= 5")).path.write_text(
        kb.path.read_text().replace("lists:", "  visits: {type: event}\nlists:")
    )
    assert kb.changes(verdicts(0.8)) == [] and "visits >= 5" in kb.text


def test_no_test_is_moved_until_it_holds_for_everybody(kb):
    kb(fan_when("job == cook and age >= 40")).tune(verdicts(lambda user: 0.8 * (user["job"] == "cook")))
    assert kb.belief(job="cook", age=25) > 0 and kb.belief(job="cook", age=18) == 0


def test_what_would_give_check_a_new_warning_is_withheld(kb):
    """As a dislike, the boss's rating would outrank the fan's liking for everybody."""
    boss = "  boss: {priority: 2, triggers: [{when: always}], ratings: {trip: {spa: 0.3, hike: 0.7}}}\n"
    fan = "  fan:\n    triggers: [{when: age >= 77}]\n    ratings: {trip: {spa: 0.7}}\n"
    tuning = kb(boss + fan).tune(verdicts(-0.5), verdicts(0.2, "hike"))
    assert [(each.change.key[::2], each.withheld[:50]) for each in tuning.withheld] == [
        (("boss", "spa"), "check would warn that fan's rating of trip.spa nev")
    ]
    assert not grundy.check(kb.path).fails(strict=True) and kb.belief("hike") == near(0.2)


@pytest.mark.parametrize(
    ("declared", "ban"), [("taste: false", ""), ("exclusive: true", "  poor: {forbids: {budget: [high]}}\n")]
)
def test_a_facet_for_bans_only_gets_no_rating(kb, declared, ban):
    kb(FAN + ban).path.write_text(kb.path.read_text().replace("exclusive: true", declared))
    assert kb.changes(verdicts(0.8, "low", facet="budget"), verdicts(0.2)) == ["fan: trip.spa 0.7 → 0.25"]


def test_it_opens_with_a_verdict(kb, call):
    first, second = call(verdicts(lambda user: -0.5, stop=1000)).stdout.splitlines()[:2]
    assert first.startswith(
        "With these proposals, kb predicts opinions neither clearly better nor worse than having no"
    )
    assert second.startswith("It predicts opinions better than it does now: squared error")
    assert call(verdicts(0.56)).stdout.splitlines()[1].startswith("Nothing helps")


def test_what_lowers_the_error_but_makes_the_lists_worse_is_not_written(kb):
    """People dislike most spas, but all like the one that leads their list."""
    items = pl.DataFrame({"item": [f"i{at}" for at in range(15)], "trip": ["spa"] * 4 + ["hike"] * 11})
    said = pl.DataFrame({"item": ["i0", "i1", "i2", "i3", "i4", "i5", "i6"], "rating": [5, 1, 1, 1, 5, 5, 3]})
    items = items.with_columns(
        trip=pl.when(pl.col("item").is_in(["i4", "i5"])).then(pl.lit("city")).otherwise("trip")
    )
    kb(FAN.replace("0.7}", "0.7, city: 1}"))
    tuning = kb.tune(USERS[:300].select("user").join(said, how="cross"), items=items)
    assert tuning.withheld and all("lists" in each.withheld for each in tuning.withheld)
    assert "spa: 0.7" in kb.text and tuning.summary.splitlines()[1].startswith(
        "Nothing helps: with the changes found"
    )


@pytest.mark.parametrize(
    ("gain", "blind", "beliefs", "withdrawn"),
    [(0.1, True, 0.4, False), (0.1, False, 0.4, True), (0.1, True, 0, True), (-0.1, True, 0.4, True)],
)
def test_an_unsure_gain_passes_only_if_the_lists_have_nothing_to_lose(gain, blind, beliefs, withdrawn):
    def comparison(gain, error):
        return PairedComparison("", 1000, 1 + gain, 1, gain, error, gain - 2 * error, gain + 2 * error)

    facts = {"lists": comparison(gain, 0.1), "beliefs": comparison(beliefs, 0.01), "blind": blind}
    assert bool(TuningRules().actions("lists", {"": facts | {"chosen": "search"}})) == withdrawn


@pytest.mark.parametrize(
    ("liked", "rated", "blind"), [(0, False, False), (30, False, True), (30, True, False)]
)
def test_lists_are_blind_without_ratings_where_chance_does_as_well(kb, liked, rated, blind):
    items = pl.DataFrame({"item": [f"i{at}" for at in range(60)], "trip": ["spa"] * 10 + ["hike"] * 50})
    said = USERS[:300].select("user", item=pl.lit(f"i{liked}"), verdict=pl.lit("like"))
    tuning = kb(FAN).tune(said, items=items, **({"ratings": said.select("user", "item")} if rated else {}))
    assert tuning._vetoes.validation.lists_are_blind == blind


def test_ids_match_regardless_of_case(kb):
    said = verdicts(-0.5).select(pl.col("user").str.to_uppercase(), "verdict", item=pl.lit("X 1"))
    tuning = kb(FAN).tune(said, items=pl.DataFrame({"item": ["x1", "y"], "trip": ["spa", "hike"]}))
    assert tuning.rows == 4000 and kb.belief() == near(-0.5)


@pytest.mark.parametrize("column", ["age", "profile"])
def test_each_row_counts_with_the_attributes_that_it_carries(kb, column):
    def rows(age, balance):
        cell = age if column == "age" else json.dumps({"age": age})
        return verdicts(balance, stop=1000).with_columns(pl.lit(cell).alias(column))

    kb(fan_when("age >= 90")).tune(rows(95, -0.6), rows(20, 0))
    assert (kb.belief(age=95), kb.belief(age=20)) == (near(-0.6), 0)
