"""Secrets that give themselves away by their shape: provider keys, JWTs, private keys, passwords in URLs.

A pattern is compiled only once its literal text has been seen. Repeats are possessive or bounded, so time is linear.
"""

import re
from functools import cache

Span = tuple[int, int]

# What may come before a key: anything that does not continue a word, or an escape such as `\n` or `%3D`.
_ESCAPE_BEFORE = r"(?:\\[nrt]|%[0-9A-F]{2}|\[[0-9;]{0,10}m)\Z"

# By a character that the literal holds: the literal, and the rest of the key.
_KEYS: dict[str, tuple[tuple[str, str], ...]] = {
    "-": (
        ("sk-", r"(?:(?:ant|proj|svcacct|admin|or)-[\w-]{16,}+|(?=[\w-]{0,60}?[A-Z0-9][^\W_]{11})[\w-]{20,}+)"),
        ("xapp-", r"\d-[\w-]{10,}+"),  # Slack
        ("glpat-", r"[\w.-]{20,}+"),  # GitLab
        ("pypi-", r"Ag[\w-]{30,}+"),
        ("xai-", r"[^\W_]{40,}+"),
        ("GOCSPX-", r"[\w-]{20,}+"),  # Google OAuth
        ("AGE-SECRET-KEY-", r"\w{40,}+"),
    ),
    "_": (
        ("gh", r"[pousr]_[^\W_]{20,}+"),  # GitHub
        ("github_pat_", r"\w{20,}+"),
        ("sk_", r"(?:live|test)_[^\W_]{10,}+"),  # Stripe
        ("rk_", r"(?:live|test)_[^\W_]{10,}+"),
        ("whsec_", r"[^\W_]{20,}+"),
        ("npm_", r"[^\W_]{30,}+"),
        ("hf_", r"[^\W_]{30,}+"),
        ("gsk_", r"[^\W_]{40,}+"),  # Groq
        ("shpat_", r"[0-9a-f]{32,}+"),  # Shopify
        ("dop_v1_", r"[0-9a-f]{40,}+"),  # DigitalOcean
    ),
    "A": (
        ("AKIA", r"[A-Z0-9]{16}(?![A-Za-z0-9])"),  # AWS
        ("ASIA", r"[A-Z0-9]{16}(?![A-Za-z0-9])"),
        ("AIza", r"[\w-]{30,}+"),  # Google
    ),
    "x": (("xox", r"[a-z][-.][\w.-]{10,}+"),),  # Slack
    "J": (("eyJ", r"[\w-]{8,}+(?P<needed>\.[\w-]*+\.[\w-]*+(?:\.[\w-]++){0,2})?"),),  # JWT
    ".": (("ya29.", r"[\w.-]{20,}+"), ("SG.", r"[\w-]{16,32}+\.[\w-]{30,}+")),  # Google OAuth, SendGrid
}

# Something that every key of the group holds. In a long text, one search for it costs less than one for each literal.
_SIGNS = {
    "-": r"-(?<=(?:sk|pp|at|pi|ai|PX|EY)-)",
    "_": r"_(?:[^\W_]{20}|live_|test_|pat_)",
    "A": r"A(?:KIA|SIA|Iza)",
    ".": r"\.(?<=(?:29|SG)\.)",
}
_LONG_TEXT = 500

# By a character that the text must hold: a literal, and a pattern whose group is the secret.
_IN_CONTEXT: dict[str, tuple[tuple[str, str], ...]] = {
    "@": (("://", r"""://[^\s:/"'<>]{0,128}+:(?![$<{\[%][\w{<]*+[\]}>]?@|\d{1,5}[?#,])([^\s/"<>]{1,512})@"""),),
    "B": (("Bearer ", r"Bearer ++(?=[\w.~+/-]{0,40}?\d)([\w.~+/-]{16,}+=*+)"),),
    "/": (
        ("hooks.slack.com/", r"hooks\.slack\.com/services/(T\w{1,20}+/\w{1,20}+/\w{16,}+)"),
        ("/api/webhooks/", r"/api/webhooks/\d{10,30}+/([\w-]{40,}+)"),  # Discord
    ),
    "-": (
        ("curl ", r"""curl [^\n|;&]{0,200}?(?<=\s)(?:-u|--user)[ =]?["']?[\w.@-]{1,64}+:(?![$<{\[])([^\s"']++)"""),
        ("mysql", r"""mysql\w{0,8}+ [^\n|;&]{0,200}?(?<=\s)-p["']?+(?![$<{\[])([^\s"']++)"""),
    ),
}

_KEY_BLOCK_START = r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
_KEY_BLOCK_END = r"-----END [A-Z0-9 ]{0,40}+-----"
_KEY_BLOCK_LINE = r"[A-Za-z0-9+/]{16,}+=*+"
_MAX_KEY_BLOCK_LENGTH = 32 * 1024
_MAX_GAP_IN_KEY_BLOCK = 100


@cache
def pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.ASCII)


def shaped_secrets(text: str) -> list[Span]:
    spans: list[Span] = []
    signs = _SIGNS if len(text) > _LONG_TEXT else {}
    for character, keys in _KEYS.items():
        if character in text and (character not in signs or pattern(signs[character]).search(text)):
            for literal, rest in keys:
                if literal in text:
                    spans += _keys(text, literal, rest)
    for character, contexts in _IN_CONTEXT.items():
        if character in text:
            for literal, source in contexts:
                if literal in text:
                    spans += (match.span(1) for match in pattern(source).finditer(text))
    if "PRIVATE KEY" in text:
        spans += _key_blocks(text)
    return spans


def _keys(text: str, literal: str, rest: str) -> list[Span]:
    spans = []
    start = text.find(literal)
    while start >= 0:
        end = start + len(literal)
        if _starts_a_word(text, start) and (match := pattern(rest).match(text, end)):
            end = match.end()
            # An optional group and not a failure, so that a long near miss is read only once.
            if None not in match.groups():
                spans.append((start, end))
        start = text.find(literal, end)
    return spans


def _starts_a_word(text: str, start: int) -> bool:
    before = text[start - 1 : start] if start else ""
    if not (before.isalnum() and before.isascii()):
        return True
    nearby = text[max(0, start - 12) : start]
    return ("\\" in nearby or "%" in nearby or "[" in nearby) and bool(pattern(_ESCAPE_BEFORE).search(nearby))


def _key_blocks(text: str) -> list[Span]:
    """From BEGIN to END, or as far as the lines go when the output was cut short. Line numbers may sit in between."""
    spans = []
    for begin in pattern(_KEY_BLOCK_START).finditer(text):
        limit = begin.end() + _MAX_KEY_BLOCK_LENGTH
        dashes = text.find("-----", begin.end(), limit)
        end = begin.end()
        for line in pattern(_KEY_BLOCK_LINE).finditer(text, end, limit if dashes < 0 else dashes):
            if line.start() - end > _MAX_GAP_IN_KEY_BLOCK:
                break
            end = line.end()
        if end > begin.end():
            closing = pattern(_KEY_BLOCK_END).match(text, dashes) if dashes >= 0 else None
            spans.append((begin.start(), closing.end() if closing else end))
    return spans
