"""Describing file changes: line counts and patches."""

from collections.abc import Collection, Iterable

from devs.core.base import paths
from devs.core.base.errors import DamagedError
from devs.core.files import reader
from devs.core.history import states
from devs.core.history.models import FileChange, Omission
from devs.core.store import contents
from devs.core.store.rows import Change, Version, is_known
from devs.core.store.store import Store

_MAX_COUNTED_SIZE = 2 << 20


class Describer:
    """`on_disk` are the paths whose new version is not in the recorder yet."""

    def __init__(self, store: Store, on_disk: Collection[bytes] = ()) -> None:
        self._store = store
        self._on_disk = on_disk

    def file_change(self, change: Change, *, count_lines: bool = True) -> FileChange:
        old, new = change.old, change.new
        counts = self._count_lines(change) if count_lines else None
        return FileChange(
            path=paths.escape(change.path),
            change=change.change,
            old_sha256=old.sha256.hex() if old and old.sha256 else None,
            sha256=new.sha256.hex() if new and new.sha256 else None,
            size=new.size if new else None,
            old_mode=old.mode if old else None,
            mode=new.mode if new else None,
            is_folder=states.is_folder_change(change),
            certain=change.certain,
            private=change.private,
            reason=change.reason,
            lines_added=counts[0] if counts else None,
            lines_removed=counts[1] if counts else None,
        )

    def patch(self, changes: Iterable[Change], *, private: bool, binary: bool) -> tuple[bytes, list[Omission]]:
        """A patch in git's format, and the files that it has to leave out."""
        from devs.core.diff.patch import Side, file_patch

        def side(change: Change, version: Version | None) -> Side | None:
            return Side(self._bytes(change, version), version.mode) if version and not version.is_folder else None

        parts, omitted = [], []
        for change in changes:
            if states.is_folder_change(change) or not change.alters_disk:
                continue
            try:
                if change.private and not private:
                    reason = "private"
                elif not (is_known(change.old) and is_known(change.new)):
                    reason = "not captured"
                else:
                    parts.append(
                        file_patch(change.path, side(change, change.old), side(change, change.new), binary=binary)
                    )
                    continue
            except DamagedError as error:
                reason = error.message
            omitted.append(Omission(path=paths.escape(change.path), reason=reason))
        return b"".join(parts), omitted

    def _count_lines(self, change: Change) -> tuple[int, int] | None:
        sides = (change.old, change.new)
        if change.private or not change.alters_disk or states.is_folder_change(change):
            return None
        if not all(is_known(side) and (side is None or side.size <= _MAX_COUNTED_SIZE) for side in sides):
            return None
        from devs.core.diff.lines import count_lines

        try:
            return count_lines(self._bytes(change, change.old), self._bytes(change, change.new))
        except DamagedError:
            return None

    def _bytes(self, change: Change, version: Version | None) -> bytes:
        if version is None or not version.sha256:
            return b""
        if version is change.new and change.path in self._on_disk:
            store = self._store
            return b"".join(reader.pieces(store.root + b"/" + change.path, version.mode, store.settings.max_file_size))
        return contents.read(self._store, version.sha256)
