"""Secrets that are known by the name they are given: `PASSWORD=…`, `--token …`, `"api_key": "…"`, headers."""

from functools import lru_cache
from itertools import pairwise
from typing import Literal

from devs.core.privacy.patterns import Span, looks_random, pattern

# A password may be any text. A token or key must look made up, since programs use those words for other things.
# A name that only hints at a secret, such as `STRIPE_KEY` or `tokenValue`, needs a value that looks generated.
NameKind = Literal["password", "token", "header", "hint"]

_CUES = ("pass", "pwd", "secret", "token", "key", "auth", "cred", "cookie", "salt", "_pat", "_pw")
_PASSWORD_NAMES = ("password", "passwd", "passphrase")
_KEY_KINDS = "api access secret private signing encryption master license account client app auth session service role"
_TOKEN_NAMES = (
    "secret",
    "token",
    "credential",
    "credentials",
    "secretkeybase",
    *(f"{k}key" for k in _KEY_KINDS.split()),
)
_STAGES = ("_prod", "_production", "_staging", "_dev", "_test", "_live", "_old", "_new")
_NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
_TYPE_ENDINGS = ("Str", "String", "Bytes", "Type", "Key", "Field", "Provider", "Info", "Data", "Config", "Auth")
_MAX_NAME_LENGTH = 64
_HINTS = "apikey auth cred credential credentials creds key pass passwd password pat pw pwd salt secret token"
# With one of these words, a name is about a secret or some other kind of key, and does not hold one.
_NOT_SECRET = (
    "address alias arn cache checksum commit count dedupe digest dir etag file fingerprint foreign hash host id"
    " idempotency ids integrity lock name object page partition path prefix primary pub public publishable ref row s3"
    " sha sha256 sort type uri url uuid version"
)
_READERS = ("get", "read", "load", "fetch", "find", "has", "is", "ask", "prompt", "require", "delete", "remove")
_MIN_RANDOM_LENGTH = 16
_BEFORE_A_SETTING = " \t-+0123456789→"  # indentation, list and diff marks, line numbers
_NOT_VALUES = (
    " true false null none nil undefined yes no on off str string bytes int bool boolean any text number object "
    " unknown required optional await new lambda not self this function async var let const char varchar "
)

