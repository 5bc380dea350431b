import pytest

import grundy

NUTTY = {"brownie", "pecan"}


def test_an_answer_is_logged_with_its_profile_and_reasons(live):
    answer = live.recommend({"user": "ann"}, n=2)
    logged = live.store.answers.get([answer.id])[answer.id]
    assert logged.items == [each.item for each in answer.recommendations]
    assert (logged.user, logged.profile["allergies"], logged.stereotypes) == ("ann", ["nuts"], {"young": 1})
    assert logged.details["reasons"][0] == [0.6, "stereotypes", "for kind: cake"]


def test_own_events_count_in_the_next_answer(live, offered):
    live.record([{"user": "cat", "item": "apple", "event": "Buy"}])
    answer = live.recommend({"user": "cat"})
    assert answer.recommendations[0].item == "pecan"
    assert "unknown_user" not in answer.to_dict()
    live.record([{"user": "cat", "item": "apple", "event": "complaint"}])
    assert offered({"user": "cat"}) == {"rye", "bagel", "brownie", "sponge"}


def test_a_visitor_is_remembered_by_their_answers(live):
    answer = live.recommend({}, visitor="v1")
    live.record([{"answer": answer.id, "item": "apple", "event": "click"}])
    assert live.recommend({}, visitor="v1").recommendations[0].item == "pecan"
    assert "history" not in live.view({}, visitor="v2").profile


@pytest.mark.parametrize(
    ("event", "field"),
    [
        ({"event": "clack"}, "event"),
        ({"item": "moon"}, "item"),
        ({"rating": 4}, "rating"),
        ({"event": "rate"}, "rating"),
    ],
)
def test_a_bad_event_is_refused_by_field(live, event, field):
    good = {"user": "ann", "item": "rye", "event": "click"}
    with pytest.raises(grundy.InputError) as error:
        live.record([good, good | event])
    assert error.value.field == f"events[1].{field}"
    assert live.store.events.after(0) == []


def test_a_stored_user_keeps_their_bans(live, offered):
    live.put_user(7, {"allergies": "Nuts", "age": 20})
    assert live.patch_user("7", {"age": None}) == {"user": "7", "allergies": ["nuts"]}
    assert not offered({"user": 7}) & NUTTY
    assert not offered({"user": 7, "age": 40}) & NUTTY
    for blank in (None, ""):
        assert not offered({"user": 7, "Allergies": blank}) & NUTTY
    assert offered({"user": 7, "allergies": []}) >= NUTTY


def test_the_store_holds_over_the_file_until_the_file_changes(live, offered, bakery):
    live.patch_user("ann", {"allergies": ["egg"]})
    assert offered({"user": "ann"}) == {"rye", "apple", "pecan"}
    view = live.view({"user": "ann"})
    assert {each.item for each in view.kb.session(view.profile).recommend()} == {"rye", "apple", "pecan"}
    live.patch_user("bob", {"allergies": ["egg"]})
    bakery.with_name("users.csv").write_text("user,age,allergies\nbob,70,nuts\n")
    live.use(grundy.load(bakery))
    assert offered({"user": "bob"}) == {"rye", "apple"}


def test_a_preference_can_be_taken_back(live, offered):
    live.put_user("cat", {"prefers": {"kind": {"pie": -1, "cake": -1}}})
    live.patch_user("cat", {"prefers": {"kind": {"pie": None}}})
    assert offered({"user": "cat"}) == {"rye", "bagel", "apple", "pecan"}


def test_a_near_miss_of_a_stored_id_and_a_context_are_refused(live):
    live.put_user("cat", {"allergies": ["nuts"]})
    with pytest.raises(grundy.InputError, match='somebody has "cat"'):
        live.recommend({"user": "Cat", "age": 30})
    with pytest.raises(grundy.InputError, match="each request"):
        live.patch_user("cat", {"season": "winter"})


