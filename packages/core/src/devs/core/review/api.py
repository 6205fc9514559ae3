"""Putting a review together. It uses no model: everything comes from the record, and from git."""

import json
import shlex
from collections import defaultdict
from contextlib import suppress
from typing import NamedTuple

import apsw

from devs.core.base import paths
from devs.core.base.errors import DevsError, NotFoundError
from devs.core.capture import calls
from devs.core.capture.observe import observe
from devs.core.history import lookup, turns
from devs.core.history.lookup import StepRef
from devs.core.history.models import Omission
from devs.core.history.net import NetChanges, standing_by_path
from devs.core.history.states import Observed
from devs.core.insight.costs import cost_note, cost_of_steps
from devs.core.review import conversation
from devs.core.review.checks import find_checks
from devs.core.review.files import describe_files
from devs.core.review.models import Review, ReviewedCommit
from devs.core.review.verdict import changed_after, counted, verdict
from devs.core.store import queries
from devs.core.store.queries import StepRow
from devs.core.store.rows import Change
from devs.core.store.store import Store
from devs.core.undo.hunks import hunks_of


class _Work(NamedTuple):
    title: str
    steps: list[StepRow]  # of every kind
    changes: list[Change]  # net
    by_path: dict[bytes, list[Observed]]  # the recorded changes behind those


def review(
    store: Store,
    commits: str | None,
    *,
    turn: bool,
    prompt: StepRef | None,
    session: str | None,
    since: StepRef | None,
    hunks: bool,
    patches: bool,
) -> Review:
    is_chosen = turn or any(choice is not None for choice in (prompt, session, since))
    if commits is not None and is_chosen:
        raise DevsError("give a git range or a choice of steps, but not both", "devs review --help")
    if hunks and not calls.open_calls(store):  # a scan would make the changes of a running call uncertain
        with suppress(DevsError, OSError, apsw.BusyError, apsw.ReadOnlyError), store.impatient(2):
            observe(store)
    with store.reading():
        if commits is not None:
            found = _of_commits(store, commits, patches)
            if hunks:
                here = "id IN (SELECT value FROM json_each(?)) AND +workspace_id = ? ORDER BY id"
                behind = queries.steps_where(store, here, json.dumps(found.steps), store.workspace_id)
                by_path = standing_by_path(store, turns.changing_calls(store, behind))
                standing = sorted({one.step_id for observed in by_path.values() for one in observed})
                found.choice = " ".join(map(str, standing)) or None
                _add_hunks(store, found, by_path)
            return found
        if not is_chosen:
            prompt, session = _last_that_changed(store)
        steps = turns.select(store, "review", turn=turn, prompt=prompt, session=session, since=since)
        title, choice = _named(store, steps, turn or prompt is not None, session, since)
        changing = turns.changing_calls(store, steps)
        net, by_path = NetChanges(store), standing_by_path(store, changing)
        found = _describe(store, net, _Work(title, steps, net.of_steps(by_path), by_path), patches)
        found.choice = choice
        found.notes += _limits(store, steps, changing, found)
        is_here = bool(changing) and changing[0].workspace_id == store.workspace_id
        if changing and (found.files or found.side_effects):
            devs = _command_in(store, changing[0].workspace_id)
            found.next = [f"{devs} diff {choice}", f"{devs} undo {choice} -p"] if found.files else []
            found.next.append(f"{devs} undo {choice}{'' if found.files else ' --dry-run'}")
        if hunks:
            _add_hunks(store, found, by_path if is_here else {})
        return found


def _add_hunks(store: Store, found: Review, by_path: dict[bytes, list[Observed]]) -> None:
    by_file = defaultdict(list)
    for hunk in hunks_of(store, by_path):
        hunk.command = f"devs undo {found.choice} {shlex.quote(f'--lines={hunk.lines}')}"
        by_file[hunk.path].append(hunk)
    for file in found.files:
        file.hunks = by_file[file.path]


def _last_that_changed(store: Store) -> tuple[int | None, str | None]:
    """That turn's prompt; or the session, if it has no prompts. If nothing has changed, the last prompt."""
    if call := turns.last_changing_call(store):
        return (call.prompt_id, None) if call.prompt_id else (None, call.session_id)
    try:
        return turns.last_prompt(store, None).id, None
    except NotFoundError:
        raise NotFoundError("no agent's work has been recorded here yet", "devs status") from None


def _named(
    store: Store, steps: list[StepRow], is_turn: bool, session: str | None, since: StepRef | None
) -> tuple[str, str]:
    """What the steps are called, and the options that will still choose them after later turns."""
    if is_turn:
        return f"the turn of step {steps[0].prompt_id}", f"--prompt {steps[0].prompt_id}"
    named = {} if session is None else {"session": lookup.find_session(store, session)[:8]}
    named |= {} if since is None else {"since": str(lookup.find_moment(store, since))}
    title = " ".join(f"{name} {value}" for name, value in named.items()).replace("since", "since step")
    return title if session else f"the work {title}", " ".join(f"--{name} {value}" for name, value in named.items())