_SIGN = r"""(?:\\?["'][\])]?)?[ \t]{0,40}+(?P<sign>=>|(?::|\?|\|\||\?\?)=|<-(?= )|=(?![=~])|:(?!:))[ \t]{0,40}+"""
_QUOTE = r"""(?=[bru@]?\\?["'`][^\s,)])"""
# Between a name and its value, where that is more than a sign. With each, what must stand before the name.
_JOINS = (
    ("", r"(?:\[\d{0,4}\] ?|: ?[\w&'<>\[\]|?. *]{1,30}?| [\w*.]{1,20}+ )= ?" + _QUOTE),  # token: &str = "…"
    (r"<(?:\w{1,20}:)?", r"(?: [^<>\n]{1,80}+)?>(?:<!\[CDATA\[)?(?=(?P<element>[^<>\n]{1,512}?)(?:\]\]>)?</)"),
    (r"""\b(?:name|key)=\\?["'][\w.:]{0,60}""", r"""\\?["'](?: value=|>(?=(?P<element>[^<>\n]{1,512}+)</))"""),
    (r"""\b(?:[Nn]ame|[Kk]ey)["']? ?[:=] ?["']?""", r"""["']?,?\s{1,40}+["']?[Vv]alue["']? ?[:=] ?"""),  # Kubernetes
    (r"""(?:[Ss]et|[Pp]ut|[Aa]dd|[Dd]efine|[Ee]nv)\w{0,30}\(\\?["'][\w.:]{0,60}""", r"""\\?["'], ?""" + _QUOTE),
    (r"\.", r"\(" + _QUOTE),  # .setPassword("…")
    (r"(?:\b(?:ENV|setenv|setx|set -[a-zA-Z]{1,3}|login \S{1,64})|#define) ", r" {1,40}+(?![-=])"),
    (r"\b(?:configure|config|secrets?) (?:set |--\w{1,10} ){1,2}(?:--?\w{1,10} )?[\w./:@-]{0,80}", r" (?![-=<|])"),
    (r"(?i:\b(?:with|login|encrypted|user \S{1,64}|role \S{1,64})) ", r" (?='[^\s,)])"),  # SQL
)
# Any punctuation and a few small words can lead from a name to a value that looks generated.
_TO_RANDOM = (
    r"""(?:[ \t:=>(\[\]<|*,@"'`-]++|\\["']|\r?\n(?=[ \t])|(?i:is|to|as|value|string|str|of|was|now|below)\b){1,8}+"""
    r"(?P<random>[\w+/~-](?:[\w+/~-]|\.(?=\w)){15,}+=*+)(?![(\[])"
)
_IDENTIFIER = r"[0-9a-f]{7,}+|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_VERSION = r"[\^~>=<v ]{0,4}+\d{1,4}+(?:\.[\dx*]{1,4}+){1,3}+(?:[-+][a-z]{1,10}+[.\d]{0,6}+)?"
_FILL_IN = (
    r"(?i)(?:[a-z]{2,8}[_-]){0,2}(?:your|insert|replace|paste|enter|placeholder|redacted)(?:[_ -][a-z]{1,12}+){0,6}+"
    r"|(?:[a-z]{1,12}+[_ -]){1,6}here|[a-z_-]{0,16}?x{4,}+"
)
_QUOTED = (
    r"""[bru@]?(?:(?:"{3}|'{3})(?P<triple>[^"'\n]{1,4096}+)["']|`(?P<back>[^`\s]{1,4096}+)`(?!\w)|"""
    r""""(?P<double>(?:[^"\\\n]|\\.){0,4096}+)"|'(?P<single>[^'\n]{0,4096}+)'"""
    r"""|\\"(?P<escaped>[^"\\\n]{0,4096}+)\\")"""
)
_BARE = r"""["']?+(?P<bare>(?:[^\s"'`\\&;,]|[&;,](?![\s&"']|\Z|[\w ]{1,30}+=)|\\(?![nrt"\s]))++)"""
_HEADER_VALUE = r"""\\?["']?+(?:[A-Za-z]{3,10}+ ++)?+([\w.~+/:-]{6,}+=*+)(?![(\[])"""
_COOKIE_VALUE = r"""\\?["']?+([\w.-]{1,64}+=[^\s"'\\]{8,}+(?: [\w.-]{1,64}+=[^\s"'\\]++)*+)"""
_EXPRESSION = r"[&*!@]?[A-Za-z_][\w.:?]*+(?:[(\[<].*|\)[.:].*|[!)\]}]*+)"


@lru_cache(maxsize=1024)
def name_kind(name: str) -> NameKind | None:
    """What kind of secret a variable, flag, header or key of this name holds, if any."""
    words = name.lower().replace("-", "_").rstrip("0123456789_")
    if words.endswith(_STAGES):
        words = words.rpartition("_")[0]
    joined = words.replace("_", "")
    if joined.endswith(_PASSWORD_NAMES) or (words.endswith(("_pass", "_pwd")) and name.isupper()) or name == "Pwd":
        return "password"
    if joined.endswith("authorization") or joined in ("cookie", "setcookie"):
        return "header"
    if joined.endswith(_TOKEN_NAMES) or words.rpartition("_")[2] in ("pass", "pwd", "auth"):
        return None if joined.endswith("pagetoken") or name == "PWD" else "token"
    if not any(cue in words for cue in _CUES):
        return None
    spaced = "".join(f" {now}" if now.isupper() and last.islower() else now for last, now in pairwise(" " + name))
    parts = set(spaced.lower().replace("_", " ").replace("-", " ").split())
    return "hint" if parts.intersection(_HINTS.split()) and parts.isdisjoint(_NOT_SECRET.split()) else None


def is_secret_literal(kind: NameKind, value: str) -> bool:
    """Whether a literal given to a name of this kind is a secret, and not empty, a reference or a placeholder."""
    if kind == "hint":
        return _is_random_word(value) and not pattern(_IDENTIFIER).fullmatch(value)
    if is_placeholder(value):
        return False
    if kind == "password":
        return True
    if kind == "header":
        return len(value) >= 8 and not is_placeholder(value.partition(" ")[2] or value)
    if _is_number_or_version(value):
        return False
    if len(value) < 6 or " " in value or value.startswith(("/", "./", "~/", "http://", "https://")):
        return len(value) >= 32 and value.startswith("/") and _looks_made_up(value) and "." not in value
    return len(value) >= 12 or _looks_made_up(value)


