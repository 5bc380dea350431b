import pytest

import grundy

CHARLIE = {"age": 27, "gender": "male", "job": "IT consultant"}


@pytest.mark.parametrize(
    ("profile", "subject", "words"),
    [
        (CHARLIE, "professional", 'is true (age is 27 and job is "IT consultant"), which gives 0.8'),
        (CHARLIE, "traveller", "inherited from adult (1)"),
        (CHARLIE, "distance.long", "0.56 + 0.4 − 0.56 × 0.4 = 0.736"),
        (CHARLIE, "Distance: Long", "0.8 × 0.7 = 0.56"),
        (CHARLIE, "distance", "long has a belief of 0.736"),
        (CHARLIE, "hostel", "No active stereotype rates it"),
        (CHARLIE | {"age": 61}, "professional", "[age < 60] is false (age is 61)"),
        ({"job": "lawyer"}, "professional", "undecided while age is unknown"),
        ({"age": 20}, "backpacker", "company and job are unknown"),
        (CHARLIE, "outdoor_type", "no descendant is active"),
        (CHARLIE | {"is_not": ["adult"]}, "professional", "the person rejects adult, from which it descends"),
        (CHARLIE | {"is": ["student"]}, "professional", "the person claims to be student"),
        (
            {"age": 25, "has_children": True, "company": "friends"},
            "party_goer",
            "parent has the higher priority (12 against 5)",
        ),
        ({"hobbies": ["opera", "museums"]}, "culture_lover", "0.9 + 0.8 − 0.9 × 0.8 = 0.98"),
        ({"age": 15}, "theme parks", "overridden by teenager, which rates theme parks 0.3"),
        (CHARLIE | {"has_children": True}, "distance.long", "outranked by parent, which rates long -0.4"),
        ({"hobbies": ["skiing"]}, "wildlife", "only cancels what it inherits"),
        (
            CHARLIE | {"prefers": {"distance": {"long": -1}}},
            "distance.long",
            "The person says -1, which replaces that",
        ),
        (CHARLIE | {"prefers": {"price": {"low": 1}}}, "price.high", "The person prefers low"),
        ({"age": 15}, "alcohol", "minor forbids it, and it applies: [age < 18] is true"),
        ({"age": 15, "is_not": ["minor"]}, "alcohol", "A ban holds even if the stereotype is set aside"),
        ({}, "bordeaux-wine", "cannot be ruled out while age is unknown"),
        (CHARLIE | {"max_price": 900}, "A villa in the Maldives", "its price is 4800 and max_price is 900"),
        (CHARLIE, "maldives", "Not checked: [item.price <= max_price]"),
        ({}, None, "No stereotype fits"),
    ],
)
def test_why_says(travel, profile, subject, words):
    assert words in str(travel.session(profile).why(subject))


def test_why_as_data(travel):
    session = travel.session(CHARLIE | {"has_children": True})
    ratings = session.why("distance", "long").to_dict()["ratings"]
    assert {(each["stereotype"], each["fate"], each["by"], each["weight"]) for each in ratings} == {
        ("parent", "counts", None, -0.32),
        ("professional", "outranked", "parent", 0),
        ("man", "outranked", "parent", 0),
    }
    assert session.why("hiker").to_dict()["unknown"] == ["hobbies"]


def test_an_unknown_subject_gets_a_suggestion(travel):
    with pytest.raises(grundy.InputError, match='did you mean "professional"'):
        travel.session().why("profesional")
