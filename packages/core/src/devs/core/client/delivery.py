"""One run of the hook. The thin hook imports this, so it imports nothing."""


class Delivery:
    """A hook's input, with a key and a time that stay the same when it is retried."""

    __slots__ = ("agent", "key", "process", "raw", "time")

    def __init__(self, agent: str, key: str, time: float, process: tuple[int, int] | None, raw: bytes) -> None:
        self.agent = agent
        self.key = key
        self.time = time
        self.process = process  # the agent's, as pid and start time
        self.raw = raw
