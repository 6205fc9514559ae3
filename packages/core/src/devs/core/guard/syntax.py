"""The tree that shell text is parsed into. These are plain classes, since the hook pays for each one's creation."""


class Word(str):
    """A word with its quotes removed. A variable reads as it was written, and a substitution as `$()`."""

    parts: "tuple[Part, ...]" = ()  # empty for a word that stands for itself


class Part:
    """A piece of a word. This base stands for one whose value cannot be known, such as arithmetic."""

    is_quoted = False


class Text(Part):
    def __init__(self, text: str, is_quoted: bool) -> None:
        self.text = text
        self.is_quoted = is_quoted


class Variable(Part):
    """`$name`, or `${name:-argument}` and its like. An array's subscript is part of the name."""

    def __init__(self, name: str, is_quoted: bool, operator: str = "", argument: Word | None = None) -> None:
        self.name = name
        self.is_quoted = is_quoted
        self.operator = operator
        self.argument = argument or Word()


class Substitution(Part):
    """`$(script)`. With `is_file` it is `<(script)`, which stands for a file that holds the output."""

    def __init__(self, script: "Script", is_quoted: bool, is_file: bool = False) -> None:
        self.script = script
        self.is_quoted = is_quoted
        self.is_file = is_file


class Array(Part):
    """The right side of `name=(a b c)`."""

    def __init__(self, words: list[Word]) -> None:
        self.words = words


class Node:
    def __init__(self) -> None:
        self.redirections: list[tuple[str, Word]] = []  # operator and target
        self.input = Word()  # the text of its here-document or here-string
        self.output_is_redirected = False


class Pipeline:
    def __init__(self, joiner: str, stages: list[Node], is_negated: bool = False) -> None:
        self.joiner = joiner  # what stands before it: `;`, `&&` or `||`
        self.stages = stages
        self.is_negated = is_negated


Script = list[Pipeline]


class Command(Node):
    """One simple command."""

    def __init__(self) -> None:
        super().__init__()
        self.words: list[Word] = []


class Group(Node):
    def __init__(self, body: Script, *, is_subshell: bool, is_background: bool = False) -> None:
        super().__init__()
        self.body = body
        self.is_subshell = is_subshell
        self.is_background = is_background


class If(Node):
    def __init__(self, branches: list[tuple[Script, Script]], otherwise: Script) -> None:
        super().__init__()
        self.branches = branches  # condition and body
        self.otherwise = otherwise


class For(Node):
    def __init__(self, name: str, words: list[Word] | None, body: Script) -> None:
        super().__init__()
        self.name = name
        self.words = words  # None for the positional parameters
        self.body = body


class While(Node):
    def __init__(self, condition: Script, body: Script, is_until: bool = False) -> None:
        super().__init__()
        self.is_until = is_until
        self.condition = condition
        self.body = body


class Case(Node):
    def __init__(self, word: Word, branches: list[tuple[list[Word], Script]]) -> None:
        super().__init__()
        self.word = word
        self.branches = branches  # patterns and body


class Function(Node):
    def __init__(self, name: str, body: Node) -> None:
        super().__init__()
        self.name = name
        self.body = body
