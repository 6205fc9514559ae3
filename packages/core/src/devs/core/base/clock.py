"""Times in the record: ISO 8601 UTC text with milliseconds, which sorts as it reads."""

import time


def stamp(seconds: float) -> str:
    whole, milliseconds = divmod(int(seconds * 1000), 1000)
    return f"{time.strftime('%Y-%m-%dT%H:%M:%S', time.gmtime(whole))}.{milliseconds:03d}Z"


def now() -> str:
    return stamp(time.time())


def ago(seconds: float) -> str:
    return stamp(time.time() - seconds)
