"""The expert's page on a server with a store."""

from playwright.sync_api import expect

from tests.service.browsers import in_both_browsers
from tests.service.grocer import KNOWLEDGE, write_grocer


@in_both_browsers
def test_the_page_shows_what_happened(visit, serve, proxy, tmp_path, eventually):
    (other := tmp_path / "next.yaml").write_text(KNOWLEDGE.replace("cheese: 0.8", "sweet: 0.8"))
    server = serve(write_grocer(tmp_path), store=str(tmp_path / "shop.db"), variant=str(other))
    page = visit(proxy(server))
    page.get_by_role("button", name="What happened").click()
    expect(page.locator("#activity")).to_contain_text("No answer was given")
    for n in range(60):
        body = {"profile": {"age": 50, "allergies": [], "user": f"u{n}"}, "among": ["cheese0", "wine0"]}
        answer = server.post("/v1/recommend", json=body).json()
        server.post(
            "/v1/events", json={"events": [{"answer": answer["id"], "item": "wine0", "event": "buy"}]}
        )
    eventually(lambda: server.get("/expert/activity").json()["ratings"][1]["shown"] == 60)
    page.get_by_role("button", name="Refresh").click()
    expect(page.locator(".verdict")).to_contain_text("No clear difference")
    expect(page.locator("#activity-stereotypes tr").last).to_contain_text("older60100.0%")
    expect(page.locator("#activity-ratings tr").nth(1)).to_contain_text("older kind: cheese+0.80.0% of 60")
    expect(page.locator("#activity-ratings tr").nth(1)).to_contain_text("speaks against it")
    expect(page.locator("#activity figure .key")).to_have_count(4)
    page.keyboard.press("Escape")
    expect(page.locator("#activity")).to_be_hidden()


def test_the_page_follows_stored_users_and_items_and_logs_nothing(visit, serve, tmp_path):
    (other := tmp_path / "next.yaml").write_text(KNOWLEDGE.replace("young", "youthful"))
    server = serve(write_grocer(tmp_path), store=str(tmp_path / "shop.db"), variant=str(other))
    users = [f"u{n}" for n in range(9)]
    for user in users:
        server.ask("PUT", f"/v1/users/{user}", json={"age": 20, "allergies": []})
    in_b = next(
        user for user in users if server.post("/v1/infer", json={"user": user}).json()["variant"] == "B"
    )
    page = visit(server)
    page.locator("#user").fill(in_b)
    page.locator("#user").press("Enter")
    expect(page.get_by_label("age", exact=True)).to_have_value("20")
    page.locator('.node[data-subject="young"]').click()
    expect(page.locator("#explanation")).to_contain_text("age < 35")
    expect(page.locator('#items [data-subject="snack0"]')).to_be_visible()
    server.ask("DELETE", "/v1/items/snack0")
    expect(page.locator('#items [data-subject="snack0"]')).to_have_count(0)
    expect(page.locator("#live")).to_have_text("Live")
    assert server.get("/expert/activity").json()["periods"] == []
