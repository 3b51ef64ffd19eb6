"""Finds passwords and tokens in text, so that no message shows them."""

import re
from collections.abc import Iterable
from urllib.parse import unquote

# Not a URL parser, because the text to redact is often a malformed URL.
_SECRET = re.compile(
    r"""(?ix)
      :// [^:/@\s]* : (\S+) @                                     # scheme://user:password@host
    | :// [^:/@\s\[]* : (?!\d+\b) ([^@\s<>'"]+)                   # scheme://user:password
    | (?<![\w.-]) [\w.-]+ : (?!/) ([^@\s:]+) @ [\w.-]+ [:/]       # user:password@host/
    | [?&;] [\w.]* (?:pass|pwd|secret|token|key|credential) [\w.]* = ([^&;\s>]+)
    | \b (?:password|pwd) = ('[^']*' | [^\s;>']+)                 # host=... password=...
    """
)


def find_secrets(text: str) -> list[str]:
    return [secret for groups in _SECRET.findall(text) for secret in groups if secret]


def redact_secrets(text: str, origins: Iterable[str] = ()) -> str:
    """Replace the secrets in `text`, and those of `origins`, of which `text` may quote a part."""
    for secret in (secret for origin in origins for secret in find_secrets(origin)):
        for variant in filter(None, (secret, unquote(secret), *secret.split("@"))):
            text = text.replace(variant, "***")
    return _SECRET.sub(lambda match: match[0].replace(match[match.lastindex or 0], "***"), text)
