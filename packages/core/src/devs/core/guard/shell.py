"""Splitting shell text into simple commands. Nothing is run or expanded."""

from contextlib import suppress

_BLANKS = frozenset(" \t\r")
_WORD_ENDS = frozenset(" \t\r\n;&|()<>")
_SPECIAL = _WORD_ENDS | frozenset("\\'\"$`")
_NOT_PLAIN = (_SPECIAL | {"#"}) - {" "}
_SPECIAL_IN_QUOTES = frozenset('\\"$`')
_REDIRECTIONS = ("&>>", "<<<", "<<-", "&>", ">>", ">|", ">&", "<<", "<>", "<&", ">", "<")
_MAX_NESTING_DEPTH = 40


class Command:
    """One simple command, with quotes removed."""

    def __init__(self, scope: tuple[int, ...], piped_from: "Command | None" = None) -> None:
        self.scope = scope  # the subshells around it, outermost first
        self.piped_from = piped_from
        self.words: list[str] = []
        self.redirections: list[tuple[str, str]] = []  # operator and target
        self.patterns: set[str] = set()  # those words and targets that hold unquoted wildcards or braces
        self.input = ""  # the text of its here-documents and here-strings


def commands(text: str) -> list[Command]:
    """The commands in the order in which they run, substitutions included. Raises ValueError on an unclosed quote."""
    found: list[Command] = []
    _Splitter(text, found).read_list((), nested=False)
    return found


def words(command: str) -> list[str]:
    """All words and redirection targets, without here-documents. Text that no shell would take is split roughly."""
    if _NOT_PLAIN.isdisjoint(command):
        return [word for word in command.split(" ") if word]
    with suppress(ValueError):
        return [word for one in commands(command) for word in (*one.words, *(to for _, to in one.redirections))]
    return command.translate(dict.fromkeys(map(ord, ";&|()<>'\"`"), " ")).split()


