"""A JSON settings file, in which the containers that an entry needs come and go with it."""

import json
from typing import Any

from devs.core.connect.jsonc import JsonText, KeyPath, line_break
from devs.core.connect.staged_edits import StagedEdit


class JsonSettings:
    def __init__(self, edit: StagedEdit) -> None:
        self._draft = edit
        try:
            self._document = JsonText(edit.text if edit.text.strip() else "{}" + line_break(edit.text))
        except json.JSONDecodeError as error:
            cause = f"invalid JSON at line {error.lineno}, column {error.colno} ({error.msg})"
            raise edit.refusal(cause) from error
        except (ValueError, RecursionError) as error:
            raise edit.refusal(f"invalid JSON ({error})") from error
        if not isinstance(self._document.value, dict):
            raise edit.refusal("it does not hold a JSON object")

    def get(self, path: KeyPath) -> Any:
        return self._document.get(path)

    def has(self, path: KeyPath) -> bool:
        container = self.get(path[:-1])
        return isinstance(container, dict) and path[-1] in container

    def add(self, path: KeyPath, value: Any, key: str | None = None) -> None:
        """Append to the array at `path`, or with `key` to the object there, making what is missing."""
        if path and not self.has(path) and self.get(path) is None:
            self.add(path[:-1], [value] if key is None else {key: value}, str(path[-1]))
            return
        container = self.get(path)
        if not isinstance(container, list if key is None else dict):
            raise self._draft.refusal(f'"{".".join(map(str, path))}" is not {"a list" if key is None else "an object"}')
        if not container and self._draft.text.strip():
            source = self._document.source(path)
            self._draft.receipt[json.dumps(path)] = "" if source[1:-1].strip() else source
        self._document.append(path, value, key)
        self._draft.text = self._document.text

    def replace(self, path: KeyPath, value: str) -> None:
        if self.get(path) != value:
            self._document.replace(path, json.dumps(value, ensure_ascii=False))
            self._draft.text = self._document.text

    def remove(self, path: KeyPath) -> None:
        """Remove a value, and the containers around it that were made only to hold it."""
        self._document.remove(path)
        self._draft.text = self._document.text
        parent = path[:-1]
        if self.get(parent) or self._document.source(parent)[1:-1].strip():
            return
        original = self._draft.receipt.get(json.dumps(parent))
        if original:
            self._document.replace(parent, original)
            self._draft.text = self._document.text
        elif original is None and parent:
            self.remove(parent)
        elif original is None and not self._document.text.strip("{} \t\r\n"):
            self._draft.text = ""