def is_placeholder(value: str) -> bool:
    return (
        not value.strip("*.x •…")
        or value.startswith(("${", "$(", "{{", "%(", "[masked]"))
        or value[0] + value[-1] in ("<>", "{}", "%%", "[]")
        or (value[0] == "$" and value[1:].isidentifier() and (value.isupper() or value.islower()))
        or (len(value) < 10 and f" {value.lower()} " in _NOT_VALUES)
        or value in ("%s", "?", "$1", "$2", "$3")
        or (len(value) < 24 and value.endswith(("...", "…", "***")))
        or bool(pattern(_FILL_IN).fullmatch(value))
    )


def _is_number_or_version(value: str) -> bool:
    return (len(value) < 12 and value.replace("_", "").isdigit()) or bool(pattern(_VERSION).fullmatch(value))


def _is_random_word(value: str) -> bool:
    if len(value) < _MIN_RANDOM_LENGTH or not pattern(r"[\w+/=.~-]++").fullmatch(value) or not looks_random(value):
        return False
    is_file_name = pattern(r"\.[a-z]{2,5}\Z").search(value[-6:])
    return not (is_file_name or _is_mostly_words(value))


def _is_mostly_words(value: str) -> bool:
    """As a name with a number in it is: `Ed25519PrivateKey`."""
    return len(value) < 32 and sum(map(len, pattern(r"[A-Z][a-z]{2,}|[a-z]{5,}").findall(value))) > len(value) * 0.55


def _looks_made_up(value: str) -> bool:
    return any(digit in value for digit in "0123456789") and not value.isdigit()


def assigned_secrets(text: str) -> list[Span]:
    # The one letter whose lower case is longer, which would shift every position after it.
    lowered = text.replace("İ", "I").lower()
    spans = []
    for cue in _CUES:
        found = lowered.find(cue)
        while found >= 0:
            resume, span = _value_after_name(text, found)
            if span:
                spans.append(span)
            found = lowered.find(cue, max(resume, found + len(cue)))
    return spans


def _value_after_name(text: str, inside_name: int) -> tuple[int, Span | None]:
    """How far the text was read, and the secret given to the name at this position."""
    after = text[inside_name : inside_name + _MAX_NAME_LENGTH]
    name_end = inside_name + len(after) - len(after.lstrip(_NAME_CHARACTERS))
    before = text[max(0, inside_name - _MAX_NAME_LENGTH) : inside_name]
    name_start = inside_name - len(before) + len(before.rstrip(_NAME_CHARACTERS))
    name = text[name_start:name_end]
    if name.lower() == "key" and (qualifier := before[-12:].split()[-1:]) and qualifier[0].isalpha():
        name = f"{qualifier[0]}_{name}"  # API key: …
    kind = name_kind(name)
    if kind is None or not _may_have_value(text, name_start, name_end):
        return name_end, None

    read, span = (name_end, None) if kind == "hint" else _literal_after(text, name_start, name_end, kind)
    if span or read > name_end or not (found := pattern(_TO_RANDOM).match(text, name_end, name_end + 4096)):
        return read, span
    # A hash or a UUID beside such a name is most often a commit or an id, unless it is plainly assigned.
    glue = text[name_end : found.start("random")]
    is_assigned = (kind != "hint" or (name.isupper() and "_" in name)) and any(sign in glue for sign in "=:\"'`")
    is_secret = _is_random_word(found["random"]) and (
        is_assigned or not pattern(_IDENTIFIER).fullmatch(found["random"])
    )
    return (found.end(), found.span("random")) if is_secret else (name_end, None)


def _may_have_value(text: str, name_start: int, name_end: int) -> bool:
    """A quick test that passes over a name in the middle of a sentence."""
    following = text[name_end : name_end + 100].split(None, 3)[:3]
    if not following or not following[0].rstrip(":,.").isalpha() or "=" in following or text[name_start] == "-":
        return bool(following)
    preceding = text[max(0, name_start - 80) : name_start]
    is_setting = text[name_start:name_end].isupper() or "set " in preceding or "login " in preceding
    return is_setting or max(map(len, following)) >= _MIN_RANDOM_LENGTH