class _Splitter:
    def __init__(self, text: str, found: list[Command]) -> None:
        self._text = text
        self._at = 0
        self._found = found
        self._awaited_documents: list[tuple[Command, str, bool]] = []

    def read_list(self, scope: tuple[int, ...], *, nested: bool) -> None:
        """Read commands to the end of the text or, if `nested`, past the closing parenthesis."""
        if len(scope) > _MAX_NESTING_DEPTH:
            raise ValueError("nested too deeply")
        text = self._text
        command = Command(scope)
        while self._at < len(text):
            character = text[self._at]
            if character in _BLANKS:
                self._at += 1
            elif text.startswith("\\\n", self._at):
                self._at += 2
            elif character == "#":
                self._at = self._line_end()
            elif text.startswith("((", self._at):
                self._skip_arithmetic_or_read_subshell(scope)
            elif text.startswith(("<(", ">(", "("), self._at):
                self._at = text.index("(", self._at) + 1
                self.read_list((*scope, self._at), nested=True)
            elif character in "<>" or text.startswith("&>", self._at):
                self._read_redirection(command)
            elif character in _WORD_ENDS:
                command = self._end(command)
                if character == ")" and nested:
                    return
            else:
                word = self._read_word(command)
                if not (word.isdigit() and text.startswith(("<", ">"), self._at)):
                    command.words.append(word)
        if nested:
            raise ValueError("unclosed parenthesis")
        self._keep(command)

    def _keep(self, command: Command) -> bool:
        if command.words or command.redirections or command.input:
            self._found.append(command)
            return True
        return False

    def _end(self, command: Command) -> Command:
        """Take the operator that ends `command`, and return the next command."""
        operator = self._text[self._at : self._at + 2]
        if operator not in ("&&", "||", "|&"):
            operator = operator[0]
        self._at += len(operator)
        was_kept = self._keep(command)
        if operator == "\n":
            self._read_documents()
            if not was_kept:
                return command
        return Command(command.scope, command if operator in ("|", "|&") else None)

    def _line_end(self) -> int:
        end = self._text.find("\n", self._at)
        return len(self._text) if end < 0 else end

    def _skip_arithmetic_or_read_subshell(self, scope: tuple[int, ...]) -> None:
        depth = 0
        for end in range(self._at + 1, min(self._at + 200, len(self._text))):
            depth += {"(": 1, ")": -1}.get(self._text[end], 0)
            if depth == 0:
                if self._text.startswith("))", end):
                    self._at = end + 2
                    return
                break
        self._at += 1
        self.read_list((*scope, self._at), nested=True)

    def _read_redirection(self, command: Command) -> None:
        operator = next(one for one in _REDIRECTIONS if self._text.startswith(one, self._at))
        self._at += len(operator)
        while self._text[self._at : self._at + 1] in _BLANKS:
            self._at += 1
        target = self._read_word(command)
        if operator == "<<<":
            command.input += target + "\n"
        elif operator.startswith("<<"):
            self._awaited_documents.append((command, target, operator == "<<-"))
        elif target and not (operator.endswith("&") and (target.isdigit() or target == "-")):
            command.redirections.append((operator, target))

    def _read_documents(self) -> None:
        for command, delimiter, strips_tabs in self._awaited_documents:
            lines = []
            while self._at < len(self._text):
                end = self._line_end()
                line = self._text[self._at : end]
                self._at = end + 1
                if (line.lstrip("\t") if strips_tabs else line).rstrip("\r") == delimiter:
                    break
                lines.append(line + "\n")
            command.input += "".join(lines)
        self._awaited_documents = []

    def _read_word(self, command: Command) -> str:
        text = self._text
        pieces = []
        is_pattern = False
        while self._at < len(text) and (character := text[self._at]) not in _WORD_ENDS:
            if character == "'":
                pieces.append(self._read_until("'", self._at + 1, escapes=False))
            elif character == '"':
                pieces.append(self._read_double_quoted(command.scope))
            elif character == "\\":
                pieces.append(text[self._at + 1 : self._at + 2].strip("\n"))
                self._at += 2
            elif text.startswith("$'", self._at):
                quoted = self._read_until("'", self._at + 2, escapes=True)
                pieces.append(quoted.replace("\\n", "\n").replace("\\'", "'"))
            elif character in "$`":
                pieces.append(self._read_expansion(command.scope))
            else:
                pieces.append(plain := self._read_plain(_SPECIAL))
                is_pattern = is_pattern or "*" in plain or "?" in plain or "[" in plain or "{" in plain
        word = "".join(pieces)
        if is_pattern:
            command.patterns.add(word)
        return word

    def _read_plain(self, stops: frozenset[str]) -> str:
        text, start = self._text, self._at
        end = start
        while end < len(text) and text[end] not in stops:
            end += 1
        self._at = end
        return text[start:end]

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

    def _read_double_quoted(self, scope: tuple[int, ...]) -> str:
        pieces = []
        self._at += 1
        while True:
            pieces.append(self._read_plain(_SPECIAL_IN_QUOTES))
            character = self._text[self._at : self._at + 1]
            if not character:
                raise ValueError("unclosed quote")
            if character == '"':
                self._at += 1
                return "".join(pieces)
            if character == "\\":
                escaped = self._text[self._at + 1 : self._at + 2]
                pieces.append(escaped if escaped in _SPECIAL_IN_QUOTES else "" if escaped == "\n" else "\\" + escaped)
                self._at += 2
            else:
                pieces.append(self._read_expansion(scope))

    def _read_expansion(self, scope: tuple[int, ...]) -> str:
        """A variable stays as written. A substitution becomes `$()`, and its commands are kept."""
        if self._text.startswith("$((", self._at):
            self._at += 1
            self._skip_arithmetic_or_read_subshell(scope)
        elif self._text.startswith("$(", self._at):
            self._at += 2
            self.read_list((*scope, self._at), nested=True)
        elif self._text.startswith("`", self._at):
            inner = self._read_until("`", self._at + 1, escapes=True)
            _Splitter(inner, self._found).read_list((*scope, self._at), nested=False)
        elif self._text.startswith("${", self._at):
            return "${" + self._read_until("}", self._at + 2, escapes=True) + "}"
        else:
            self._at += 1
            return "$"
        return "$()"
