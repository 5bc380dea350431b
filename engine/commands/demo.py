"""What `make demo` shows: a consultation, the hand-over to the history, and a shared account."""

import shlex

from .main import main
from .terminal import interactive, show

CHARLIE = "--set age=27 --set gender=male --set 'job=IT consultant' --set hobbies=diving --set max_price=4000"
SCRIPTED = [f"consult travel {CHARLIE} --top 3", f"why travel distance.long {CHARLIE}"]
SKIER = "--set age=34 --set hobbies=skiing --set max_price=3000"
FOOD = "amalfi-food douro-port tuscany-farm"
AFTERWARDS = {
    "A newcomer's list rests on stereotypes.": f"recommend travel {SKIER} -n 3",
    "With a few likes, collaborative filtering takes over.": (f"recommend travel {FOOD} {SKIER} -n 3"),
    "In a shared account each taste gets its part of the list.": (
        f"recommend travel {FOOD} alps-ski tatra-ski lapland-winter {SKIER} --set shared=yes -n 4"
    ),
}


def _run(line: str) -> None:
    show(f"$ grundy {line}")
    main(shlex.split(line), standalone_mode=False)
    show("")


if __name__ == "__main__":
    for line in ["consult travel"] if interactive() else SCRIPTED:
        _run(line)
    for remark, line in AFTERWARDS.items():
        show(f"# {remark}")
        _run(line)
