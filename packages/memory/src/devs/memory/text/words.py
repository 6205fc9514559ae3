"""Identifiers as words. Indexed text and queries both pass through here, so they always agree."""

import functools
import re

# Scripts written without spaces: Thai, kana, Han and Hangul.
UNSPACED = "\u0e01-\u0e30\u3041-\u30fa\u30fc\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7a3\uf900-\ufaff"

# It starts with a plain set of characters, which lets the engine pass quickly over text without one.
_HUMP = re.compile(r"[A-Z](?:(?<=[a-z][A-Z])|(?<=[A-Z0-9][A-Z])(?=[a-z]{2}))")
_MIXED_CASE_WORD = re.compile(r"(?<![A-Za-z0-9])[A-Za-z0-9][a-z0-9]*+[A-Z][A-Za-z0-9]*+")
_PUNCTUATED_NAME = re.compile(r"\b(?:[Cc]\+\+|[CcFf]#)(?!\w)")
_WORD = re.compile(r"[^\W_]+")


@functools.cache
def _unspaced_letter() -> re.Pattern[str]:
    return re.compile(f"[{UNSPACED}]")


def spell_out_names(text: str) -> str:
    """Rewrite names such as `C++` and `C#`, which would both be indexed as `c`."""
    if "++" not in text and "#" not in text:
        return text
    return _PUNCTUATED_NAME.sub(lambda name: name[0].replace("++", "pp").replace("#", "sharp"), text)


@functools.lru_cache(maxsize=20_000)
def _split_humps(word: str) -> str:
    return _HUMP.sub(r" \g<0>", word)


def split_words(text: str) -> list[str]:
    """`parseHTTPHeader_v2` gives `parse`, `http`, `header` and `v2`."""
    return _WORD.findall(_space_out(_split_humps(text)).lower())


def searchable(text: str) -> str:
    """`text` with its identifiers split in place, so that phrases match, and repeated whole at the end."""
    if "C++" in text or "c++" in text or "C#" in text or "F#" in text:
        text = spell_out_names(text)
    if _HUMP.search(text):
        whole: list[str] = []

        def split(word: re.Match[str]) -> str:
            parts = _split_humps(word[0])
            if len(parts) > len(word[0]):
                whole.append(word[0])
            return parts

        text = _MIXED_CASE_WORD.sub(split, text) + "\n" + " ".join(whole)
    return _space_out(text)


def _space_out(text: str) -> str:
    return text if text.isascii() else _unspaced_letter().sub(r" \g<0> ", text)
