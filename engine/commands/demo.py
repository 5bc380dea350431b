"""What `make demo` shows: a consultation, the hand-over to a history, and a shop that learns from clicks."""

import random
import shlex
import tempfile
from pathlib import Path

from ..api.knowledge_base import load
from ..api.live.advisor import LiveAdvisor
from .main import main
from .terminal import interactive, show, show_table

CHARLIE = "--set age=27 --set gender=male --set 'job=IT consultant' --set hobbies=diving --set max_price=4000"
SCRIPTED = [f"consult travel {CHARLIE} --top 3", f"why travel distance.long {CHARLIE}"]
SKIER = "--set age=34 --set hobbies=skiing --set max_price=3000"
FOOD = "amalfi-food douro-port tuscany-farm"
AFTERWARDS = {
    "A newcomer's list rests on stereotypes.": f"recommend travel {SKIER} -n 3",
    "With a few likes, collaborative filtering takes over.": (f"recommend travel {FOOD} {SKIER} -n 3"),
    "In a shared account the tastes take turns. The first run compiles for a while.": (
        f"recommend travel {FOOD} alps-ski tatra-ski lapland-winter {SKIER} --set shared=yes -n 4"
    ),
}

# The simulated shop: the expert expects retirees to like culture, but these ones click on wildlife.
RETIREE = {"age": 70, "job": "retired", "max_price": 6000}
TRUE_TASTE = "wildlife"
CLICK_RATES = {True: 0.4, False: 0.03}  # by whether a trip has that taste
ROUNDS, VISITS = 15, 20  # the advisor learns after each round of visits
LISTED = 3


def _run(line: str) -> None:
    show(f"$ grundy {line}")
    main(shlex.split(line), standalone_mode=False)
    show("")


def _show_list(shop: LiveAdvisor, visitor: str) -> None:
    entries = shop.recommend(RETIREE, LISTED, visitor=visitor).to_dict()["recommendations"]
    show_table(["trip", "why"], [(each["name"], each["why"]) for each in entries])
    show("")


def _simulate_round(shop: LiveAdvisor, chance: random.Random) -> int:
    """Returns how many of the visitors clicked."""
    clicking = 0
    for _ in range(VISITS):
        answer = shop.recommend(RETIREE, LISTED, visitor=chance.randbytes(8).hex())
        clicks = [
            {"answer": answer.id, "item": offer.item, "event": "click"}
            for offer in answer.recommendations
            if chance.random() < CLICK_RATES[TRUE_TASTE in str(shop.item(offer.item)["activity"])]
        ]
        if clicks:
            shop.record(clicks)
            clicking += 1
    shop.refresh()
    return clicking


def _show_learning(store: Path) -> None:
    with LiveAdvisor(load("travel"), store) as shop:
        show("# A shop opens, as with grundy serve travel --store shop.db. The first retiree is offered:")
        _show_list(shop, "first")
        chance = random.Random(0)
        first, *_, last = [_simulate_round(shop, chance) for _ in range(ROUNDS)]
        show(f"# {ROUNDS * VISITS} simulated retirees visit, and mostly click on {TRUE_TASTE}.")
        show(f"Of the first {VISITS}, {first} clicked on a trip. Of the last {VISITS}, {last} did.\n")
        show("# The shop has learned from that. The next retiree is offered:")
        _show_list(shop, "next")


if __name__ == "__main__":
    for line in ["consult travel"] if interactive() else SCRIPTED:
        _run(line)
    for remark, line in AFTERWARDS.items():
        show(f"# {remark}")
        _run(line)
    with tempfile.TemporaryDirectory() as folder:
        _show_learning(Path(folder) / "shop.db")
    show("Next: source .venv/bin/activate, then grundy serve travel, or docs/tutorial.md.")
