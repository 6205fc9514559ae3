"""The one parser of shell text. Nothing is run or expanded, and its time is linear in the text's length."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from devs.core.guard import syntax
from devs.core.guard.lexer import WORD_ENDS, Lexer
from devs.core.guard.syntax import Command, Node, Pipeline, Script, Word
from devs.core.privacy.patterns import pattern

MAX_COMMAND_LENGTH = 1024 * 1024
MAX_WORDS = 20_000  # outside quotes and here-documents; each costs far more than its bytes
_NOT_PLAIN = (WORD_ENDS | frozenset("\\'\"$`#")) - {" "}
_KEYWORD = (
    r"(?:if|then|elif|else|fi|for|select|in|do|done|while|until|case|esac|function|time(?= +[({])|[{}!]|\[\[)"
    r"(?![^ \t\r\n;&|()<>])|;;&?|;&|\)"
)
_REDIRECTION = r"(\d{0,4})(&>>|<<<|<<-|&>|>>|>\||>&|<<|<>|<&|>(?!\()|<(?!\())"


def parse(text: str) -> Script:
    """Raises ValueError for text that no shell would take, or that is too long or too deeply nested."""
    if len(text) > MAX_COMMAND_LENGTH:
        raise ValueError("too long")
    return _Parser(text).read_script()


def parse_first_lines(text: str) -> tuple[Script, bool]:
    """The lines before any that `parse` would refuse, and whether that is all. A shell runs those before it fails."""
    parser = _Parser(text[:MAX_COMMAND_LENGTH])
    with suppress(ValueError):
        script = parser.read_script()
        if len(text) <= MAX_COMMAND_LENGTH:
            return script, True
    script, count = parser.whole_lines
    return script[:count], False


def commands(text: str) -> list[Command]:
    """The simple commands in the order in which they run, substitutions included. Raises ValueError as `parse` does."""
    return [node for node in nodes(parse(text)) if isinstance(node, Command)]


def words(command: str) -> list[str]:
    """All words and redirection targets, without here-documents. Text that no shell would take is split roughly."""
    if _NOT_PLAIN.isdisjoint(command):
        return [word for word in command.split(" ") if word]
    return list(_parsed_words(command))


@lru_cache(maxsize=4)  # a call's command is asked about at its start and twice at its end
def _parsed_words(command: str) -> list[str]:
    with suppress(ValueError):
        return [str(word) for node in nodes(parse(command)) for word in _words_of(node)]
    return command.translate(dict.fromkeys(map(ord, ";&|()<>'\"`"), " ")).split()


def nodes(script: Script) -> Iterator[Node]:
    """Every simple and compound command, each after those inside it."""
    for pipeline in script:
        for node in pipeline.stages:
            for word in (*_words_of(node), node.input):
                for inner in substitutions(word):
                    yield from nodes(inner.script)
            for body in _bodies(node):
                yield from nodes(body)
            yield node


def substitutions(word: Word) -> Iterator[syntax.Substitution]:
    for part in word.parts:
        if isinstance(part, syntax.Substitution):
            yield part
        elif isinstance(part, syntax.Variable):
            yield from substitutions(part.argument)
        elif isinstance(part, syntax.Array):
            for element in part.words:
                yield from substitutions(element)


def _words_of(node: Node) -> list[Word]:
    own = node.words or [] if isinstance(node, Command | syntax.For) else []
    return [*own, *(target for _, target in node.redirections)]


def _bodies(node: Node) -> list[Script]:
    match node:
        case syntax.Group() | syntax.For():
            return [node.body]
        case syntax.While():
            return [node.condition, node.body]
        case syntax.If():
            return [*(script for branch in node.branches for script in branch), node.otherwise]
        case syntax.Case():
            return [body for _, body in node.branches]
        case syntax.Function():
            return [[Pipeline(";", [node.body])]]
    return []


class _Parser(Lexer):
    whole_lines: tuple[Script, int] = ([], 0)  # the outermost script, and how much of it lies in lines that have ended
    _words = 0

    def read_script(self, *closers: str) -> Script:
        self._enter()
        script: Script = []
        while True:
            start = self._at
            self._skip_blanks(newlines=True)
            if self._depth == 1 and self._text.find("\n", start, self._at) >= 0:
                self.whole_lines = script, len(script)
            if self._at >= len(self._text) or self._keyword() in closers:
                self._depth -= 1
                return script
            chain = [self._read_pipeline(";")]
            while joiner := self._read_run(r"&&|\|\|"):
                self._skip_blanks(newlines=True)
                chain.append(self._read_pipeline(joiner))
            if self._read_run(r"&[!|]?|;(?![;&])").startswith("&"):
                chain = [Pipeline(";", [syntax.Group(chain, is_subshell=True, is_background=True)])]
            script += chain

    def _keyword(self) -> str:
        found = pattern(_KEYWORD).match(self._text, self._at)
        return found[0] if found else ""

    def _take(self, keyword: str) -> bool:
        if self._keyword() != keyword:
            return False
        self._at += len(keyword)
        self._skip_blanks()
        return True

    def _read_block(self, closer: str) -> Script:
        script = self.read_script(closer)
        self._expect(closer)
        return script

    def _read_pipeline(self, joiner: str) -> Pipeline:
        is_negated = self._take("!")
        self._take("time")
        stages = [self._read_node()]
        while self._read_run(r"\|(?!\|)&?"):
            self._skip_blanks(newlines=True)
            stages.append(self._read_node())
        return Pipeline(joiner, stages, is_negated)

    def _read_node(self) -> Node:
        node = self._read_compound()
        if node is None:
            return self._read_command()
        self._skip_blanks()
        while self._read_redirection(node):
            self._skip_blanks()
        return node

    def _read_compound(self) -> Node | None:
        if self._skip_arithmetic():
            return _command("((")
        if self._text.startswith("(", self._at):
            return syntax.Group(self._read_subshell(), is_subshell=True)
        keyword = self._keyword()
        if not keyword:
            return None
        self._take(keyword)
        match keyword:
            case "{":
                return syntax.Group(self._read_block("}"), is_subshell=False)
            case "if":
                return self._read_if()
            case "for" | "select":
                return self._read_for()
            case "while" | "until":
                return syntax.While(self._read_block("do"), self._read_block("done"), keyword == "until")
            case "case":
                return self._read_case()
            case "[[":
                return self._read_test()
            case "function":
                return self._read_function(self._read_word())
        raise ValueError(f"unexpected {keyword}")

    def _read_command(self) -> Node:
        command, start = Command(), self._at
        text = self._text
        while self._at < len(text):
            character = text[self._at]
            if character in "<>&0123456789" and self._read_redirection(command):
                pass
            elif character in "<>":
                command.words.append(self._read_target())
            elif character == "(" and len(command.words) == 1:
                return self._read_function(command.words[0])
            elif character in WORD_ENDS:
                break
            else:
                command.words.append(self._read_word())
            self._skip_blanks()
            self._words += 1
            if self._words > MAX_WORDS:
                raise ValueError("too many words")
        if self._at == start or text.startswith("(", self._at):
            raise ValueError("expected a command")
        return command

    def _read_target(self) -> Word:
        """A word, or a process substitution."""
        if not self._text.startswith(("<(", ">("), self._at):
            return self._read_word()
        self._at += 1
        word = Word("$()")
        word.parts = (syntax.Substitution(self._read_subshell(), True, is_file=True),)
        return word

    def _read_redirection(self, node: Node) -> bool:
        found = pattern(_REDIRECTION).match(self._text, self._at)
        if found is None:
            return False
        self._at = found.end()
        descriptor, operator = found.groups()
        self._skip_blanks()
        target = self._read_target()
        if operator == "<<<":
            node.input = target
        elif operator.startswith("<<"):
            self._awaited_documents.append((node, target, operator == "<<-"))
        elif target and not (operator.endswith("&") and (target.isdigit() or target == "-")):
            node.redirections.append((operator, target))
        node.output_is_redirected |= ">" in operator and descriptor in ("", "1")
        return True

    def _read_if(self) -> Node:
        branches: list[tuple[Script, Script]] = []
        while not branches or self._take("elif"):
            branches.append((self._read_block("then"), self.read_script("elif", "else", "fi")))
        otherwise = self.read_script("fi") if self._take("else") else []
        self._expect("fi")
        return syntax.If(branches, otherwise)

    def _read_for(self) -> Node:
        name = "" if self._skip_arithmetic() else self._read_word()
        self._skip_blanks(newlines=True)
        listed: list[Word] | None = None
        if self._take("in"):
            listed = []
            while self._at < len(self._text) and self._text[self._at] not in WORD_ENDS:
                listed.append(self._read_word())
                self._skip_blanks()
        self._read_run(";")
        self._skip_blanks(newlines=True)
        self._expect("do")
        body = self._read_block("done")
        return syntax.For(name, listed, body) if name else syntax.While([Pipeline(";", [_command("((")])], body)

    def _read_case(self) -> Node:
        word = self._read_word()
        self._skip_blanks(newlines=True)
        self._expect("in")
        branches = []
        self._skip_blanks(newlines=True)
        while not self._take("esac"):
            self._read_run(r"\(")
            patterns: list[Word] = []
            while not patterns or self._read_run(r"\|"):
                self._skip_blanks()
                patterns.append(self._read_word())
                self._skip_blanks()
            self._expect(")")
            branches.append((patterns, self.read_script(";;", ";;&", ";&", "esac")))
            self._read_run(r";;&?|;&")
            self._skip_blanks(newlines=True)
        return syntax.Case(word, branches)

    def _read_test(self) -> Node:
        """Inside `[[ ]]`, operators are words: `>` compares, and writes nothing."""
        command = _command("[[")
        while command.words[-1] != "]]":
            self._skip_blanks(newlines=True)
            if self._at >= len(self._text):
                raise ValueError("expected ]]")
            command.words.append(Word(self._read_run(r"[;&|()<>]+")) or self._read_word())
        return command

    def _read_function(self, name: str) -> Node:
        self._enter()
        self._read_run(r"[ \t]*\([ \t]*\)")
        self._skip_blanks(newlines=True)
        body = self._read_compound()
        if body is None:
            raise ValueError("expected a function's body")
        self._depth -= 1
        return syntax.Function(name, body)


def _command(name: str) -> Command:
    command = Command()
    command.words.append(Word(name))
    return command
