import pytest

import grundy

TIES = """
contradictions: {policy}
attributes:
  a: {{type: boolean}}
  b: {{type: boolean}}
  weak: {{type: boolean}}
  risky: {{type: boolean}}
  idle: {{type: number}}
facets:
  budget: {{values: [low, mid, high], exclusive: true}}
  fun: {{values: [clubs, beer]}}
stereotypes:
  worker:
    triggers: [{{when: a}}]
    contradicts: [student]
    ratings: {{budget: {{high: 0.5}}, fun: {{clubs: -0.5}}}}
  student: {{triggers: [{{when: a and b}}], ratings: {{budget: {{low: 0.9}}, fun: {{clubs: 0.9}}}}}}
  faint: {{triggers: [{{when: weak, probability: 0.1}}], ratings: {{fun: {{beer: 0.1}}}}}}
  minor: {{triggers: [{{when: risky, probability: 0.1}}], forbids: {{fun: [beer]}}}}
"""
TIED = {"a": True, "b": True, "weak": False, "risky": False}


@pytest.fixture
def ties(write):
    return lambda policy="priority": grundy.load(write("kb.yaml", TIES.format(policy=policy)))


def keys(session):
    return [question.key for question in session.questions()]


def test_tell_and_forget_withdraw_conclusions(travel):
    session = travel.session({"age": 15})
    session.tell("age", 30)
    session.tell({"is": ["hiker"]}, job="lawyer")
    assert session.model == travel.infer({"age": 30, "job": "lawyer", "is": ["hiker"]})
    session.forget("age", "is")
    assert session.model == travel.infer({"job": "lawyer"})
    assert session.next_question().key == "age"


def test_record_counts_events(travel):
    session = travel.session()
    session.record("booked_spa")
    assert "spa_regular" not in session.model.stereotypes
    session.record("booked_spa")
    assert session.model.stereotypes["spa_regular"] == 0.9
    with pytest.raises(grundy.InputError, match="not an event"):
        session.record("age")


def test_a_refused_answer_changes_nothing(travel):
    session = travel.session({"age": 30})
    with pytest.raises(grundy.InputError):
        session.tell(job="lawyer", age=300)
    assert session.profile == {"age": 30}


def test_bans_come_first_then_the_most_informative_and_nothing_needless(ties):
    session = ties().session()
    assert keys(session) == ["risky", "a", "b", "weak"]
    session.tell(a=False)
    assert keys(session) == ["risky", "weak"]
    session.add({"is_not": ["minor"], "is": ["faint"]})
    assert session.next_question() is None


def test_nothing_is_asked_twice_even_after_a_resume(travel):
    session, asked = travel.session(), []
    while question := session.next_question():
        asked.append(question.key)
        session.answer(question, None)
    assert asked[:2] == ["age", "max_price"]
    assert len(asked) == len(set(asked))
    assert travel.session(session.profile).next_question() is None


def test_ties_are_put_to_the_person(ties):
    session = ties().session(TIED)
    assert keys(session) == ["student or worker", "budget.*", "fun.clubs"]
    _, budget, clubs = session.questions()
    assert list(budget.options) == ["high", "low"]
    session.answer(budget, "high")
    session.answer(clubs, "dislike")
    assert session.model.beliefs == {"budget": {"high": 1}, "fun": {"clubs": -1}}
    session.answer(session.next_question(), "student")
    assert session.model.stereotypes == {"student": 1}
    assert session.next_question() is None


def test_union_leaves_no_question(ties):
    assert keys(ties("union").session(TIED)) == []
    assert len(keys(ties("ask").session(TIED))) == 3


def test_the_newer_word_holds(travel):
    session = travel.session({"is_not": ["hiker"], "is": ["skier"]})
    session.add({"is": ["hiker"]})
    assert session.profile == {"is": ["hiker", "skier"]}
