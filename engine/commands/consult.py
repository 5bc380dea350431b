"""grundy consult"""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..frames.texts import base_language, language_tag
from ..text import listing, quote
from . import inputs, options
from .outputs import check_output
from .terminal import console, interactive, say, show_json

if TYPE_CHECKING:
    from ..api.knowledge_base import LoadOptions

INTERRUPTED = 130


@click.command()
@click.argument("kb")
@inputs.person
@inputs.tables("items", "users", "ratings", "events")
@click.option("--top", type=click.IntRange(0), default=5, show_default=True, help="How many items to offer.")
@click.option(
    "--ask/--no-ask",
    default=None,
    help="Whether to ask questions. By default yes in a terminal, unless --set or --json is given.",
)
@click.option(
    "--interview",
    type=click.IntRange(0),
    metavar="N",
    help="Ask about N items.  [default: 5 with ratings, else 0]",
)
@click.option("--language", metavar="CODE", help="Ask in this language, such as de.  [default: the locale's]")
@click.option("--save", type=options.FILE, metavar="FILE", help="Write the profile here, also on Ctrl-C.")
@click.option(
    "--feedback",
    type=options.FILE,
    metavar="FILE",
    help="Ask for a verdict on each suggestion, and add it to this file for grundy tune.",
)
@click.option("--save-test", "test_name", metavar="NAME", help="Add the outcome to the tests in the YAML.")
@options.force
@options.as_json
def command(
    kb: str,
    person: inputs.PersonOptions,
    tables: "LoadOptions",
    top: int,
    ask: bool | None,
    interview: int | None,
    language: str | None,
    save: Path | None,
    feedback: Path | None,
    test_name: str | None,
    force: bool,
    as_json: bool,
) -> None:
    """Ask a person a few questions, and say what to offer them.

    At any question, type why, skip, back, done or help.
    """
    from ..consultation.wording import Wording
    from .display import show_report

    if ask and not interactive():
        raise click.UsageError("--ask needs a terminal; give the answers with --set or --profile")
    if feedback and not interactive():
        raise click.UsageError("--feedback needs a terminal, in which to ask for verdicts")
    resumed = person.file if save and person.file and save.resolve() == person.file.resolve() else None
    check_output(save, force, resumed)
    base = inputs.load(kb, tables)
    if test_name is not None:
        from ..authoring.saved_tests import file_for_test, save_test

        file_for_test(base.knowledge, test_name)  # so that a refusal comes before the first question
    inputs.mention_catalogue(base)
    if top and not base.has_items and "items" in base.knowledge.data:
        wanted = base.knowledge.data["items"].file
        say(f"note: nothing is offered without {wanted}; name its folder with --data")
    session = base.session(given := person.profile(base))
    saver = None
    if save:
        from ..authoring.saved_profiles import ProfileSaver

        saver = ProfileSaver(save, base.reader, given, resumed is not None)
    asking = ask or (ask is None and interactive() and not person.settings and not as_json)
    has_history_or_id = bool(session.person.history or session.person.user)
    if base.has_items and (has_history_or_id or (asking and interview != 0)):
        base.advice.ensemble.start_fitting_cf()
    if base.has_items and has_history_or_id:
        inputs.mention_unknown(session.offers.unknown_items, [session.offers.unknown_user])

    def keep() -> None:
        if saver:
            saver.save(session.profile)

    keep()  # now, so that a path that cannot be written shows before the first answer
    if feedback:
        from .verdict import verdict_taker

        take_verdicts = verdict_taker(feedback)
    shown, wording = False, Wording(base, _language(base.knowledge.languages, language))
    if asking:
        from ..consultation.dialogue import Dialogue
        from .dialogue import TerminalDialogue

        try:
            dialogue = Dialogue(session, wording.language.tag, interview)
            shown = TerminalDialogue(dialogue, top, on_change=keep).hold()
        except KeyboardInterrupt:
            keep()
            say(f"Stopped. To go on: {_resuming(kb, save)}" if save else "Stopped.")
            raise SystemExit(INTERRUPTED) from None
    elif ask is None and not (as_json or person.settings or person.file or person.user):
        say("note: there is no terminal, so nothing is asked; give the answers with --set or --profile")
    if as_json:
        show_json(session.report(top))
    elif not (shown and console().is_terminal):
        show_report(console(), session, top, wording)
    if save:
        say(f"Saved the profile to {save}.")
    if test_name is not None:
        say(f"Added the test to {save_test(session, kb, test_name, top)}.")
    if feedback:
        take_verdicts(session, top)


def _language(offered: tuple[str, ...], named: str | None) -> str:
    from babel import default_locale

    from ..consultation.languages import choose_language

    chosen = choose_language(offered, named, filter(None, [default_locale("LC_MESSAGES")]))
    if named and base_language(chosen) != base_language(language_tag(named)):
        message = f"the knowledge is given in {listing(offered)}, but not in {quote(named)}"
        raise click.BadParameter(message, param_hint="--language")
    return chosen


def _resuming(kb: str, save: Path) -> str:
    """The same call, with the saved profile in place of what it began with."""
    context, words = click.get_current_context(), ["grundy", "consult", kb, "--profile", str(save)]
    for option in context.command.params:
        name = str(option.name)
        given = context.get_parameter_source(name) is click.core.ParameterSource.COMMANDLINE
        if given and name not in ("kb", "profile", "user", "settings", "force"):
            words += [option.opts[0]] + [str(context.params[name])] * (context.params[name] is not True)
    return shlex.join(words)
