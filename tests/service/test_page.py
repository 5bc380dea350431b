import re
import shutil

import pytest
import yaml
from playwright.sync_api import expect

from benchmarks import generated
from grundy.frames.source import BUNDLED
from tests.service.browsers import HALF_SCREEN, LAPTOP, PHONE, in_both_browsers

MARKUP = "<img src=x onerror=alert(1)>"


def copy_as_test(page):
    page.evaluate("window.copied = null")
    page.get_by_role("button", name="Copy as test").click()
    expect(page.locator("#copy")).to_have_text("Copied")
    return page.evaluate("window.copied")


def field(page, name):
    return page.get_by_label(name, exact=True)


def node(page, name):
    return page.locator(f'.node[data-subject="{name}"]')


def has_status(page, name, status):
    expect(node(page, name)).to_have_attribute("data-status", status)


@in_both_browsers
def test_the_form_lights_the_graph_and_everything_says_why(visit, api, proxy):
    page = visit(proxy(api))
    has_status(page, "minor", "undecided")
    field(page, "age").fill("290")
    expect(page.locator(".field .fault").first).to_contain_text("120")
    field(page, "age").fill("29")
    page.get_by_label("company").select_option("friends")
    has_status(page, "party_goer", "active")
    page.get_by_role("radiogroup", name="has_children").get_by_label("yes").check()
    has_status(page, "party_goer", "excluded")
    has_status(page, "minor", "inactive")

    answer = api.post("/v1/infer", json={"age": 29, "company": "friends", "has_children": True}).json()
    bar, best = page.locator('.belief[data-subject="activity.beach"]'), answer["recommendations"][0]
    expect(bar).to_contain_text(f"{answer['beliefs']['activity']['beach']:.2f}")
    expect(page.locator(".item").first.locator(".name, .source, .reason")).to_have_text(
        [best["name"], best["source"], best["why"].removesuffix("; not checked: item.price <= max_price")]
    )
    expect(page.locator(".unchecked")).to_have_text("Not checked: item.price <= max_price")
    for target, words in (
        (node(page, "party_goer"), "parent excluded it"),
        (bar, "beach"),
        (page.locator(".item").first, "is number 1"),
        (page.locator("#sources"), "peers"),
    ):
        target.click()
        expect(page.locator("#explanation")).to_contain_text(words)

    asked = page.locator("#next-item .link").inner_text()
    page.locator("#next-item").get_by_role("button", name="dislike").dblclick(delay=80)
    expect(page.locator(".statement")).to_have_text([f"dislikes {asked}✕"])
    expect(page.locator("#next-item .link")).not_to_have_text(asked)
    expect(page.locator(".statement")).to_have_count(1)
    page.locator(".statement").click()
    expect(page.locator(".statement")).to_have_count(0)


