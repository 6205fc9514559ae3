"""Things to remember."""

from devs.core.base.errors import DevsError
from devs.core.capture.observe import observing
from devs.core.store import log
from devs.core.store.events import work as work_events
from devs.core.store.rows import END
from devs.core.store.store import Store
from devs.core.work.briefing.gather import recent_notes
from devs.core.work.models import Note

KINDS = ("note", "decision", "handoff")


class Notes:
    def __init__(self, store: Store) -> None:
        self._store = store

    def add(self, text: str, kind: str = "note") -> Note:
        """A decision stays in every later briefing while there is room; a handoff asks for the work to be picked up."""
        store = self._store
        if kind not in KINDS:
            raise DevsError(f"{kind!r} is not a kind of note", "use note, decision or handoff")
        if not text.strip():
            raise DevsError("the note is empty", 'devs note "what to remember"')
        note = work_events.note(kind, text.strip(), store.author)
        with observing(store) as observation:  # a note is a step, and so a state of the files too
            observation.attribute()
            log.append(store, note, step=log.NEW_STEP, session=store.acting_session)
            return self.list(limit=1)[0]

    def list(self, *, limit: int = 50) -> list[Note]:
        """The newest first."""
        return [Note(**note._asdict()) for note in recent_notes(self._store, limit=min(limit, END))]
