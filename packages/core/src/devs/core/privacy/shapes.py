"""Secrets that give themselves away by their shape: provider keys, private keys, and passwords or tokens in URLs."""

from devs.core.privacy.patterns import Span, pattern
from devs.core.privacy.providers import provider_keys

# A literal that the text must hold, and a pattern whose group is the secret.
_IN_CONTEXT = (
    ("@", r"""://[^\s:/"'<>]{0,128}+:(?![$<{\[%][\w{<]*+[\]}>]?@|\d{1,5}[?#,])([^\s/"<>]{1,512})@"""),
    ("@", r"://([0-9a-f]{32,64}+)@"),  # a token in place of the user
    ("Bearer ", r"Bearer ++(?=[\w.~+/-]{0,40}?\d)([\w.~+/-]{16,}+=*+)"),
    ("hooks.slack.com/", r"hooks\.slack\.com/(?:services|workflows|triggers)/([TE]\w{1,20}+/[\w/]{18,}+)"),
    ("/api/webhooks/", r"/api/webhooks/\d{10,30}+/([\w-]{40,}+)"),  # Discord
    ("/IncomingWebhook/", r"/IncomingWebhook/([0-9a-z]{32}/[\w/-]{36,}+)"),  # Teams
    ("sig=", r"[?&;]sig=([\w%+/-]{32,}+=*+)"),  # Azure's shared access signatures
    ("Signature=", r"[?&;](?:X-Amz-|X-Goog-)?Signature=([\w%+/~-]{27,}+=*+)"),
)
_KEY_BLOCK_START = r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
_KEY_BLOCK_END = r"-----END [A-Z0-9 ]{0,40}+-----"
_KEY_BLOCK_LINE = r"[A-Za-z0-9+/]{16,}+=*+"
_MAX_KEY_BLOCK_LENGTH = 32 * 1024
_MAX_GAP_IN_KEY_BLOCK = 100


def shaped_secrets(text: str) -> list[Span]:
    spans = provider_keys(text)
    for literal, source in _IN_CONTEXT:
        if literal[-1] in text and literal in text:  # one character is found many times faster
            spans += (match.span(1) for match in pattern(source).finditer(text))
    if "PRIVATE KEY" in text:
        spans += _key_blocks(text)
    return spans


def _key_blocks(text: str) -> list[Span]:
    """From BEGIN to END, or as far as the lines go when the output was cut short. Line numbers may sit in between."""
    spans = []
    for begin in pattern(_KEY_BLOCK_START).finditer(text):
        limit = begin.end() + _MAX_KEY_BLOCK_LENGTH
        dashes = text.find("-----", begin.end(), limit)
        end = begin.end()
        for line in pattern(_KEY_BLOCK_LINE).finditer(text, end, limit if dashes < 0 else dashes):
            if line.start() - end > _MAX_GAP_IN_KEY_BLOCK:
                break
            end = line.end()
        if end > begin.end():
            closing = pattern(_KEY_BLOCK_END).match(text, dashes) if dashes >= 0 else None
            spans.append((begin.start(), closing.end() if closing else end))
    return spans
