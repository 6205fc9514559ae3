"""What a file is, by its name and shape."""

import posixpath

_MAX_DATA_CHARS = 50_000

_SUFFIXES = {
    "c": "c",
    "c++": "cc cpp cxx c++ hh hpp hxx ipp cu cuh",
    "c#": "cs",
    "css": "css scss sass less",
    "data": "json jsonl ndjson csv tsv xml",
    "elixir": "ex exs",
    "go": "go",
    "haskell": "hs",
    "html": "html htm",
    "java": "java",
    "javascript": "js jsx mjs cjs",
    "kotlin": "kt kts",
    "lua": "lua",
    "markdown": "md markdown mdx",
    "perl": "pl pm",
    "php": "php",
    "prose": "txt rst adoc tex",
    "python": "py pyi pyw",
    "ruby": "rb rake",
    "rust": "rs",
    "scala": "scala",
    "settings": "toml yaml yml ini cfg conf",
    "shell": "sh bash zsh",
    "sql": "sql",
    "swift": "swift",
    "tsx": "tsx",
    "typescript": "ts mts cts",
    "zig": "zig",
}
_LANGUAGES = {f".{suffix}": language for language, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
_MACHINE_WRITTEN = (".min.js", ".min.mjs", ".min.css", ".js.map", ".css.map", ".ts.map", ".svg")
_LOCK_FILES = (".lock", "-lock.json", "-lock.yaml", "go.sum")
PROSE = frozenset({"markdown", "prose"})


def language_of(path: str, text: str = "") -> str:
    suffix = posixpath.splitext(path)[1].lower()
    if suffix == ".h":
        return "c++" if any(sign in text for sign in ("\nnamespace ", "\nclass ", "\ntemplate")) else "c"
    return _LANGUAGES.get(suffix, "other")


def is_machine_written(path: str, text: str) -> bool:
    """Whether this is a minified file, a source map, a lock file or bulk data, which nobody reads."""
    if path.lower().endswith(_MACHINE_WRITTEN + _LOCK_FILES):
        return True
    if len(text) > _MAX_DATA_CHARS and language_of(path) == "data":
        return True
    mean_line_length = len(text) / (text.count("\n") + 1)
    return len(text) > 2000 and mean_line_length > 400 and language_of(path) not in PROSE
