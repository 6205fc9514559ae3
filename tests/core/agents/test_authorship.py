import pytest

from devs.core.agents import spec_of
from devs.core.agents.authorship import typed_part

REMINDER = "<system-reminder>The date changed.</system-reminder>"


@pytest.mark.parametrize(
    "text",
    [
        f"{REMINDER}\nAdd tax",
        f"{REMINDER}\n<ide_selection>total = 1</ide_selection> Add tax",
        f"Add tax\n\n{REMINDER}\n{REMINDER}\n",
        "<environment_context>\n<cwd>/shop</cwd>\n</environment_context>\nAdd tax",
        "# Context from my IDE setup:\n\n## Active file: cart.py\n\n## My request for Codex:\nAdd tax\n",
        "# Files mentioned by the user:\n\n## cart.py: /shop/cart.py\n\n## My request:\nAdd tax",
    ],
)
def test_context_around_a_prompt_is_taken_off(text):
    assert typed_part(text) == "Add tax"


@pytest.mark.parametrize(
    "text",
    [
        "<system-reminder> tags show up in my output. Why?",
        "<task-notification> is the element that I want to parse",
        f"Why do I get {REMINDER}",
        "<div>Total</div>",
        "<router-view></router-view> renders nothing",
        "Stop hook feedback is too noisy, make it shorter",
        "Operation stopped by hook is all that I see. Why?",
        "# Plan\n\nAdd tax",
        "  Add tax\n",
    ],
)
def test_words_that_only_look_injected_stay_whole(text):
    assert typed_part(text) == text


@pytest.mark.parametrize(
    "text",
    [
        REMINDER,
        "<task-notification>\n<status>done</status>\n</task-notification>\nRead the output file.",
        f"{REMINDER}\n<bash-stdout>a.py</bash-stdout><bash-stderr></bash-stderr>",
        '<teammate-message teammate_id="a">Ready</teammate-message>',
        "<some-later-notice>Ready</some-later-notice>",
        "Stop hook feedback:\nlint failed",
        "PostToolUse:Edit hook blocking error from command: lint",
        "UserPromptSubmit operation blocked by hook:\nno",
        "Operation stopped by hook",
        "Operation stopped by hook: another session is active",
    ],
)
def test_a_clients_own_message_has_no_typed_part(text):
    assert typed_part(text) == ""


@pytest.mark.parametrize("text", ["Stop hook feedback: what does it mean?", "<my_task>Add tax</my_task>"])
def test_a_clients_mark_outweighs_the_look_of_the_text(text):
    assert typed_part(text, is_marked_typed=True) == text


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_a_hook_records_the_same_words_as_the_transcript(agent):
    payload = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": f"{REMINDER}\nAdd tax"}
    assert [(event.kind, event.text) for event in spec_of(agent).hooks().events(payload)] == [("prompt", "Add tax")]
