"""Run the benchmarks and rewrite the tables of their pages.

Each page docs/benchmarks/NAME.md has a module NAME here. Its `measure(data)` yields (label, Markdown)
pairs, and each replaces what stands between `<!-- label -->` and `<!-- end -->` on the page.
"""

import argparse
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

PAGES = Path(__file__).parent.parent / "docs" / "benchmarks"


def refresh(name: str, data: Path) -> None:
    page = PAGES / f"{name}.md"
    for label, markdown in import_module(f"benchmarks.{name}").measure(data):
        print(f"\n{name}: {label}\n{markdown}", flush=True)
        before, after = re.split(
            rf"<!-- {label} -->.*?<!-- end -->", page.read_text("utf-8"), flags=re.DOTALL
        )
        page.write_text(f"{before}<!-- {label} -->\n{markdown}\n<!-- end -->{after}", "utf-8")


if __name__ == "__main__":
    known = sorted(page.stem for page in PAGES.glob("*.md") if page.stem != "README")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("names", nargs="*", help=f"some of {', '.join(known)}; all by default")
    args = parser.parse_args()
    if len(args.names) == 1:
        refresh(args.names[0], args.data)
    else:
        # A process each, so that one peer's thread pools cannot slow the next benchmark.
        for name in args.names or known:
            subprocess.run([sys.executable, "-m", "benchmarks", args.data, name], check=True)
