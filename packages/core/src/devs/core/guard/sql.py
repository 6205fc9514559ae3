"""What the statements given to a database's client would do."""

from devs.core.privacy.patterns import pattern

_TEXT_AND_COMMENTS = r"""'[^']*+'?|--.*|/\*(?:[^*]|\*(?!/))*+(?:\*/)?"""
# A function's body does not run when it is defined. That of a DO block does.
_BODY = r"(?is)\b(?:as|select)\s*+(\$\w*+\$).*?(?:\1|\Z)"
_DO_BLOCK = r"(?i)\bdo\s*+\$\w*+\$\s*+(?:begin\b)?"
_MYSQL_TEXT_AND_COMMENTS = r"""'(?:[^'\\]|\\.)*+'?|"(?:[^"\\]|\\.)*+"?|#.*|""" + _TEXT_AND_COMMENTS
_WRITING = (
    r"(?im)(?:^|[;)])[ \t]*+(?:insert\s|update\s|delete\s|replace\s++into|drop\s|alter\s|create\s++(?!temp)|reindex\b"
    r"|analyze\b|vacuum\b(?!\s++into)|\.(?:restore|import)\b"
    r"|pragma\s++(?:\w++\.)?(?:user_version|application_id|journal_mode|writable_schema|schema_version)\s*+[=(])"
)
_LOSING = r"(?i)\b(?:update|delete|replace|drop|alter|restore)\s"
_NAME = r"""([\w."`\[\]-]{1,128})"""
_ALIAS = r"(?:\s++(?:as\s++)?\w++)??"
_DESTROYING = (
    (rf"drop\s+(database|schema|table|keyspace)\b\s*(?:if\s+exists\s+)?{_NAME}", "drops the {0} {1}"),
    (rf"drop\s+owned\s+by\s+{_NAME}", "drops all that {0} owns"),
    (rf"truncate\s+(?:table\s+)?(?:only\s+)?{_NAME}", "empties the table {0}"),
    (
        rf"delete\s+from\s+(?:only\s+)?{_NAME}{_ALIAS}\s*+(?:where\s+(?:true|1\s*=\s*1|1)\s*+)?(?:returning\s.*)?$",
        "deletes every row of {0}",
    ),
    (rf"update\s+{_NAME}{_ALIAS}\s+set\s(?!.*\bwhere\b)", "overwrites every row of {0}"),
    (
        rf"alter\s+table\s+(?:if\s+exists\s+)?(?:only\s+)?{_NAME}\s+drop\s++"
        rf"(?!(?:constraint|index|key|primary|foreign|check)\b)(?:column\s+)?(?:if\s+exists\s+)?{_NAME}",
        "drops the column {1} of {0}",
    ),
)


def writes(text: str) -> bool:
    return bool(pattern(_WRITING).search(_code(text.replace('"', "'"))))


def loses(text: str) -> bool:
    """Whether it may change or remove rows, and not only add them."""
    return bool(pattern(_LOSING).search(_code(text)))


def destruction(text: str, *, is_mysql: bool = False) -> str | None:
    """What it wipes wholesale, such as "drops the table users". A transaction that is rolled back wipes nothing."""
    found = None
    is_kept = False
    code = pattern(_MYSQL_TEXT_AND_COMMENTS).sub(" ", text) if is_mysql else _code(text)
    code = pattern(_DO_BLOCK).sub(";", pattern(_BODY).sub(" ", code))
    made: set[str] = set()  # so far, by these statements
    for statement in pattern(r"(?m);|^[ \t]*+\\.*").split(code):
        statement = statement.strip()
        verb = statement[:9].lower()
        if verb.startswith(("begin", "start tr", "commit")):
            is_kept = found is not None
        elif verb.startswith("rollback") and not is_kept:
            found = None
        elif verb.startswith("create"):
            made.update(pattern(rf"(?i)^create\s++(?:temp(?:orary)?\s++)?table\s++(?!if\s){_NAME}").findall(statement))
        elif found is None and verb.startswith(("drop", "truncate", "delete", "update", "alter")):
            matched = ((pattern("(?is)" + source).match(statement), words) for source, words in _DESTROYING)
            lasting = ((match, words) for match, words in matched if match and made.isdisjoint(match.groups()))
            found = next((words.format(*_named(match.groups())) for match, words in lasting), None)
    return found


def _named(groups: tuple[str, ...]) -> list[str]:
    return [name.lower() if name.lower() in ("database", "schema", "table", "keyspace") else name for name in groups]


def _code(text: str) -> str:
    return pattern(_TEXT_AND_COMMENTS).sub(" ", text)
