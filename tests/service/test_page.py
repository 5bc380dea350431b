import re
import shutil

import pytest
import yaml
from playwright.sync_api import expect, sync_playwright

from benchmarks import generated

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
MARKUP = "<img src=x onerror=alert(1)>"

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def visit(browser):
    """Opens a server's page; and fails on a script error, or a request to anywhere else."""
    page, faults = browser.new_page(viewport={"width": 1440, "height": 900}), []
    page.set_default_timeout(60_000)
    page.on("pageerror", faults.append)

    def go(served):
        page.on("request", lambda request: request.url.startswith(served.url) or faults.append(request.url))
        page.goto(served.url)
        return page

    yield go
    page.close()
    assert faults == []


def node(page, name):
    return page.locator(f'.node[data-subject="{name}"]')


def has_status(page, name, status):
    expect(node(page, name)).to_have_attribute("data-status", status)


def test_the_form_lights_the_graph_and_everything_says_why(visit, api):
    page = visit(api)
    has_status(page, "minor", "undecided")
    page.get_by_label("age", exact=True).fill("290")
    expect(page.locator(".field .fault").first).to_contain_text("120")
    page.get_by_label("age", exact=True).fill("29")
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
    page.locator("#next-item").get_by_role("button", name="dislike").click()
    expect(page.locator(".statement")).to_contain_text(f"dislikes {asked}")
    expect(page.locator("#next-item .link")).not_to_have_text(asked)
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
    move_to('[data-key="That’s me"]')
    page.keyboard.press("Space")
    has_status(page, "adult", "active")
    expect(page.locator('[data-key="That’s me"]')).to_be_focused()
    page.keyboard.press("Escape")
    expect(page.locator("#explanation")).to_contain_text("Click a stereotype")


def test_it_follows_saves(visit, serve, shop, edit, write):
    page = visit(serve(shop, tables={"users": write("users.csv", "user,age\nann,45\n")}))
    expect(page.locator("#tests-pill")).to_have_text("1 test passed")
    page.get_by_label("Load a user").fill("ann")
    page.keyboard.press("Enter")
    has_status(page, "young", "inactive")
    page.get_by_label("age", exact=True).fill("")
    has_status(page, "young", "undecided")
    page.get_by_role("button", name="The young save").click()
    expect(page.get_by_label("age", exact=True)).to_have_value("20")

    has_status(page, "young", "active")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.get_by_role("button", name="Copy as test").click()
    shop.write_text(shop.read_text() + page.evaluate("navigator.clipboard.readText()"))
    expect(page.locator("#tests-pill")).to_have_text("2 tests passed")

    edit(shop, "age < 30", "aeg < 30")
    expect(page.locator("#errors")).to_contain_text("shop.yaml:11")
    has_status(page, "young", "active")

    edit(shop, "aeg < 30", "age < 30 and age > 40")
    expect(page.locator("#errors")).to_be_hidden()
    has_status(page, "young", "inactive")
    expect(page.get_by_label("age", exact=True)).to_have_value("20")
    expect(page.locator(".failure").first).to_contain_text("expected 0.5")
    expect(page.locator(".finding.warning").first).to_contain_text("young")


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


def overlap(a, b):
    return all(a[low] < b[high] and b[low] < a[high] for low, high in (("left", "right"), ("top", "bottom")))
