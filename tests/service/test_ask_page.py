"""The visitors' page in real browsers."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from grundy.store import Store
from tests.bakery import LOAF, bakery
from tests.service.browsers import PHONE, in_both_browsers


def press(page, name):
    page.get_by_role("button", name=name).click()


@in_both_browsers
def test_a_visit_on_a_phone_behind_a_proxy(visit, serve, proxy, write, eventually, tmp_path):
    source = bakery(write)
    goods = tmp_path / "goods.csv"
    goods.write_text(goods.read_text("utf-8").replace(",/ask", ",/shop/advice/ask"), "utf-8")
    served = proxy(serve(source, public=True, store=str(tmp_path / "shop.db")))
    page = visit(served, "/ask?context.season=summer", PHONE)
    heading, keyboard = page.locator("#heading"), page.keyboard
    page.get_by_label("How old are you?").fill("200")
    keyboard.press("Enter")
    expect(page.locator("#problem")).to_contain_text("from 0 to 120")
    page.get_by_label("How old are you?").fill("30")
    keyboard.press("Enter")

    expect(heading).to_have_text("Any allergies? Optional")
    expect(heading).to_be_focused()
    for key in ("Tab", "Space", "Enter"):
        keyboard.press(key)
    expect(page.get_by_label("What may it cost?")).to_be_focused()
    page.reload()
    expect(page.locator("#progress")).to_have_text("Question 3 of about 3")
    press(page, "Back")
    expect(page.get_by_label("Nuts")).to_be_checked()
    press(page, "Next")
    press(page, "Skip")

    names = page.locator("#suggestions h3")
    expect(names).to_contain_text(["Rum baba", LOAF])
    expect(page.locator(".warning")).to_contain_text("not checked against a question that you left open")
    expect(page.locator("img")).to_have_count(1)
    expect(page.locator("img")).to_have_js_property("complete", True)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    page.evaluate(
        "addEventListener('click', (event) => event.target.closest('a[target]') && event.preventDefault())"
    )
    page.get_by_role("link", name="Rum baba").click()
    page.get_by_role("button", name="Not for me").first.dblclick()
    expect(page.locator("#change")).to_be_focused()
    expect(names).to_contain_text([LOAF])
    press(page, "Undo")
    expect(names).to_have_count(2)
    with Store(tmp_path / "shop.db") as store:
        eventually(lambda: len(store.events.after(0)) == 2)
        assert {(each.item, each.event) for each in store.events.after(0)} == {
            ("zz1", "click"),
            ("zz1", "shown"),  # the dislike, withdrawn
        }

    page.locator(".review").get_by_role("button", name="How old").click()
    page.get_by_label("How old are you?").fill("12")
    keyboard.press("Enter")
    expect(names).to_have_count(1)
    page.get_by_role("link", name="Deutsch").click()
    expect(page.locator(".results")).to_contain_text("1 Angebot ist für Sie womöglich ungeeignet – Rum")
    assert "zz" not in page.content()


def test_a_failed_request_is_said_and_loses_nothing(visit, serve, write):
    page = visit(serve(bakery(write)), "/ask")
    page.get_by_label("How old are you?").fill("30")
    page.route("**/ask/step", lambda route: route.fulfill(status=429), times=1)
    press(page, "Next")
    expect(page.locator("#failure")).to_contain_text("too many requests")
    press(page, "Try again")
    expect(page.locator("#heading")).to_contain_text("Any allergies?")
    expect(page.locator("#failure")).to_be_empty()


@pytest.fixture
def site(tmp_path):
    """Another origin, which serves the files of tmp_path/site."""
    (tmp_path / "site").mkdir()
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@in_both_browsers
def test_one_line_embeds_it_with_context(visit, serve, proxy, write, site, tmp_path):
    served = proxy(serve(bakery(write), public=True, origins=(site,)))
    line = (
        f"""<script src="{served.url}/ask/embed.js" data-context='{{"season": "summer"}}' async></script>"""
    )
    (tmp_path / "site" / "index.html").write_text(f'<!doctype html><html lang="de"><body>{line}')
    page = visit(SimpleNamespace(url="http://127.0.0.1:"), site.rpartition(":")[2])
    frame = page.frame_locator("iframe")
    frame.get_by_label("Wie alt sind Sie?").fill("30")
    press(frame, "Weiter")
    expect(frame.locator("#heading")).to_contain_text("Allergien")
    frame.get_by_label("Nüsse").check()
    press(frame, "Vorschläge jetzt zeigen")
    expect(frame.locator("#suggestions h3")).to_have_count(2)  # no nuts, and no Stollen in summer
    expect(frame.get_by_role("link", name="Rumkuchen")).to_have_attribute("href", f"{site}/ask?baba")
    expect(page.locator("iframe")).to_have_attribute("title", "Die Bäckerei")
    page.wait_for_function("document.querySelector('iframe').offsetHeight > 700")
    page.reload()
    expect(frame.locator("#suggestions h3")).to_have_count(2)
