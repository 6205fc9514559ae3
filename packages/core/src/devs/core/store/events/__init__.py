"""A typed constructor for each kind of event, in one module for each subject. `log.append` takes what they return.

A new feature adds a module here. If its events fill a table, it adds one to `store.derive` too. The names and the order
of the fields are part of the file format.
"""

from typing import NamedTuple

from devs.core.store.rows import Json


class NewEvent(NamedTuple):
    """An event that is not stored yet. Only this package makes one."""

    kind: str
    payload: Json | None = None  # free text, which is masked, cut to size and can be erased
    facts: Json | None = None  # numbers, ids and fixed words only, since they outlive an erasure
    verbatim: bool = False  # the payload is stored as it is: for paths, hashes and text that is already masked

    def with_gap(self, gap: bool) -> "NewEvent":
        """Marked, if `gap`, as an event whose scan was missed."""
        return self._replace(facts={**(self.facts or {}), "gap": True}) if gap else self


def present(**fields: object) -> Json:
    """The fields that are not None."""
    return {name: value for name, value in fields.items() if value is not None}
