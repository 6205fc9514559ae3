"""Times in the record: ISO 8601 UTC text with milliseconds, which sorts as it reads."""

import time
from functools import lru_cache


def stamp(seconds: float) -> str:
    whole, milliseconds = divmod(int(seconds * 1000), 1000)
    return f"{_to_the_second(whole)}.{milliseconds:03d}Z"


@lru_cache(maxsize=2)
def _to_the_second(seconds: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(seconds))


def now() -> str:
    return stamp(time.time())


def ago(seconds: float) -> str:
    return stamp(time.time() - seconds)
