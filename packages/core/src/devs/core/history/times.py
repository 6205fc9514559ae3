"""Times as people type them."""

import re
from datetime import datetime, timedelta

from devs.core.base import clock

_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86400, "week": 604800, "month": 2592000, "year": 31536000}
_SHORT = {
    "s": "second",
    "sec": "second",
    "m": "minute",
    "min": "minute",
    "h": "hour",
    "hr": "hour",
    "d": "day",
    "w": "week",
}


def parse_time(text: str) -> str | None:
    """As the record writes it, or None if this is not a time. One with no zone is local."""
    text, now = text.strip(), datetime.now().astimezone()
    word = text.lower()
    try:
        if word in ("now", "today", "yesterday"):
            midnight = now.replace(hour=0, minute=0, second=0, microsecond=0)
            moment = {"now": now, "today": midnight, "yesterday": midnight - timedelta(days=1)}[word]
        elif match := re.fullmatch(r"(\d+(?:\.\d+)?|an? )\s*([a-z]+?)s?[ .]+ago", word):
            amount = 1 if match[1].startswith("a") else float(match[1])
            moment = now - timedelta(seconds=amount * _SECONDS[_SHORT.get(match[2], match[2])])
        elif re.fullmatch(r"\d{1,2}:\d\d(:\d\d)?", word):
            moment = datetime.fromisoformat(f"{now.date()}T{word if word[2] == ':' else '0' + word}")
        elif re.match(r"\d{4}-\d\d-\d\d", word):
            moment = datetime.fromisoformat(text.upper())
        else:
            return None
        return clock.stamp(moment.timestamp())
    except (ValueError, KeyError, OverflowError):
        return None
