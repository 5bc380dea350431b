import threading


def thrift(served):
    return served.post("/v1/infer", json={"age": 20}).json()["beliefs"]["price"]["low"]


def test_a_broken_edit_leaves_the_last_good_knowledge(serve, shop, edit, eventually, caplog):
    served = serve(shop)
    edit(shop, "low: 0.5", "low: 0.6")
    eventually(lambda: thrift(served) == 0.6)
    good = served.get("/health").json()

    edit(shop, "age < 30", "aeg < 30")
    (error,) = eventually(lambda: served.get("/health").json()["errors"])
    assert (error["file"], error["line"]) == (str(shop), 11) and 'did you mean "age"' in error["message"]
    assert served.get("/health").json() == good | {"status": "stale", "errors": [error]}
    assert thrift(served) == 0.6
    for path, body in (("infer", {}), ("infer", {"age": "x"}), ("why", {"profile": {}})):
        reply = served.post(f"/v1/{path}", json=body).json()
        assert (reply["revision"], reply["stale"]) == (good["revision"], True)
    eventually(lambda: "shop.yaml:11" in caplog.text)

    edit(shop, "aeg < 30", "age < 31")
    eventually(lambda: served.get("/health").json()["status"] == "ok")
    assert served.post("/v1/infer", json={"age": 30}).json()["stereotypes"] == {"young": 1}


def test_a_file_that_goes_and_comes_back(serve, shop, eventually):
    served, text = serve(shop), shop.read_text()
    shop.unlink()
    eventually(lambda: served.get("/health").json()["status"] == "stale")
    assert thrift(served) == 0.5
    shop.write_text(text.replace("0.5", "0.7"))
    eventually(lambda: thrift(served) == 0.7)


def test_a_new_file_in_a_folder(serve, shop, write, eventually):
    served = serve(shop.parent)
    write("more.yaml", "stereotypes: {old: {triggers: [{when: age > 70}]}}")
    eventually(lambda: served.post("/v1/infer", json={"age": 80}).json()["stereotypes"] == {"old": 1})


def test_the_catalogue_is_watched_even_before_it_exists(serve, shop, write, edit, eventually):
    served = serve(shop)

    def best():
        return served.post("/v1/infer", json={"age": 20}).json()["recommendations"][0]["item"]

    write("goods.csv", "item,price\nrice,low\n")
    eventually(lambda: best() == "rice")
    edit(shop, "goods.csv", "wares.csv")
    (error,) = eventually(lambda: served.get("/health").json()["errors"])
    assert error["file"].endswith("wares.csv") and best() == "rice"
    write("wares.csv", "item,price\noats,low\n")
    eventually(lambda: best() == "oats")


def test_no_request_sees_half_a_reload(serve, shop, eventually):
    served, one = serve(shop), shop.read_text()
    other = one.replace("young", "junior").replace("{low: 0.5}", "{high: 0.9}")

    def ask():
        answer = served.post("/v1/batch", json={"profiles": [{"age": 20}] * 20, "top": 1}).json()
        return {(*each["stereotypes"], each["recommendations"][0]["item"]) for each in answer["results"]}

    def keep_saving():
        for text in [other, one] * 2 + [other]:
            before = served.get("/health").json()["revision"]
            (draft := shop.with_suffix(".draft")).write_text(text)
            draft.replace(shop)
            eventually(lambda: served.get("/health").json()["revision"] != before)  # noqa: B023

    (editor := threading.Thread(target=keep_saving)).start()
    seen = []
    while editor.is_alive():
        seen.append(ask())
    assert set(map(frozenset, seen)) == {frozenset({("young", "bread")}), frozenset({("junior", "caviar")})}
