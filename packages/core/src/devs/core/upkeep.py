"""The API of this package, as `Recorder.upkeep`. Each part is imported when it is used."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from devs.core.base.errors import DevsError
from devs.core.store.store import Store

if TYPE_CHECKING:
    from devs.core.history.lookup import PathRef
    from devs.core.maintenance.models import Backup, Collection, Erasure
    from devs.core.maintenance.verify import Verification

MAX_OUTPUT_DAYS = 36_500


class Upkeep:
    def __init__(self, store: Store) -> None:
        self._store = store

    def verify(self, *, expect: str | None = None) -> Verification:
        """Check the database, the chain, every content and the derived tables; and that `expect` is in the chain."""
        from devs.core.maintenance.verify import verify

        return verify(self._store, expect=expect)

    def backup(self, path: str | os.PathLike[str], *, force: bool = False) -> Backup:
        """Write a whole, verified copy while recording goes on. `force` replaces a file that is there."""
        from devs.core.maintenance.backup import back_up

        return back_up(self._store, os.path.abspath(path), force=force)

    def gc(self, *, dry_run: bool = False, output_days: int | None = None) -> Collection:
        """Drop the file versions that retention does not keep, and give the space back.

        With `output_days`, also cut the bulky output of calls older than that down to its two ends, for good.
        """
        from devs.core.maintenance.gc import collect

        if output_days is not None and not 0 <= output_days <= MAX_OUTPUT_DAYS:
            raise DevsError(f"the days must be from 0 to {MAX_OUTPUT_DAYS:,}", "devs gc --output-days 30 --dry-run")
        return collect(self._store, dry_run=dry_run, output_days=output_days)

    def erase(
        self,
        *,
        text: str | bytes | None = None,
        path: PathRef | None = None,
        session: str | None = None,
        dry_run: bool = False,
    ) -> Erasure:
        """Remove a text, a path's versions or a session's words for good, leaving a tombstone.

        A `text` given as bytes is a file's content, in any usual encoding; the white space around it does not count.
        """
        from devs.core.erase import targets
        from devs.core.erase.erasure import erase

        target: targets.Target
        if text is not None and path is None and session is None:
            target = targets.Text(text)
        elif path is not None and text is None and session is None:
            target = targets.Path(self._store, path)
        elif session is not None and text is None and path is None:
            target = targets.Session(self._store, session)
        else:
            raise DevsError("give a text, a path or a session, but only one of them", "devs erase --help")
        return erase(self._store, target, dry_run=dry_run)
