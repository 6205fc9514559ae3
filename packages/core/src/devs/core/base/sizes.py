"""Sizes as people read them."""


def format_size(count: float) -> str:
    for unit in ("B", "KB", "MB", "GB"):
        if count < 1024 or unit == "GB":
            break
        count /= 1024
    return f"{count:.0f} {unit}" if unit == "B" or count >= 100 else f"{count:.1f} {unit}"


def dollars(amount: float) -> str:
    """What cost something never reads as nothing."""
    return "<$0.01" if 0 < amount < 0.005 else f"${amount:,.2f}"