@pytest.mark.parametrize(("typed", "meant"), [("Cat", "cat"), ("ANN", "ann")])
def test_an_event_for_a_near_miss_of_a_user_is_refused(live, typed, meant):
    live.put_user("cat", {"age": 20})
    events = [{"user": user, "item": "rye", "event": "click"} for user in (meant, "newcomer", typed)]
    with pytest.raises(grundy.InputError, match=f'somebody has "{meant}"') as refused:
        live.record(events)
    assert refused.value.field == "events[2].user"
    assert live.record(events[:2]).recorded == 2


@pytest.mark.parametrize("typed", ["U-007", "u-7", "u 007", "u_07", "ｕ7"])
def test_the_store_and_the_files_have_the_same_near_misses(live, bakery, typed):
    live.put_user("u-007", {"allergies": ["nuts"]})
    bakery.with_name("users.csv").write_text("user,allergies\nu-007,nuts\n")
    for advisor in (live, grundy.load(bakery).advisor):
        with pytest.raises(grundy.InputError, match='somebody has "u-007"'):
            advisor.recommend({"user": typed, "age": 30})
    with pytest.raises(grundy.InputError, match='somebody has "u-007"'):
        live.record([{"user": typed, "item": "rye", "event": "buy"}])


def test_users_with_nearly_the_same_id_can_both_be_put(live, offered):
    live.put_user("a.nn", {"allergies": []})
    assert offered({"user": "a.nn"}) - offered({"user": "ann"}) == NUTTY
    with pytest.raises(grundy.InputError, match='somebody has "bob"'):
        live.put_user("Bob", {})


def test_a_renamed_attribute_does_not_lift_a_stored_ban(live, bakery):
    live.put_user("cat", {"allergies": ["nuts"]})
    bakery.write_text(bakery.read_text().replace("allergies", "avoids"))
    live.use(grundy.load(bakery))
    with pytest.raises(grundy.InputError, match="no attribute now"):
        live.recommend({"user": "cat"})


def test_a_deleted_user_comes_back_only_by_being_put(live, offered, tmp_path, run):
    live.put_user("cat", {"age": 20})
    assert (live.delete_user("cat"), live.delete_user("ann")) == (False, True)
    for user in ("cat", "ann"):
        with pytest.raises(grundy.InputError, match="was deleted"):
            live.recommend({"user": user, "age": 20})
        assert live.record([{"user": user, "item": "rye", "event": "buy"}]).dropped == 1
        with pytest.raises(grundy.InputError, match="no user"):
            live.patch_user(user, {"age": 20})
    run("export", tmp_path / "shop.db", "-o", tmp_path / "out")
    assert {len(file.read_text().splitlines()) for file in (tmp_path / "out").iterdir()} == {1}
    live.put_user("ann", {"allergies": ["egg"]})
    assert offered({"user": "ann"}) == {"rye", "apple", "pecan"}


def test_people_are_split_evenly_and_the_same_way_at_each_visit(bakery):
    other = bakery.with_name("other.yaml")
    other.write_text(bakery.read_text().replace("attributes:", "attributes:\n  hungry: {type: boolean}"))
    with grundy.LiveAdvisor(
        grundy.load(bakery), bakery.with_name("ab.db"), variant=grundy.load(other)
    ) as live:
        sides = [live.view({"age": 20}, visitor=number).variant for number in range(200)]
        assert 70 < sides.count("A") < 130
        assert sides == [live.view({"hungry": True}, visitor=number).variant for number in range(200)]
        for age in range(20, 30):
            seasons = ({"age": age, "season": each} for each in ("winter", "summer"))
            assert len({live.recommend(each).variant for each in seasons}) == 1
        with pytest.raises(grundy.InputError, match="hungy"):
            live.recommend({"hungy": True})


def test_a_blank_count_does_not_hide_stored_events(live, offered):
    live.record([{"user": "cat", "item": "rye", "event": "complaint"}])
    assert not offered({"user": "cat", "complaint": None}) & {"apple", "pecan"}