def _joined_value(text: str, name_start: int, name_end: int) -> tuple[int, Span | None] | None:
    """Where the value starts, if one of `_JOINS` leads to it, and its span if that is an element's text."""
    for before, join in _JOINS:
        found = pattern(join).match(text, name_end)
        if found and pattern(before + r"\Z").search(text[max(0, name_start - 120) : name_start]):
            return found.end(), found.span("element") if found.lastgroup else None
    return None


def _literal_after(text: str, name_start: int, name_end: int, kind: NameKind) -> tuple[int, Span | None]:
    """As `_value_after_name`, for a name that is sure to hold a secret."""
    name, sign = text[name_start:name_end], None
    if name.lower().startswith(_READERS) and text.startswith("(", name_end):
        return name_end, None
    if joined := _joined_value(text, name_start, name_end):
        start, element = joined
        if element:
            return element[1], element if is_secret_literal(kind, text[slice(*element)].strip()) else None
    elif sign := pattern(_SIGN).match(text, name_end):
        start = sign.end()
    elif name.startswith("-") and not name.startswith(("--no-", "--ask-")) and text.startswith(" ", name_end):
        start = name_end + 1
    else:
        return name_end, None
    if kind == "header":
        header = pattern(_COOKIE_VALUE if name.lower().endswith("cookie") else _HEADER_VALUE).match(text, start)
        if header is None:
            return name_end, None
        has_scheme = " " in text[start : header.start(1)] and len(header[1]) >= 12
        return header.end(), header.span(1) if has_scheme or _looks_made_up(header[1]) else None

    value = pattern(f"{_QUOTED}|{_BARE}").match(text, start)
    if value is None or value.lastgroup is None:
        return name_end, None
    literal = value[value.lastgroup]
    if literal.startswith((")", ", ", " + ")):
        return name_end, None  # the quote ended a string, as in input("Password: ")
    is_tight = text[name_end:start] == "="
    is_word = len(literal) >= 6 and literal[0] not in "/.~" and not _is_number_or_version(literal)
    if is_tight and (name.isupper() or name.startswith("--")) and is_word:
        kind = "password"  # in the shell, even a plain word is the value itself
    is_secret = is_secret_literal(kind, literal)
    if is_secret and value.lastgroup == "bare":
        if sign is None:
            is_secret = literal[0] not in "-|>" and not literal.isupper()  # help text: --password PASSWORD
        elif text[name_end:start] == ":" and text[name_start - 1 : name_start] in (".", "/") and kind == "token":
            is_secret = False  # a package and its part or tag: io.jsonwebtoken:jjwt-api, team/auth:1.4-slim
        elif is_tight and name.startswith("--"):
            is_secret = True
        elif is_tight and name.isupper():
            is_secret = not (pattern(_EXPRESSION).fullmatch(literal) and ("(" in literal or "[" in literal))
        else:
            starts_line = not text[max(0, name_start - 40) : name_start].rpartition("\n")[2].strip(_BEFORE_A_SETTING)
            ends_line = text[value.end() : value.end() + 2].lstrip(" ")[:1] in ("", "\n", "\r", "#")
            is_setting = (starts_line and ends_line and (is_tight or sign["sign"] == ":")) or (
                is_tight and text[name_start - 1 : name_start] in ("?", "&", ";")
            )
            is_class_name = literal[0].isupper() and (literal.isalpha() or _is_mostly_words(literal))
            is_type = kind == "token" and is_class_name and len(literal) < 32
            is_secret = not is_type and not _is_code(literal, is_setting)
    if is_secret:
        return value.end(), value.span(value.lastgroup)
    # A short value may itself hold a secret; reading a long one again for each name in it would not be linear.
    return (name_end if len(literal) < 200 else value.end()), None


def _is_code(value: str, is_setting: bool) -> bool:
    """Whether an unquoted value is a variable, type or call. `is_setting`: it stands as in YAML or a query string."""
    if value[0] in "([{<|>" or not any(character.isalnum() for character in value[:20]):
        return True
    if not pattern(_EXPRESSION).fullmatch(value):
        return False
    if "(" in value or "[" in value or "<" in value or ")." in value:
        return True
    if _looks_made_up(value):
        is_name = ("." in value or ("_" in value and value.islower())) and sum(map(str.isdigit, value)) < 3
        return is_name and not is_setting
    is_type_or_variable = "." in value or value.endswith(_TYPE_ENDINGS) or name_kind(value) is not None
    return not is_setting or is_type_or_variable