def test_by_keyboard_alone(visit, api):
    page = visit(api)
    has_status(page, "minor", "undecided")

    def move_to(selector, key="Tab"):
        for _ in range(60):
            if page.evaluate("(wanted) => document.activeElement.matches(wanted)", selector):
                return
            page.keyboard.press(key)
        pytest.fail(f"{key} does not reach {selector}")

    move_to("[data-key=age]")
    page.keyboard.type("15")
    has_status(page, "minor", "active")
    move_to(".node")
    move_to("[data-subject=adult]", "ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("#explanation")).to_contain_text("adult is not active")
    move_to('[data-key="adult:That’s me"]')
    page.keyboard.press("Space")
    has_status(page, "adult", "active")
    expect(page.locator('[data-key="adult:That’s me"]')).to_be_focused()
    page.keyboard.press("Escape")
    expect(page.locator("#explanation")).to_contain_text("Click a stereotype")


def test_it_follows_saves(visit, serve, shop, edit, write):
    page = visit(serve(shop, tables={"users": write("users.csv", "user,age\nann,45\n")}))
    expect(page.locator("#tests-pill")).to_have_text("1 test passed")
    page.get_by_label("Load a user").fill("ann")
    page.keyboard.press("Enter")
    has_status(page, "young", "inactive")
    field(page, "age").fill("")
    has_status(page, "young", "undecided")
    page.get_by_role("button", name="The young save").click()
    expect(field(page, "age")).to_have_value("20")

    page.goto(page.url.partition("#")[0] + '#profile={"age":20,"prefers":{"price":{"high":-1}}}')
    expect(page.locator("#summary")).to_contain_text("1 of 2 items")
    expect(page.locator("#withheld li")).to_have_text("1 disliked (price: high)")
    has_status(page, "young", "active")
    shop.write_text(shop.read_text() + copy_as_test(page))
    expect(page.locator("#tests-pill")).to_have_text("2 tests passed")

    edit(shop, "age < 30", "aeg < 30")
    expect(page.locator("#errors")).to_contain_text("shop.yaml:11")
    has_status(page, "young", "active")

    edit(shop, "aeg < 30", "age < 30 and age > 40")
    expect(page.locator("#errors")).to_be_hidden()
    has_status(page, "young", "inactive")
    expect(field(page, "age")).to_have_value("20")
    expect(page.locator(".failure").first).to_contain_text("Expected: 0.5")
    expect(page.locator(".finding.warning").first).to_contain_text("young")


@in_both_browsers
def test_the_form_and_the_results_agree_through_saves(visit, serve, edit, tmp_path):
    folder = shutil.copytree(BUNDLED / "travel", tmp_path / "travel")
    source, tests, page = folder / "travel.yaml", folder / "tests.yaml", visit(serve(folder))
    page.get_by_label("Load a user").fill("traveller-001")
    page.keyboard.press("Enter")
    expect(field(page, "age")).to_have_value("51")
    expect(page.locator("#statements")).to_contain_text(
        re.compile(r"user: traveller-001.*\d+ ratings in the data")
    )
    field(page, "age").fill("")
    for hobby in ("hiking", "yoga"):
        field(page, hobby).check()
    page.get_by_label("Load a user").fill("")
    page.keyboard.press("Enter")

    field(page, "job").fill("lawer")
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("ArrowLeft")
    for each in (folder / "travellers.csv", source):
        edit(each, "yoga", "pilates")
    expect(page.locator("#notes")).to_contain_text('"yoga" is not a value of hobbies')
    page.keyboard.type("y")
    expect(field(page, "job")).to_have_value("lawyer")

    for _ in ("as it is", "reloaded"):
        expect(page.locator(".chips :checked + span")).to_have_text(["hiking", "wine"])
        expect(field(page, "age")).to_have_value("")
        expect(page.locator("#summary")).to_contain_text("drinks: alcohol")
        page.reload()
    assert "lawyer" in page.url.partition("#")[2]
    copied = copy_as_test(page)
    tests.write_text(f"tests:\n{copied}")
    assert "absent" in copied
    expect(page.locator("#tests-pill")).to_have_text("1 test passed")


def test_bad_answers_are_marked_and_switch_the_prompts_off(visit, api):
    page = visit(api)
    field(page, "dream_regions").fill("Asai")
    expect(page.locator(".message").filter(has_text="Asai")).to_contain_text(re.compile('"Asia".*Europe'))
    field(page, "age").fill("abc")
    field(page, "max_price").fill("-1")
    expect(page.locator("[aria-invalid=true]")).to_have_count(2)
    expect(page.locator("#notice")).to_contain_text("The results are old: 2 answers")
    for name in ("Copy as test", "Skip", "dislike"):
        expect(page.get_by_role("button", name=name, exact=True)).to_be_disabled()

    page.get_by_role("button", name="and 1 more").first.click()
    expect(page.locator('#beliefs [data-subject^="activity."]')).to_have_count(10)
    page.get_by_role("button", name="Clear").click()
    field(page, "Filter the stereotypes").fill("wine lover")
    expect(page.locator(".node").last).to_contain_text("wine_lover")
    page.get_by_placeholder("Why not…").fill("ibiza-club")
    page.keyboard.press("Enter")
    expect(page.locator("#explanation")).to_contain_text('did you mean "ibiza-clubs"')


@in_both_browsers
def test_it_says_when_the_server_stalls_and_tries_again(visit, api, proxy):
    page = visit(between := proxy(api), size=PHONE)
    has_status(page, "minor", "undecided")
    between.held.add("/expert/view")
    field(page, "age").fill("9")
    page.locator("#findings-title").scroll_into_view_if_needed()
    expect(page.locator("#notice")).to_contain_text("the results are old")
    assert 0 <= page.locator("#notice").bounding_box()["y"] < 200
    between.held.add("/health")
    between.held.remove("/expert/view")
    expect(page.locator("#live")).to_have_text("No answer")
    between.held.clear()
    has_status(page, "minor", "active")
    expect(page.locator("#live")).to_have_text("Live")


def test_questions_dates_and_the_example_of_a_tie(visit, serve, write, eventually):
    text = """
        version: 1
        attributes: {age: {type: number}, leaving: {type: date}}
        facets: {price: {values: [low]}}
        stereotypes:
          young: {contradicts: [late], triggers: [{when: age < 30}], ratings: {price: {low: 1}}}
          late: {triggers: [{when: leaving > today}], ratings: {price: {low: 0.5}}}
        """
    served = serve(write("kb.yaml", text).parent)
    copy = write("copy.yaml", text)
    eventually(lambda: served.get("/health").json()["errors"])
    page = visit(served, size=HALF_SCREEN)
    expect(page.locator("#findings-pill")).to_have_text("Not checked")
    form, banner = (page.locator(part).bounding_box() for part in ("#person", "#errors"))
    assert form["x"] + form["width"] <= banner["x"]
    copy.unlink()

    for question in ("Age?", "Leaving?"):
        expect(page.locator("#question .link")).to_have_text(question)
        page.get_by_role("button", name="Skip", exact=True).click()
    expect(page.locator("#question")).to_contain_text("No question is left")
    field(page, "leaving").fill("2999-01-31")
    has_status(page, "late", "active")

    page.locator(".finding").filter(has_text="tie at priority").get_by_text("Try the example").click()
    expect(page.locator(".explained .summary")).to_contain_text(["is active"] * 2)
    for name in ("young", "late"):
        expect(node(page, name)).to_have_class(re.compile("chosen"))
        expect(node(page, name)).to_be_in_viewport()


@pytest.mark.parametrize("size", [HALF_SCREEN, LAPTOP])
def test_what_matters_is_in_view(visit, api, size):
    page = visit(api, '/#profile={"age":15,"hobbies":["hiking","opera"],"is":["student"]}', size)
    expect(page.locator("#summary .ban")).to_have_count(2)
    for each in page.locator(".tag, .statement").all():
        expect(each).to_be_in_viewport(ratio=1)
    assert page.locator(".item .name").evaluate_all(
        "(all) => all.every((each) => each.scrollWidth <= each.clientWidth)"
    )


def test_names_stay_text_behind_a_token(visit, serve, write):
    named = {kind: f"{kind} {MARKUP}" for kind in ("kb", "attribute", "facet", "value", "stereotype", "item")}
    _, attribute, facet, value, stereotype, item = named.values()
    write("items.csv", f"item,name,{facet}\n1,{item},{value}\n")
    document = {
        "version": 1,
        "name": named["kb"],
        "description": MARKUP,
        "data": {"items": "items.csv"},
        "attributes": {attribute: {"type": "choice", "values": [value, "other"], "ask": MARKUP}},
        "facets": {facet: {"values": [value, "constructor"]}},
        "stereotypes": {
            stereotype: {
                "description": MARKUP,
                "triggers": [{"when": f'`{attribute}` == "{value}"'}],
                "ratings": {facet: {value: 1}},
            },
            "__proto__": {"is_a": [stereotype]},
        },
        "tests": [{"name": MARKUP, "profile": {attribute: value}, "expect": {"absent": [stereotype]}}],
    }
    page = visit(serve(write("kb.yaml", yaml.safe_dump(document)), token="a-token-of-some-length"))
    for token, fault in (("wrong", "That is not the token."), ("a-token-of-some-length", "")):
        page.locator("#token").fill(token)
        page.keyboard.press("Enter")
        expect(page.locator("#login-fault")).to_have_text(fault)
    page.locator(".test button").click()
    node(page, stereotype).click()
    for part in ("h1", "#description", "#form label", ".node", ".belief", ".item", ".summary", ".failure"):
        expect(page.locator(part).first).to_contain_text(MARKUP)
    has_status(page, "__proto__", "inactive")
    assert page.locator("img").count() == 1  # the logo


def test_200_stereotypes_stay_readable(visit, serve, tmp_path):
    page = visit(serve(generated.write(tmp_path, 200, tangled=True)))
    expect(page.locator(".node")).to_have_count(200)
    for width in (1440, 800):
        page.set_viewport_size({"width": width, "height": 900})
        page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
        boxes = page.locator(".node").evaluate_all("(all) => all.map((each) => each.getBoundingClientRect())")
        assert min(box["height"] for box in boxes) >= 20
        assert not [(a, b) for at, a in enumerate(boxes) for b in boxes[:at] if overlap(a, b)]
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    page.get_by_label("Filter the stereotypes").fill("s199")
    expect(page.locator(".node").last).to_have_text(re.compile("s199"))
    assert page.locator(".node").count() < 10


def test_a_date_has_a_date_field(visit, serve, write):
    stereotypes = "{late: {triggers: [{when: leaving < today}]}}"
    page = visit(
        serve(write("kb.yaml", f"attributes: {{leaving: {{type: date}}}}\nstereotypes: {stereotypes}\n"))
    )
    has_status(page, "late", "undecided")
    for date, status in (("2001-02-03", "active"), ("2999-02-03", "inactive")):
        page.locator('#form input[type="date"]').fill(date)
        has_status(page, "late", status)


def overlap(a, b):
    return all(a[low] < b[high] and b[low] < a[high] for low, high in (("left", "right"), ("top", "bottom")))
