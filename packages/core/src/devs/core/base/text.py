"""Reading text files as editors save them."""


def decode(data: bytes, errors: str = "strict") -> str:
    """UTF-8, or UTF-16 or UTF-32 where a byte order mark says so, with every kind of line end as a newline."""
    if data.startswith((b"\xff\xfe\0\0", b"\0\0\xfe\xff")):
        text = data.decode("utf-32", errors)
    elif data.startswith((b"\xff\xfe", b"\xfe\xff")):
        text = data.decode("utf-16", errors)
    else:
        text = data.decode("utf-8", errors).removeprefix("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n")
