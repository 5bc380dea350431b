"""Writing text into YAML."""

import re

# What every YAML reader takes for this very text, between brackets too.
_PLAIN = re.compile(r"(?!(?i:y|n|yes|no|on|off|true|false|null)$)[^\W\d][\w ./'()+&-]*(?<! )")


def yaml_scalar(text: str) -> str:
    """The text as a scalar that reads back unchanged in any place: bare if that is safe, and else quoted."""
    if _PLAIN.fullmatch(text):
        return text
    if '"' in text and text.isprintable():
        return "'" + text.replace("'", "''") + "'"
    escaped = re.sub(r'["\\]', r"\\\g<0>", text)
    return '"' + "".join(each if each.isprintable() else f"\\U{ord(each):08x}" for each in escaped) + '"'
