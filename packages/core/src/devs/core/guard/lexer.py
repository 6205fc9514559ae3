"""Reading the words of shell text: quotes, variables, substitutions and here-documents."""

from abc import ABC, abstractmethod

from devs.core.guard.syntax import Array, Node, Part, Script, Substitution, Text, Variable, Word
from devs.core.privacy.patterns import pattern

MAX_NESTING_DEPTH = 40
WORD_ENDS = frozenset(" \t\r\n;&|()<>")
_MAX_ARITHMETIC_LENGTH = 200
_PLAIN = r"""[^ \t\r\n;&|()<>\\'"$`]*"""
_PLAIN_IN_BRACES = r"""[^}\\'"$`]*"""
_PLAIN_IN_QUOTES = r"""[^\\"$`]*"""
_NAME = r"[A-Za-z_]\w*|[\d@*#?$!-]"
_NAME_AND_OPERATOR = r"([#!]?(?:\w+(?:\[[^]}]{0,64}\])?|[@*#?$!-]))(:?[-=?+]|%%?|##?|//?|)"
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


class Lexer(ABC):
    """Each method starts at `_at` and leaves it past what it read. Text that no shell would take raises ValueError."""

    def __init__(self, text: str, depth: int = 0) -> None:
        self._text = text
        self._at = 0
        self._depth = depth
        self._awaited_documents: list[tuple[Node, Word, bool]] = []

    @abstractmethod
    def read_script(self, *closers: str) -> Script:
        """The commands up to one of `closers`, which is left unread. With none, up to the end."""

    def _enter(self) -> None:
        self._depth += 1
        if self._depth > MAX_NESTING_DEPTH:
            raise ValueError("nested too deeply")

    def _read_run(self, source: str) -> str:
        found = pattern(source).match(self._text, self._at)
        if found is None:
            return ""
        self._at = found.end()
        return found[0]

    def _skip_blanks(self, *, newlines: bool = False) -> None:
        """Also comments, and with `newlines` the here-documents that follow a line."""
        self._read_run(r"(?:[ \t\r]+|\\\r?\n)*+(?:#[^\n]*)?")
        while newlines and self._text.startswith("\n", self._at):
            self._at += 1
            self._read_documents()
            self._skip_blanks()

    def _read_documents(self) -> None:
        text = self._text
        for node, delimiter, strips_tabs in self._awaited_documents:
            lines = []
            while self._at < len(text):
                line = self._read_run(r"[^\n]*\n?")
                line = line.lstrip("\t") if strips_tabs else line
                if line.rstrip("\r\n") == delimiter:
                    break
                lines.append(line)
            node.input = Word(body := "".join(lines))
            if not any(part.is_quoted for part in delimiter.parts) and ("$" in body or "`" in body):
                try:
                    node.input.parts = tuple(type(self)(body, self._depth + 1)._read_quoted([], closing=""))
                except ValueError:
                    continue  # the shell fails this one command, and goes on
        self._awaited_documents = []

    def _read_word(self, *, in_braces: bool = False) -> Word:
        text = self._text
        plain, ends = (_PLAIN_IN_BRACES, frozenset("}")) if in_braces else (_PLAIN, WORD_ENDS)
        parts: list[Part] = []
        shown: list[str] = []
        while self._at < len(text):
            character = text[self._at]
            if character in ends:
                if in_braces or character != "(" or not shown or not self._read_parenthesized(parts, shown):
                    break
            elif character == '"' or text.startswith('$"', self._at):
                self._at = text.index('"', self._at) + 1
                parts += self._read_quoted(shown, closing='"')
            elif character in "'\\" or text.startswith("$'", self._at):
                if (literal := self._read_literal()) is not None:
                    parts.append(Text(literal, True))
                    shown.append(literal)
            elif character in "$`":
                parts.append(self._read_expansion(shown, is_quoted=False))
            else:
                shown.append(self._read_run(plain))
                parts.append(Text(shown[-1], False))
        word = Word("".join(shown))
        is_plain = len(parts) == 1 and isinstance(parts[0], Text) and not parts[0].is_quoted
        if not is_plain or pattern(r"[*?[{~]").search(word):
            word.parts = tuple(parts)
        return word

    def _read_parenthesized(self, parts: list[Part], shown: list[str]) -> bool:
        """The list in `name=(a b)` or an extended glob such as `!(a|b)`, if that is what follows the word so far."""
        if shown[-1].endswith("="):
            self._enter()
            self._at += 1
            words = []
            self._skip_blanks(newlines=True)
            while self._at < len(self._text) and self._text[self._at] not in WORD_ENDS:
                words.append(self._read_word())
                self._skip_blanks(newlines=True)
            self._expect(")")
            self._depth -= 1
            parts.append(Array(words))
            return True
        if shown[-1].endswith(("!", "@", "+", "*", "?")):
            shown.append("(" + self._read_until(")", self._at + 1, escapes=True) + ")")
            parts.append(Part())
            return True
        return False

    def _read_literal(self) -> str | None:
        """What single quotes or a backslash protect; None for a continued line."""
        if self._text[self._at] == "'":
            return self._read_until("'", self._at + 1, escapes=False)
        if self._text[self._at] == "$":
            quoted = self._read_until("'", self._at + 2, escapes=True)
            return pattern(r"\\(.)").sub(lambda escape: _ESCAPES.get(escape[1], escape[1]), quoted)
        self._at += 2
        escaped = self._text[self._at - 1 : self._at]
        return None if escaped == "\n" else escaped

    def _read_until(self, closing: str, start: int, *, escapes: bool) -> str:
        end = self._text.index(closing, start)
        while escapes and self._is_escaped(end):
            end = self._text.index(closing, end + 1)
        self._at = end + 1
        return self._text[start:end]

    def _is_escaped(self, position: int) -> bool:
        start = position
        while start and self._text[start - 1] == "\\":
            start -= 1
        return (position - start) % 2 == 1

    def _read_quoted(self, shown: list[str], closing: str) -> list[Part]:
        """The inside of double quotes or, with no `closing`, of a here-document."""
        parts: list[Part] = []
        while True:
            literal = self._read_run(_PLAIN_IN_QUOTES)
            character = self._text[self._at : self._at + 1]
            if character == "\\":
                escaped = self._text[self._at + 1 : self._at + 2]
                literal += (
                    "" if escaped == "\n" else escaped if escaped in ("\\", "$", "`", closing) else "\\" + escaped
                )
                self._at += 2
            elif character == '"':
                literal += "" if closing else '"'
                self._at += 1
            if literal or (character == closing and not parts):
                parts.append(Text(literal, True))
                shown.append(literal)
            if character == closing:
                return parts
            if not character:
                raise ValueError("unclosed quote")
            if character in "$`":
                parts.append(self._read_expansion(shown, is_quoted=True))

    def _read_expansion(self, shown: list[str], *, is_quoted: bool) -> Part:
        text, start = self._text, self._at
        if text.startswith(("`", "$("), start):
            shown.append("$()")
            if text[start] == "`":
                inner = pattern(r"\\([`$\\])").sub(r"\1", self._read_until("`", start + 1, escapes=True))
                return Substitution(type(self)(inner, self._depth + 1).read_script(), is_quoted)
            self._at += 1
            return Part() if self._skip_arithmetic() else Substitution(self._read_subshell(), is_quoted)
        if text.startswith("${", start):
            part = self._read_braced(is_quoted)
        else:
            self._at += 1
            name = self._read_run(_NAME)
            part = Variable(name, is_quoted) if name else Text("$", True)
        shown.append(text[start : self._at])
        return part

    def _read_braced(self, is_quoted: bool) -> Part:
        self._enter()
        head = pattern(_NAME_AND_OPERATOR).match(self._text, self._at + 2)
        self._at = head.end() if head else self._at + 2
        argument = self._read_word(in_braces=True)
        self._expect("}")
        self._depth -= 1
        if head is None or (argument and not head[2]):
            return Part()
        return Variable(head[1], is_quoted, head[2], argument)

    def _read_subshell(self) -> Script:
        # A here-document of the line around it begins only after that line.
        awaited, self._awaited_documents = self._awaited_documents, []
        self._at += 1
        script = self.read_script(")")
        self._expect(")")
        self._awaited_documents = awaited + self._awaited_documents if self._awaited_documents else awaited
        return script

    def _skip_arithmetic(self) -> bool:
        """Move past `((...))`, unless those are two subshells."""
        if not self._text.startswith("((", self._at):
            return False
        depth = 0
        for end in range(self._at + 1, min(self._at + _MAX_ARITHMETIC_LENGTH, len(self._text))):
            depth += {"(": 1, ")": -1}.get(self._text[end], 0)
            if depth == 0:
                if self._text.startswith("))", end):
                    self._at = end + 2
                    return True
                break
        return False

    def _expect(self, token: str) -> None:
        if not self._text.startswith(token, self._at):
            raise ValueError(f"expected {token}")
        self._at += len(token)
