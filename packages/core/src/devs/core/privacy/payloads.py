"""Making whatever an agent sent safe to store: masked, bounded, and valid for JSON, UTF-8 and SQLite."""

from typing import Any

from devs.core.privacy.assignments import NameKind, is_secret_literal, name_kind
from devs.core.privacy.patterns import pattern
from devs.core.privacy.secrets import MARK, Masker, covered

MAX_DEPTH = 64
TEXTS_PER_PAYLOAD = 8  # a payload may take this many times `max_text`

_MIN_LIMIT_LENGTH = 200
_MAX_KEY_LENGTH = 1024
_ITEM_COST = 4
_MAX_REMEMBERED_LENGTH = 120  # below any limit, so such a text is never cut
_MAX_REMEMBERED = 4096
_MAX_PASSES = 16
_ROOM_FOR_MARKS = 64
_CUT_MARGIN = 64 * 1024  # read past a cut, to see a secret that lies across it
_MIN_MEDIA_LENGTH = 64
_MEDIA_KEYS = frozenset(("data", "base64", "blob", "b64_json"))
_MEDIA_TYPE_KEYS = ("media_type", "mimeType", "mime_type", "mediaType", "type")
_DATA_URL = r"data:([\w.+-]{1,40}+/[\w.+-]{1,80}+)(?:;[\w-]{1,20}+=[\w-]{1,40}+)?;base64,([\w+/=-]{64,}+)"
_MORE_KEY = "[cut]"


def clean(value: Any, masker: Masker, max_text: int) -> Any:
    """A copy of `value` in which no string is longer than `max_text` characters. Cleaning that changes nothing more."""
    return _Cleaner(masker, max(max_text, _MIN_LIMIT_LENGTH)).value(value, 0, None)


class _Cleaner:
    def __init__(self, masker: Masker, max_text: int) -> None:
        self._masker = masker
        self._harmless = masker.harmless
        self._max_text = max_text
        self._room = TEXTS_PER_PAYLOAD * max_text

    def value(self, value: Any, depth: int, kind: NameKind | None) -> Any:
        """`kind` is the kind of secret that the key above the value suggests."""
        self._room -= _ITEM_COST
        if isinstance(value, str):
            return self._string(MARK if kind and is_secret_literal(kind, value) else value, self._max_text)
        if value is None or isinstance(value, bool):
            return value
        if isinstance(value, int | float):
            number = MARK if kind == "password" else _storable_number(value)
            if isinstance(number, str):
                return self._string(number, self._max_text)
            self._room -= len(repr(number))
            return number
        if isinstance(value, dict | list | tuple | set | frozenset):
            if depth >= MAX_DEPTH:
                return self._string("[nested too deeply]", self._max_text)
            return self._mapping(value, depth + 1) if isinstance(value, dict) else self._items(value, depth + 1, kind)
        text = value.decode("utf-8", "backslashreplace") if isinstance(value, bytes | bytearray) else str(value)
        return self._string(MARK if kind and is_secret_literal(kind, text) else text, self._max_text)

    def _items(self, items: Any, depth: int, kind: NameKind | None) -> list[Any]:
        cleaned: list[Any] = []
        for item in items:
            if self._room <= 0:
                cleaned.append(_more_items(len(items) - len(cleaned), item))
                break
            cleaned.append(self.value(item, depth, kind))
        return cleaned

    def _mapping(self, mapping: dict[Any, Any], depth: int) -> dict[str, Any]:
        cleaned: dict[str, Any] = {}
        for key, item in mapping.items():
            # Keys go on for longer than lists, so that an exit code after a huge output is still kept.
            if self._room <= -self._max_text:
                cleaned[_MORE_KEY] = _more_items(len(mapping) - len(cleaned), item)
                break
            if key in self._harmless:  # nearly always, so it is worth saving the call
                name = key
                self._room -= len(key)
            else:
                name = self._string(key if isinstance(key, str) else str(key), min(_MAX_KEY_LENGTH, self._max_text))
            while name in cleaned:  # two keys that masking made alike
                suffix = f" ({len(cleaned) + 1})"
                name += suffix
                self._room -= len(suffix)
            if name in _MEDIA_KEYS and isinstance(item, str):
                item = _without_media(mapping, name, item)
            cleaned[name] = self.value(item, depth, name_kind(name))
        return cleaned

    def _string(self, text: str, limit: int) -> str:
        harmless, given = self._harmless, text
        if len(text) <= _MAX_REMEMBERED_LENGTH and text in harmless:
            self._room -= len(text)
            return text
        if self._room < limit:
            limit = max(self._room, _MIN_LIMIT_LENGTH)
        if ";base64," in text:
            text = pattern(_DATA_URL).sub(lambda url: _media_mark(url[1], url.end(2) - url.start(2)), text)
        # Masks can lengthen a text, and a cut or a mask can leave what looks like another secret.
        for _ in range(_MAX_PASSES):
            previous = text
            text = self._cut(text, limit) if len(text) > limit else self._masker.text(_storable_text(text))
            if text == previous:
                break
        if len(text) <= _MAX_REMEMBERED_LENGTH and text == given:
            if len(harmless) >= _MAX_REMEMBERED:
                harmless.clear()
            harmless.add(text)
        self._room -= len(text)
        return text

    def _cut(self, text: str, limit: int) -> str:
        kept = (limit - _ROOM_FOR_MARKS) // 2
        reach = kept + _CUT_MARGIN + self._masker.longest_value
        head, tail = _storable_text(text[:reach]), _storable_text(text[-reach:])
        return (
            covered(head, self._masker.spans(head), 0, kept)
            + f"\n[{len(text) - 2 * kept} characters cut]\n"
            + covered(tail, self._masker.spans(tail), len(tail) - kept, len(tail))
        )


def _more_items(count: int, first: Any) -> str:
    """The mark for the rest of a list or mapping. One left by an earlier cleaning stays as it is."""
    if count == 1 and isinstance(first, str) and pattern(r"\[\d{1,12} more items cut\]").fullmatch(first):
        return first
    return f"[{count} more items cut]"


def _storable_text(text: str) -> str:
    # SQLite's JSON functions end a string at NUL.
    text = text.replace("\0", "\u2400")
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError:
            return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    return text


def _storable_number(number: int | float) -> int | float | str:
    if isinstance(number, float):
        return number if number - number == 0 else {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}[str(number)]
    if -(2**63) <= number < 2**63:
        return number
    return str(number) if number.bit_length() <= 512 else f"[integer of {number.bit_length()} bits]"


def _without_media(block: dict[Any, Any], key: str, data: str) -> str:
    if len(data) < _MIN_MEDIA_LENGTH or not pattern(r"[\w+/=\r\n-]+").fullmatch(data, 0, 1024):
        return data
    for type_key in _MEDIA_TYPE_KEYS:
        media_type = block.get(type_key)
        if isinstance(media_type, str) and ("/" in media_type or media_type in ("image", "audio", "base64")):
            return data if media_type.startswith("text/") else _media_mark(media_type[:80], len(data))
    return _media_mark("binary", len(data)) if key in ("base64", "b64_json") else data


def _media_mark(media_type: str, base64_length: int) -> str:
    return f"[{media_type}, about {base64_length * 3 // 4} bytes, not kept]"
