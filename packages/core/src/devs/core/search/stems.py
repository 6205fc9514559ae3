"""Word stems, from the very tokenizer that the index uses."""

import functools
import threading

import apsw

_lock = threading.Lock()


@functools.cache
def _tokenizer() -> apsw.FTS5Tokenizer:
    return apsw.Connection(":memory:").fts5_tokenizer("porter", ["unicode61", "remove_diacritics", "2"])


@functools.lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    """`word` as the index holds it: lower case, without accents or ending."""
    with _lock:
        tokens = _tokenizer()(
            word.encode("utf-8", "replace"),
            apsw.FTS5_TOKENIZE_QUERY,
            None,
            include_offsets=False,
            include_colocated=False,
        )
    return " ".join(map(str, tokens))
