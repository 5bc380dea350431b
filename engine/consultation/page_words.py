"""The fixed words of the visitors' page."""

from .languages import Language


def page_words(language: Language) -> dict[str, str]:
    """The page fills in what stands in braces."""
    _ = language.gettext
    return {
        "title": _("Find what suits you"),
        "noscript": _("This page needs JavaScript."),
        "language": _("Language"),
        "loading": _("One moment …"),
        "progress": _("Question {number} of about {total}"),
        "optional": _("Optional"),
        "why": _("Why do we ask?"),
        "next": _("Next"),
        "save": _("Save"),
        "back": _("Back"),
        "skip": _("Skip"),
        "decline": _("I would rather not say"),
        "finish": _("Show suggestions now"),
        "none": _("None of these"),
        "other": _("Anything else? Put commas between several."),
        "choose": _("Please choose"),
        "missing": _("Please give an answer, or skip this question."),
        "suggestions": _("Our suggestions for you"),
        "empty": _("We have nothing to suggest for these answers. You can change them below."),
        "like": _("I like it"),
        "dislike": _("Not for me"),
        "liked": _("You like"),
        "removed": _("Removed: {item}"),
        "kept": _("Added to what you like: {item}"),
        "undo": _("Undo"),
        "updated": _("The suggestions are up to date."),
        "newTab": _("opens in a new tab"),
        "more": _("Show more"),
        "further": _("Anything else we should know?"),
        "leftOut": _("What we left out"),
        "answers": _("Your answers"),
        "skipped": _("Skipped"),
        "answer": _("Answer"),
        "change": _("Change"),
        "resume": _("Answer more questions"),
        "restart": _("Start again"),
        "failed": _("That did not work. Please try again in a moment."),
        "busy": _("There are too many requests just now. Please try again in a minute."),
        "retry": _("Try again"),
        "private": _("Your answers are kept only in this browser tab."),
        "stored": _("We store your answers and what you choose here, to improve our suggestions."),
    }
