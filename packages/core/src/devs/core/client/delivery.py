"""One run of the hook. The thin hook imports this, so it imports nothing."""


class Delivery:
    """It gets its key and time before anyone is contacted, so that a second attempt is the same event."""

    __slots__ = ("agent", "key", "process", "raw", "time")

    def __init__(self, agent: str, key: str, time: float, process: tuple[int, int] | None, raw: bytes) -> None:
        self.agent = agent
        self.key = key
        self.time = time
        self.process = process  # the agent's, as pid and start time
        self.raw = raw
