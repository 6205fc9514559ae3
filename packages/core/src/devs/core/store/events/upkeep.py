"""Copies of the record, and upkeep that drops or repairs part of it."""

from collections.abc import Iterable, Mapping
from typing import TypedDict

from devs.core.store.events import NewEvent


class Damage(TypedDict, total=False):
    gap: bool  # the files may have changed unseen
    faults: str  # a digest of the breaks in the chain
    contents: list[str]  # the hashes of the versions that are gone


def backup(path: str) -> NewEvent:
    return NewEvent("backup", {"path": path})


def export(path: str, format: str, author: str | None) -> NewEvent:
    return NewEvent("export", {"path": path, "author": author}, {"format": format})


def prune(through: int) -> NewEvent:
    """`through` is the last event whose replaced versions may be gone."""
    return NewEvent("prune", facts={"through": through})


def erase(what: str, author: str | None, payloads: Mapping[int, bytes], contents: Iterable[bytes]) -> NewEvent:
    """`payloads` gives the digest of what is left of each, or no bytes if nothing is."""
    facts = {
        "payloads": {event: digest.hex() for event, digest in payloads.items()},
        "contents": sorted(digest.hex() for digest in contents),
    }
    return NewEvent("erase", {"summary": f"erase a {what}", "author": author}, facts)


def age(payloads: Mapping[int, bytes]) -> NewEvent:
    """Tool output was cut down by `gc`. `payloads` gives the digest of what is left of each result."""
    return NewEvent("age", facts={"payloads": {event: digest.hex() for event, digest in payloads.items()}})


def recover(
    action: str, summary: str, author: str | None, damage: Damage, *, lost: int, altered: int, lost_versions: int
) -> NewEvent:
    facts = {**damage, "lost": lost, "altered": altered, "lost_versions": lost_versions, "action": action}
    return NewEvent("recover", {"summary": summary, "author": author}, facts)


def recover_gap() -> NewEvent:
    """Tells another workspace that a recovery may have lost some of its changes."""
    return NewEvent("recover.gap", facts={"gap": True})
