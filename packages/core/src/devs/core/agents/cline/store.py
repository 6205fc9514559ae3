"""Cline's own files. Its hooks name no transcript and carry no prompt, so they look here."""

import json
import os
from typing import Any

from devs.core.agents.fields import items, member, plain_text
from devs.core.agents.install import home

SUFFIX = ".messages.json"


def data_folder() -> str:
    return home("CLINE_DATA_DIR", os.path.join(home("CLINE_DIR", ".cline"), "data"))


def transcript_of(session: str) -> str:
    name = os.path.basename(session)
    return os.path.join(data_folder(), "sessions", name, name + SUFFIX)


def summary_beside(transcript: str) -> Any:
    """The file that has the session's directory, title and first prompt."""
    return _document(transcript.removesuffix(SUFFIX) + ".json")


def last_prompt(session: str) -> str:
    prompts = map(typed_words, reversed(items(_document(transcript_of(session)), "messages")))
    return next(filter(None, prompts), "")


def typed_words(message: Any) -> str:
    """Cline wraps what a person typed, and nothing else, in <user_input>."""
    text = plain_text(member(message, "content")) if member(message, "role") == "user" else ""
    _, is_wrapped, rest = text.partition("<user_input")
    if not is_wrapped or member(member(message, "metadata"), "displayRole") == "system":
        return ""
    return rest.partition(">")[2].rpartition("</user_input>")[0]


def _document(path: str) -> Any:
    if not os.path.isfile(path):
        return None
    try:
        with open(path, "rb") as file:
            return json.load(file)
    except (OSError, ValueError, RecursionError):
        return None
