"""The recorder: one SQLite file, and every rule about what goes into it and comes out.

The public names are listed once, in `__init__.pyi`. Each loads on first use, because the hook imports this package
on an agent's critical path.
"""


def _exports(*, public: bool = False) -> dict[str, str]:
    with open(__file__.removesuffix("c") + "i", encoding="utf-8") as stub:
        text = stub.read()
    text = text.partition("# isort: split")[0] if public else text
    statements = [statement.split() for statement in text.split("\nfrom ")[1:]]
    return {words[words.index("as") - 1]: words[0] for words in statements}


def __getattr__(name: str) -> object:
    if name == "__all__":
        return sorted(_exports(public=True))
    exports = _exports()
    if name not in exports:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    value = globals()[name] = getattr(__import__(exports[name], fromlist=[name]), name)
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *_exports(public=True)})
