"""Tells what a person typed from what a client sent in their place, or wrapped around their words.

A client's own marks on a record decide first. The text is judged by its structure, not by how it begins: a person may
well begin with a tag's name, and a client may put its context before their words.
"""

import re

# Elements that a client puts around a prompt. What is left without them was typed.
_CONTEXT = (
    r"system[-_]reminder|ide_\w+|[\w-]*[-_]context|user-prompt-submit-hook|session-start-hook|user_instructions"
    r"|local-command-caveat|environment_details|current_datetime"
)
# Elements that open a message which is the client's from start to end.
_REPORT = (
    r"[\w-]+[-_]notification|[\w-]+-(?:stdout|stderr)|(?:teammate|agent|cross-session)-message|command-name"
    r"|turn_aborted|user_action|hook_prompt|state_snapshot|scheduled-task|fork-boilerplate"
)
_OPENING = r"<({})(?:\s[^<>]*)?>"
_CONTEXT_OPENING = r"\s*" + _OPENING.format(_CONTEXT)
_CONTEXT_CLOSING = rf"</({_CONTEXT})>"
_REPORT_OPENING = _OPENING.format(_REPORT)
_UNKNOWN_OPENING = _OPENING.format(r"[a-z]+(?:[-_][a-z]+)+")  # no element of HTML has a name of several words

# What clients write, with no markup, where a prompt would be.
_NOTICE = (
    r"[A-Z][A-Za-z]+(?::\S+)? (?:hook (?:feedback|(?:blocking )?error|stopped continuation|additional context|success)"
    r"|operation (?:blocked by hook|feedback))(?::| from command)"
    r"|Operation stopped by hook(?::|$)"
    r"|Unknown (?:slash command|skill): \S+$"
    r"|Base directory for this skill: "
    r"|This session is being continued from a previous conversation"
    r"|Another Claude session sent a message"
    r"|Tool loaded\.$"
)
# An editor lists open files and selections under headings, and puts the request under a last one.
_REQUEST_HEADING = r"(?m)^## My request(?: for Codex)?:\s*"


def typed_part(text: str, *, is_marked_typed: bool = False) -> str:
    """The person's own words in a message on their side of the conversation, if there are any.

    `is_marked_typed` says that the client recorded it as a prompt, so that only its known markup is taken out.
    """
    words = _without_context(text)
    if words.startswith("# ") and (heading := re.search(_REQUEST_HEADING, words)):
        return words[heading.end() :].rstrip()
    # A tag that is never closed, and that a sentence follows, is being talked about.
    report = re.match(_REPORT_OPENING, words)
    if report and (f"</{report[1]}>" in words or not words.startswith(" ", report.end())):
        return ""
    if is_marked_typed:
        return words
    is_one_element = (unknown := re.match(_UNKNOWN_OPENING, words)) and words.rstrip().endswith(f"</{unknown[1]}>")
    return "" if is_one_element or re.match(_NOTICE, words) else words


def _without_context(text: str) -> str:
    if "</" not in text:
        return text
    start, end = 0, len(text.rstrip())
    whole = (start, end)
    while opening := re.compile(_CONTEXT_OPENING).match(text, start):
        closing = text.find(f"</{opening[1]}>", opening.end())
        if closing < 0:
            break
        start = closing + len(f"</{opening[1]}>")
    # Context that follows the words begins a line of its own. Within a line, it is being talked about.
    while closing_tag := re.compile(_CONTEXT_CLOSING).fullmatch(text, max(text.rfind("</", start, end), start), end):
        line = text.rfind(f"\n<{closing_tag[1]}>", start, end)
        if line < 0:
            break
        end = line
        while end > start and text[end - 1].isspace():
            end -= 1
    return text if (start, end) == whole else text[start:end].strip()
