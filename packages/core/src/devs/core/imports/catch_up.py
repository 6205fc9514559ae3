"""The background process that takes from a transcript what the hooks of a turn could not report."""

import os
import time
from contextlib import closing, suppress

import apsw

from devs.core import diagnostics
from devs.core.base.errors import BusyError
from devs.core.base.locate import Location, find_recorder
from devs.core.capture import spool
from devs.core.capture.opening import open_store
from devs.core.imports.importer import TranscriptImport
from devs.core.imports.reading import unread_bytes
from devs.core.imports.stream import NotATranscriptError
from devs.core.store.store import Store

# An agent can write the last lines of a turn after the hook that announces its end.
SECONDS_TO_LAST_LINES = 0.5
MAX_BYTES_WITHIN_A_HOOK = 1 << 20


def read_if_short(store: Store, path: str) -> None:
    """For a hook that may start no process. A longer stretch is left for `devs import`."""
    with suppress(NotATranscriptError, BusyError, apsw.BusyError), store.impatient():
        if unread_bytes(store, path) <= MAX_BYTES_WITHIN_A_HOOK:
            TranscriptImport(store, path).run()


def catch_up(location: Location, path: str) -> None:
    with closing(open_store(location, origin="hook")) as store:
        spool.drain(store)  # or the transcript would be first with calls that hooks saw
        TranscriptImport(store, path).run()


def main(root: str, path: str) -> None:
    time.sleep(SECONDS_TO_LAST_LINES)
    location = find_recorder(root)
    if location is None or location.root != root or not os.path.exists(path):
        return
    try:
        catch_up(location, path)
    except NotATranscriptError:
        pass  # nothing has been said in it yet
    except Exception as error:
        if os.path.isdir(location.recorder_dir):
            diagnostics.report(location.recorder_dir, "transcript_read_failed", error=error)
