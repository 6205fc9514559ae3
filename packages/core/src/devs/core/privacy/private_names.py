"""File names that usually hold secrets."""

_TEMPLATE_WORDS = frozenset((b"example", b"examples", b"sample", b"template", b"tmpl", b"tpl", b"dist"))
_KEY_NAMES = (b"id_rsa", b"id_dsa", b"id_ecdsa", b"id_ed25519")
_KEY_SUFFIXES = (b".pem", b".key", b".p8", b".p12", b".pfx", b".ppk", b".jks", b".keystore")
_PRIVATE_SUFFIXES = (b".local", *_KEY_SUFFIXES)


def is_env_name(name: bytes) -> bool:
    """Whether a file of this name holds environment variables with real values."""
    name = name.lower()
    return _looks_like_env(name) and not _is_template(name)


def is_private_name(name: bytes) -> bool:
    """Whether a file of this name is an env file, a local override or a private key."""
    name = name.lower()
    return (
        name.endswith(_PRIVATE_SUFFIXES)
        or _looks_like_env(name)
        or b".local." in name
        or (name.startswith(_KEY_NAMES) and b"." not in name.removesuffix(b".bak").removesuffix(b".old"))
    ) and not _is_template(name)


def _looks_like_env(name: bytes) -> bool:
    return name.endswith((b".env", b".envrc")) or name.startswith((b".env.", b".envrc."))


def _is_template(name: bytes) -> bool:
    # Only the last word counts: `.env.example.local` and `example.com.key` hold real values.
    return name.removesuffix(b".env").rpartition(b".")[2] in _TEMPLATE_WORDS
