"""Masking an export's text again, since a value may have become a known secret after it was recorded."""

import json
from typing import Any

from devs.core.privacy.payloads import clean
from devs.core.privacy.secrets import Masker

_UNLIMITED = 1 << 40  # what is stored has been cut already


def masked(masker: Masker, value: Any) -> Any:
    return clean(value, masker, _UNLIMITED)


def masked_json(masker: Masker, text: str | None) -> str | None:
    if text is None:
        return None
    value = json.loads(text)
    cleaned = masked(masker, value)
    return text if cleaned == value else json.dumps(cleaned, ensure_ascii=False, separators=(",", ":"))


def masked_summary(masker: Masker, summary: str, payload: str | None) -> str:
    """A summary may be cut in the middle of a secret, which the masker knows only whole."""
    if summary.endswith("…") and masked_json(masker, payload) != payload:
        summary = summary.rpartition(" ")[0] + "…"
    return str(masked(masker, summary))
