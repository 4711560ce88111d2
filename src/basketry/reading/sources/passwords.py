"""Keep the password in a database's address out of every message and record."""

import re
from itertools import groupby
from urllib.parse import unquote

_SECRETS = (
    # From the end of the user's name up to the last @, since people do not escape what is between.
    re.compile(r"(?s)^(?:(?:[\w+]+:)+/+[^:]*:|jdbc:[^/]*/(?!/)|[^:/\\]+:(?![/\\]))(.*)(?=@)"),
    re.compile(r"(?i)(?:password|passwd|pwd)(?: *= *|%3D)('[^']*'|\{[^}]*\}|\S*)"),
)
_HIDDEN = "***"


def _secrets(address: str) -> list[re.Match[str]]:
    return [found for pattern in _SECRETS for found in pattern.finditer(address)]


def without_password(address: str) -> str:
    hidden = {place for found in _secrets(address) for place in range(*found.span(1))}
    runs = groupby(enumerate(address), lambda each: each[0] in hidden)
    return "".join(_HIDDEN if is_hidden else "".join(c for _, c in run) for is_hidden, run in runs)


def scrubbed(message: str, address: str) -> str:
    """A driver's message, which may quote a part of the password if it misread the address."""
    secrets = [spell(found[1]) for found in _secrets(address) for spell in (str, unquote)]
    pieces = {piece for each in secrets for piece in [each, *re.split(r"[@/:?#&=,' ]", each)]}
    for piece in sorted(pieces - {""}, key=len, reverse=True):
        whole_word = rf"(?<![^\W_]){re.escape(piece)}(?![^\W_])"
        message = re.sub(re.escape(piece) if len(piece) > 3 else whole_word, _HIDDEN, message)
    return message
