"""The reader for an agent that keeps all its sessions in one SQLite file."""

from collections.abc import Iterator

from devs.core.agents.transcripts.reader import Reader, Record


class DatabaseReader(Reader):
    """Its methods raise OSError if the file cannot be read."""

    @staticmethod
    def recognises(record: Record) -> bool:
        return False

    @classmethod
    def recognises_database(cls, path: str) -> bool:
        raise NotImplementedError

    def directories(self) -> list[str]:
        """Those in which its sessions began."""
        raise NotImplementedError

    def records(self, directories: list[str]) -> Iterator[Record]:
        """What `read` takes, for the sessions that began in those directories."""
        raise NotImplementedError
