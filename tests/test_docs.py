"""Runs the examples of each page in order, in an empty folder.

A block opened with ```LANGUAGE title="name" is written to that file. A `python` block is executed, or
run as a doctest if it starts with >>>. In a `console` block each `$ grundy …` is run, and the lines
under it must appear in its output, in order; `...` stands for anything. Other blocks are not run.
A block opened with data="folder" needs that public data set.
"""

import doctest
import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(
    r'^```(\w+)(?: title="([^"]+)")?(?: data="([^"]+)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL
)


def examples(page):
    blocks = BLOCK.findall(page.read_text(encoding="utf-8"))
    return [block for block in blocks if block[1] or block[0] in ("python", "console")]


def page_name(page):
    return page.relative_to(ROOT).as_posix()


def replay(session, run):
    for step in re.split(r"^\$ ", session.replace("\\\n", ""), flags=re.MULTILINE)[1:]:
        command, _, shown = step.partition("\n")
        program, *args = shlex.split(command, comments=True)
        assert program == "grundy", "put other commands in an sh block"
        result = run(*args)
        assert shown.strip() or result.exit_code == 0, result.output
        rest = " ".join(result.output.split())
        for piece in re.split(r"\n|\.\.\.", shown):
            wanted = " ".join(piece.split())
            assert wanted in rest, f"{command}\nlacks: {wanted}\nin:\n{result.output}"
            rest = rest[rest.index(wanted) + len(wanted) :]


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=page_name)
def test_examples_run(page, run, public, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    for language, title, data, body in examples(page):
        if data and not Path(data).exists():
            Path(data).symlink_to(public(data))
        if title:
            Path(title).parent.mkdir(exist_ok=True)
            Path(title).write_text(body, encoding="utf-8")
        elif language == "console":
            replay(body, run)
        elif body.startswith(">>>"):
            test = doctest.DocTestParser().get_doctest(body, names, page.name, None, 0)
            runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
            assert not runner.run(test, clear_globs=False).failed
            names = test.globs
        else:
            exec(body, names)


def prose(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    if not (anchor and target.exists()):
        return target.exists()
    headings = re.findall(r"^#+ (.+)", prose(target), re.MULTILINE)
    return anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=page_name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page))
    assert [link for link in links if not leads_somewhere(page, link)] == []
