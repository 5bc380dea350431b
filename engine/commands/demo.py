"""What `make demo` shows: a consultation in a terminal, and a scripted one elsewhere."""

import shlex

from .main import main
from .terminal import interactive, show

CHARLIE = "--set age=27 --set gender=male --set 'job=IT consultant' --set hobbies=diving --set max_price=4000"
SCRIPT = [f"consult travel {CHARLIE}", f"why travel distance.long {CHARLIE}"]

if __name__ == "__main__":
    for line in ["consult travel"] if interactive() else SCRIPT:
        show(f"\n$ grundy {line}")
        main(shlex.split(line), standalone_mode=False)
