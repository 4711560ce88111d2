"""Keep the password in a database's address out of every message and record."""

import re
from urllib.parse import unquote

# Up to the last @, since people do not escape one that is part of a password.
_IN_A_URL = re.compile(r"(?s)(://[^:/@]*:)(.*)(?=@)")
_AS_A_SETTING = re.compile(r"(?i)((?:password|passwd|pwd) *= *)('[^']*'|\{[^}]*\}|[^\s]*)")
_HIDDEN = "***"


def without_password(address: str) -> str:
    return _IN_A_URL.sub(rf"\1{_HIDDEN}", _AS_A_SETTING.sub(rf"\1{_HIDDEN}", address))


def scrubbed(message: str, address: str) -> str:
    """A driver's message, which may quote a part of the password if it misread the address."""
    secrets = [found[2] for each in (_IN_A_URL, _AS_A_SETTING) for found in each.finditer(address)]
    secrets += [*map(unquote, secrets)]
    pieces = {piece for each in secrets for piece in [each, *re.split(r"[@/:?#&=,' ]", each)]}
    for piece in sorted(pieces - {""}, key=len, reverse=True):
        whole_word = rf"(?<![^\W_]){re.escape(piece)}(?![^\W_])"
        message = re.sub(re.escape(piece) if len(piece) > 3 else whole_word, _HIDDEN, message)
    return message
