"""Secrets that are known by the name they are given: `PASSWORD=…`, `--token …`, `"api_key": "…"`, headers."""

from functools import lru_cache
from typing import Literal

from devs.core.privacy.shapes import Span, pattern

# A password may be any text. A token or key must look made up, since programs use those words for other things.
NameKind = Literal["password", "token", "header"]

_CUES = ("pass", "pwd", "secret", "token", "key", "auth", "credential", "cookie")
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
_SIGN_STARTS = frozenset("=:\"'\\")
_BEFORE_A_SETTING = " \t-+0123456789→"  # indentation, list and diff marks, line numbers
_NOT_VALUES = (
    " true false null none nil undefined yes no on off str string bytes int bool boolean any text number object "
    " unknown required optional await new lambda not self this function async var let const char varchar "
)

_SIGN = r"""(?:\\?["']\]?)?[ \t]{0,40}+(?P<sign>=>|:=|=(?![=~])|:(?!:))[ \t]{0,40}+"""
_TYPE_THEN_EQUALS = r"""(?:&?[A-Za-z]{1,20}+ = (?=["']))?"""
_QUOTED = (
    r"""[bru]?(?:"(?P<double>(?:[^"\\\n]|\\.){0,4096}+)"|'(?P<single>[^'\n]{0,4096}+)'"""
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
    return None


def is_secret_literal(kind: NameKind, value: str) -> bool:
    """Whether a literal given to a name of this kind is a secret, and not empty, a reference or a placeholder."""
    if _is_placeholder(value):
        return False
    if kind == "password":
        return True
    if kind == "header":
        return len(value) >= 8 and not _is_placeholder(value.partition(" ")[2] or value)
    if len(value) < 6 or " " in value or value.startswith(("/", "./", "~/", "http://", "https://")):
        return len(value) >= 32 and value.startswith("/") and _looks_made_up(value) and "." not in value
    return len(value) >= 12 or _looks_made_up(value)


def _is_placeholder(value: str) -> bool:
    return (
        not value.strip("*.x •…")
        or value.startswith(("${", "$(", "{{", "%(", "[masked]"))
        or value[0] + value[-1] in ("<>", "{}", "%%", "[]")
        or (value[0] == "$" and value[1:].isidentifier() and (value.isupper() or value.islower()))
        or (len(value) < 10 and f" {value.lower()} " in _NOT_VALUES)
        or value in ("%s", "?", "$1", "$2", "$3")
    )


def _looks_made_up(value: str) -> bool:
    return any(digit in value for digit in "0123456789") and not value.isdigit()


def assigned_secrets(text: str) -> list[Span]:
    if "=" not in text and ":" not in text and "--" not in text:
        return []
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
    following = text[name_end : name_end + 41].lstrip(" \t")[:1]
    if following not in _SIGN_STARTS and "--" not in text[max(0, inside_name - _MAX_NAME_LENGTH) : inside_name]:
        return name_end, None
    before = text[max(0, inside_name - _MAX_NAME_LENGTH) : inside_name]
    name_start = inside_name - len(before) + len(before.rstrip(_NAME_CHARACTERS))
    name = text[name_start:name_end]
    kind = name_kind(name)
    if kind is None:
        return name_end, None
    if sign := pattern(_SIGN + _TYPE_THEN_EQUALS).match(text, name_end):
        start = sign.end()
    elif name.startswith("--") and not name.startswith(("--no-", "--ask-")) and text.startswith(" ", name_end):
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
    if is_tight and (name.isupper() or name.startswith("--")) and len(literal) >= 6 and literal[0] not in "/.~":
        kind = "password"  # in the shell, even a plain word is the value itself
    is_secret = is_secret_literal(kind, literal)
    if is_secret and value.lastgroup == "bare":
        if sign is None:
            is_secret = literal[0] != "-" and not literal.isupper()  # help text: --password PASSWORD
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
            is_type = kind == "token" and literal[0].isupper() and literal.isalpha() and len(literal) < 32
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
