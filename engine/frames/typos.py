"""Slips of typing that break YAML, or that it would pass over in silence, in an expert's words."""

import re
from collections.abc import Callable

import yaml

from ..errors import Place, Problem

_QUOTE_IT = "put the text in quotes"
_BULLET = r"[–—•·](?!\d)|-(?=[^\W\d])"
_FOLDED_AFTER = 78  # programs that write YAML break a value only on a full line

# What the line looks like, the cause, and the hint; the first that fits is told.
_SLIPS = [
    (r"^\s*(```|//)", "this line is not YAML", 'remove it; a comment starts with "#"'),
    (r"^ *\t", "this line is indented with a tab", "indent with spaces"),
    (rf"^\s*({_BULLET})", "this is not the dash of a list", 'type a plain "-", and a space after it'),
    (
        r"""(when:|^\s*-)\s+("[^"]*"|'[^']*'|`[^`]*`)\s*[^\s,}\]:#]|(when:|^\s*-)\s+`""",
        "a condition that starts with a quote is cut short there",
        "put single quotes around all of it: '\"hiking\" in hobbies'",
    ),
    (
        r"\{[^}'\"]*when:[^,}'\"]*\[",
        'inside { }, a "[" cuts the condition short',
        "put single quotes around all of it",
    ),
    (r"^\s*(- )?\w+:[^\s/]", "a space is missing after the colon", 'write "name: value"'),
    (
        r"^[^{\['\"#]*: [^{\['\"#]*:( |$)",
        'a second ":" stands on this line',
        "put the text in quotes, or start a new line",
    ),
]
# The same between brackets, for the line with its quoted text taken out.
_BRACKETED_SLIPS = [
    (r": - \d", "a space stands after the minus sign", "remove the space"),
    (r"[{,][^,{}]*: [-\d.]+;? [^,:{}]+: ", "a comma is missing between two pairs", "add the comma"),
    (r"[{,][^,{}]*: [^,:{}\[\]]+: ", 'inside { }, a ":" cuts the text short', _QUOTE_IT),
    (r"[{,][^,{}]*: [^\s,:{}\[][^,:{}\[]*\[", 'inside { }, a "[" cuts the text short', _QUOTE_IT),
    (r"[{\[][^#]* #[^#]*[}\]]", 'a "#" starts a comment, which hides the closing bracket', _QUOTE_IT),
    (r"[{\[].*\?[^}\]]*[}\]]", 'inside { } or [ ], a "?" cuts the text short', _QUOTE_IT),
]


def syntax_problem(place_of: Callable[[int, int], Place], error: yaml.MarkedYAMLError) -> Problem:
    marks = [mark for mark in (error.problem_mark, error.context_mark) if mark]
    places = [place_of(mark.line, mark.column) for mark in marks] or [place_of(0, 0)]
    context = error.context or ""
    for pattern, cause, hint in _SLIPS:
        for place in places[:1] if "block" in context else places:
            if re.search(pattern, place.text[:2000].replace("\xa0", " ")):
                return Problem("syntax", place, cause, hint)
    return Problem("syntax", *_by_context(context, str(error.problem), places))


def _by_context(context: str, problem: str, places: list[Place]) -> tuple[Place, str, str]:
    if "quoted scalar" in context:
        escape = "escape" in problem
        cause = "a backslash in double quotes starts an escape" if escape else "this quote is never closed"
        return places[-1], cause, "write the text between two single quotes"
    if "flow" in context:
        return _between_brackets(places)
    if "simple key" in context:
        return places[-1], 'this line has no ":"', 'write "name: value", with a space after the colon'
    if "next token" in context:
        return places[0], "text cannot start with this sign", _QUOTE_IT
    hint = 'line it up with its neighbours; the typo may be in the indent or a missing ":" of a line above'
    return places[0], "this line does not fit under the one above", hint


def _between_brackets(places: list[Place]) -> tuple[Place, str, str]:
    for pattern, cause, hint in _BRACKETED_SLIPS:
        for place in places:
            if re.search(pattern, re.sub(r"\"[^\"]*\"|'[^']*'", "…", place.text[:300])):
                return place, cause, hint
    cause = "this bracket is not closed, or a comma is missing in it"
    return places[-1], cause, "correct that, and put text with signs in quotes"


def bullet_hint(key: str) -> str:
    """For a key that begins with what was meant as the dash of a list."""
    return 'type a plain "-", and a space after it' if re.match(_BULLET, key) else ""


def list_slip(value: str, lines: list[str], start: int, alone: bool) -> tuple[str, str] | None:
    """Why an unquoted entry of a list is not what it seems. It begins at `start` in the first of `lines`."""
    if lines[0][start : start + 1] in "\"'“„‘|>&" and not re.fullmatch("[“„][^“”]*", value):
        return None
    if re.match(_BULLET, value) and not lines[0][:start].strip():
        return "this is not the dash of a list", 'type a plain "-", and a space after it'
    if any(len(line) < _FOLDED_AFTER and line.strip()[-1:] not in ",[" for line in lines[:-1]):
        return "several lines run together into one value", 'end each with a comma, or start each with "- "'
    if value[:1] in "“„":
        return "curly quotes do not keep a comma inside a value", 'type straight quotes: "…"'
    if alone and ";" in value:
        return 'a ";" does not part values', "use commas, or put the one value in quotes"
    if len(lines) == 1 and re.match(r" #\d", lines[0][start + len(value) :]):
        return 'a "#" starts a comment, which cuts this value short', "put the value in quotes"
    return None