def _command_in(store: Store, workspace_id: int) -> str:
    if workspace_id == store.workspace_id:
        return "devs"
    return "devs -C " + shlex.quote(store.value("SELECT path FROM workspace_rows WHERE id = ?", workspace_id))


def _of_commits(store: Store, revisions: str, patches: bool) -> Review:
    from devs.core.review.commits import stories

    net = NetChanges(store)
    commits, others, steps = [], [], set()
    omitted: dict[bytes, str] = {}
    committed: dict[bytes, list[Change]] = defaultdict(list)
    by_path: dict[bytes, list[Observed]] = defaultdict(list)
    for commit, behind, files, unknown in stories(store, net, revisions):
        omitted |= unknown
        if not behind:
            others.append(commit.id)
            continue
        steps.update(behind)
        prompts = sorted({step.prompt_id for step in behind if step.prompt_id})
        subject = store.masker.text(commit.subject)
        commits.append(ReviewedCommit(commit=commit.id, subject=subject, steps=[s.id for s in behind], prompts=prompts))
        for change, observed in files:
            committed[change.path].append(change)
            by_path[change.path] += observed
    for number in {prompt for commit in commits for prompt in commit.prompts}:
        steps.update(turns.of_prompt(store, lookup.find_step(store, number)))
    changes = [one for _, own in sorted(committed.items()) if (one := net.of_path(own))]
    title = store.masker.text(lookup.as_text(revisions))
    found = _describe(store, net, _Work(title, sorted(steps), changes, by_path), patches)
    found.omitted += [Omission(path=paths.escape(path), reason=reason) for path, reason in sorted(omitted.items())]
    found.commits, found.other_commits = commits, others
    found.steps = sorted({step for commit in commits for step in commit.steps})
    if others:
        found.notes.append(f"No recorded agent step is behind {counted(len(others), 'commit')}, left out here.")
    elif not commits:
        found.notes.append("That range holds no commit, other than merges.")
    found.next = [f"devs review --prompt {prompt.step}" for prompt in found.prompts[-3:]]
    return found


def _describe(store: Store, net: NetChanges, work: _Work, patches: bool) -> Review:
    files, test_changes, omitted = describe_files(store, net, work.changes, work.by_path)
    for file, change in zip(files, work.changes, strict=True):
        if patches and file.added is not None:
            file.patch = net.patch([change], private=False, binary=False)[0].decode("utf-8", "backslashreplace")
    checks = find_checks(store, work.steps)
    changed_at = {one.path: max(seen.event_id for seen in work.by_path[one.path]) for one in work.changes}
    unchecked = [paths.escape(path) for path in changed_after(checks, changed_at)]
    prompts, reply = conversation.prompts_and_reply(store, work.steps)
    cost, note = _cost(store, work.steps)
    return Review(
        title=work.title,
        prompts=prompts,
        reply=reply,
        files=files,
        checks=[check for check, _ in checks],
        unchecked=unchecked,
        verdict=verdict(checks, changed_at),
        test_changes=test_changes,
        decisions=conversation.decisions(store, work.steps),
        side_effects=conversation.side_effects(store, work.steps),
        stopped=conversation.stopped_calls(store, work.steps),
        steps=sorted({step for file in files for step in file.steps}),
        calls=sum(step.kind == "tool" for step in work.steps),
        cost_usd=cost,
        cost_note=note,
        omitted=omitted,
        notes=[],
        next=[],
    )


def _cost(store: Store, steps: list[StepRow]) -> tuple[float | None, str | None]:
    try:
        tally = cost_of_steps(store, steps)
    except DevsError as error:  # a bad price must not stand between a person and the rest of the review
        return None, f"Not priced: {error.message}; {error.hint}."
    return tally.cost_usd, cost_note(tally.unpriced_models, tally.unknown_cache_writes)


def _limits(store: Store, steps: list[StepRow], changing: list[StepRow], found: Review) -> list[str]:
    """What a reader would otherwise miss."""
    notes = []
    if any(step.imported and step.kind == "tool" for step in steps):
        notes.append("Some steps came from a transcript, so their file changes were not recorded.")
    if any(step.gap for step in steps):
        notes.append("Recording was held up, so some changes may be missing here: devs log --kind gap")
    if len(changing) < sum(step.kind == "tool" and step.changed for step in steps):
        notes.append("Its changes in other workspaces are left out.")
    was_reversed = (
        "SELECT 1 FROM json_each(?) WHERE value IN (SELECT step_id FROM reversals)"
        " OR value IN (SELECT step_id FROM line_reversals)"
    )
    if store.value(was_reversed, json.dumps([step.id for step in changing])):
        notes.append("Changes that stand undone are left out.")
    if found.unchecked and steps and (session := steps[0].session_id):
        last = max(step.seq or 0 for step in steps if step.session_id == session)
        later = queries.steps_where(store, "session_id = ? AND seq > ? ORDER BY seq LIMIT 200", session, last)
        for check, _ in find_checks(store, later)[-1:]:
            notes.append(f"A later turn ran a check, at step {check.step}: {check.status}.")
    return notes
