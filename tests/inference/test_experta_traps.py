"""Each known fault of Experta 1.9.4, and that Grundy does not suffer from it."""

import gc
import logging
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest

import grundy
from grundy.inference.shell import Engine
from grundy.rules import MATCH, NOT, Active, Banned, Fact, Known, Rule, Rules


class Item(Fact):
    pass


class Stop(Fact):
    pass


class Start(Fact):
    pass


class Tying(Engine):
    @Rule(Start(), salience=1)
    def stop_all(self):
        self.declare(*(Stop(number=number) for number in range(50)))

    @Rule(Item(number=MATCH.one), Item(number=MATCH.other), NOT(Stop(number=MATCH.one)))
    def pair(self, one, other):
        self.fired.append((one, other))


def fired(*facts):
    engine = Tying()
    engine.fired = []
    engine.conclude(facts)
    return engine.fired


def test_a_cancelled_activation_never_fires():
    assert fired(*(Item(number=number) for number in range(12)), Start()) == []


def test_the_agenda_has_one_order():
    orders = {tuple(fired(*(Item(number=number) for number in range(6)))) for _ in range(5)}
    assert [len(order) for order in orders] == [36]


def test_importing_leaves_no_trace():
    script = (
        "import collections, logging, grundy; grundy.load('dining').session().why()\n"
        "assert not hasattr(collections, 'Mapping') and not logging.root.handlers"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_personal_data_stay_out_of_the_logs(travel, caplog):
    with caplog.at_level(logging.DEBUG):
        travel.session({"job": "spy"}).why()
    assert "spy" not in caplog.text


def test_the_rules_avoid_the_constructs_that_give_wrong_answers(travel):
    def elements(pattern):
        yield pattern
        if isinstance(pattern, tuple) and type(pattern).__name__ != "TEST":
            for part in pattern:
                yield from elements(part)

    found = [each for rule in travel.session().engine.get_rules() for each in elements(rule)]
    assert not {"EXISTS", "FORALL", "OR"} & {type(each).__name__ for each in found}
    assert {isinstance(each[0], Fact) for each in found if isinstance(each, NOT)} == {True}


def test_nothing_outlives_an_exception(travel):
    class Fragile(Rules):
        @Rule(Known(attribute="job", value="spy"), salience=850)
        def fail(self):
            raise RuntimeError

    session = travel.session({"age": 70}, rules=Fragile)
    with pytest.raises(RuntimeError):
        session.tell(age=15, job="spy")
    assert session.model == travel.infer({"age": 70})
    session.tell(age=30)
    assert session.model == travel.infer({"age": 30})


def test_awkward_names_and_values_stay_apart(write):
    path = write(
        "kb.yaml",
        """
        attributes: {self: {type: number}, a__b: {type: boolean}, 1: {type: choice, values: [1, true, 1.0]}}
        facets: {self: {values: [1, true, 1.0]}}
        stereotypes:
          1: {triggers: [{when: self == 1 and a__b}], ratings: {self: {1: 0.1, true: 0.2}}}
          __factid__: {triggers: [{when: '`1` == "1.0"'}], ratings: {self: {1.0: 1}}}
        """,
    )
    model = grundy.load(path).session({"self": 1, "a__b": True, "1": "1.0"}).run.model()
    assert model.beliefs == {"self": {"1": 0.1, "true": 0.2, "1.0": 1}}


def test_a_programmer_can_query_facts_and_add_rules(travel):
    class Careful(Rules):
        @Rule(Active(stereotype="parent"), NOT(Active(stereotype="hiker")))
        def no_summits(self):
            self.declare(Banned(facet="pace", value="strenuous"))

    session = travel.session({"age": 40, "has_children": True}, rules=Careful)
    assert session.model.forbidden == {"pace": ["strenuous"]}
    assert "An added rule forbids it." in str(session.why("kilimanjaro"))
    assert {fact["stereotype"] for fact in session.engine.find(Active)} == set(session.model.stereotypes)
    session.tell(hobbies=["hiking"])
    assert session.model.forbidden == {}


def test_an_engine_that_a_program_holds_follows_the_session(travel):
    session = travel.session({"age": 70})
    engine = session.engine
    assert not engine.find(Active, stereotype="minor")
    session.tell(age=15)
    assert engine.find(Active, stereotype="minor")


def test_threads_explain_on_borrowed_engines_without_mixing_people(travel):
    people = [{"age": age} for age in range(10, 90, 2)]
    expected = [travel.session(each, rules=Rules).why("pace") for each in people]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda each: travel.session(each).why("pace"), people)) == expected


def test_engines_leak_no_memory(write):
    kb = grundy.load(write("kb.yaml", "stereotypes: {a: {triggers: [{when: always}]}}"))

    def held_after(count):
        for _ in range(count):
            kb.session(rules=Rules)
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        before = held_after(3)
        assert held_after(10) - before < 30_000
    finally:
        tracemalloc.stop()
