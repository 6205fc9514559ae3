"""Bringing another workspace's work here, and showing what that would take."""

from devs.core.base import paths
from devs.core.base.errors import ConflictError, DamagedError, DevsError
from devs.core.history.models import WriteResult
from devs.core.store import contents
from devs.core.store.rows import Version
from devs.core.store.store import Store
from devs.core.undo import operation
from devs.core.undo.write_plan import WritePlan
from devs.core.workspaces import registry
from devs.core.workspaces.comparison import Comparison, Difference, counterpart
from devs.core.workspaces.models import Drift, DriftedFile

ON_CONFLICT = ("ours", "theirs", "markers")
_NO_BASE = "was changed on both sides, and its base was pruned, erased or damaged"


def merge(store: Store, name: str, on_conflict: str | None, *, dry_run: bool, for_agent: bool) -> WriteResult:
    if on_conflict not in (None, *ON_CONFLICT):
        raise DevsError(f"{on_conflict!r} is no way to settle a conflict", f"choose from {', '.join(ON_CONFLICT)}")
    other = counterpart(store, name)

    def make_plan() -> WritePlan:
        plan = _plan(WritePlan(store, for_agent=for_agent), Comparison(store, other.id), on_conflict)
        if plan.conflicts:
            causes = [f"{paths.escape(path)} {what}" for path, what in sorted(plan.conflicts.items())]
            more = f"; and {len(causes) - 10} more files" if len(causes) > 10 else ""
            raise ConflictError(
                f"cannot {plan.summary}: {'; '.join(causes[:10])}{more}",
                f"devs merge {other.quoted} --markers; or --ours or --theirs to let one side win each conflict",
            )
        return plan

    return operation.perform(store, "merge", (other.id, on_conflict, for_agent), make_plan, dry_run=dry_run)


def drift(store: Store, name: str) -> Drift:
    other = counterpart(store, name)
    with store.lock():
        registry.record_unsaved_work(store)
        compared = Comparison(store, other.id)
        conflicts = _plan(WritePlan(store), compared, None).conflicts
    implied = {folder for one in compared.differences for folder in paths.ancestors(one.path)}
    files = []
    for path, base, ours, theirs in compared.differences:
        is_folder = all(side is None or side.is_folder for side in (base, ours, theirs))
        if not (is_folder and path in implied):
            files.append(
                DriftedFile(
                    path=paths.escape(path),
                    is_folder=is_folder,
                    ours=_word(base, ours),
                    theirs=_word(base, theirs),
                    conflict=conflicts.get(path),
                )
            )
    return Drift(
        ours=compared.here.name,
        theirs=other.name,
        base_step_id=compared.base_step_id,
        base_commit=None if compared.base_step_id else compared.git_base,
        files=files,
        conflicts=sorted(map(paths.escape, conflicts)),
        notes=compared.notes,
    )


def _word(base: Version | None, now: Version | None) -> str | None:
    return None if now == base else "deleted" if now is None else "added" if base is None else "modified"


def _plan(plan: WritePlan, compared: Comparison, on_conflict: str | None) -> WritePlan:
    other = compared.other
    plan.summary = f"merge {other.name}"
    plan.facts = {"source_workspace": other.id, "source_event": compared.event_id}
    if compared.git_base:
        plan.facts["git_base"] = compared.git_base
    plan.notes += compared.notes
    plan.new_contents |= compared.base_contents
    # Even if no file changes: the next merge must not raise what this one settled.
    plan.always_record = compared.other_has_moved_on()
    for difference in compared.differences:
        if difference.theirs != difference.base:
            plan.always_record = True
            plan.set(difference.path, _combine(plan, difference, on_conflict, (compared.here.name, other.name)))
    _settle_folders(plan, on_conflict)
    return plan


def _combine(
    plan: WritePlan, difference: Difference, on_conflict: str | None, labels: tuple[str, str]
) -> Version | None:
    path, base, _, theirs = difference
    ours = plan.current(path)  # also what is on disk but out of view
    if base and ours and ours.is_folder and theirs and theirs.is_folder:
        return theirs if ours == base else ours
    survivor = ours or theirs
    if base and survivor and not (ours and theirs) and survivor.is_folder != base.is_folder:
        return survivor  # both deleted it, and one put a folder in place of the file, or the reverse
    if base and base.sha256 and _needs_content(base, ours, theirs) and not _is_readable(plan, base.sha256):
        if on_conflict is None:
            plan.conflicts[path] = _NO_BASE
            return ours
        base = None
    version = plan.combine(path, base, ours, theirs, on_conflict=on_conflict, labels=labels)
    if ours and theirs:
        what = f"{plan.conflicts.get(path, 'was changed') if base else 'was added'} on both sides"
    else:
        what = f"was deleted in {labels[bool(ours)]} and changed in {labels[not ours]}"
    if path in plan.conflicts:
        plan.conflicts[path] = what
    elif path in plan.postponed:
        plan.postpone(path, f"it {what}, and cannot hold markers; merge again with --ours or --theirs")
    return version


def _needs_content(*versions: Version | None) -> bool:
    return len({version.sha256 for version in versions if version and version.is_file}) == len(versions)


def _is_readable(plan: WritePlan, digest: bytes) -> bool:
    try:
        if digest not in plan.new_contents:
            contents.check(plan.store, digest)
    except DamagedError:
        return False
    return True


def _settle_folders(plan: WritePlan, on_conflict: str | None) -> None:
    """Where one side has a file and the other a folder with new things in it."""
    known = set(plan.conflicts)
    plan.check_folders()
    blocked = plan.conflicts.keys() - known
    for path in blocked - plan.clashes.keys():
        plan.conflicts[path] = "is a file on one side and a folder on the other"
    if on_conflict is None or not blocked:
        return
    behind = {path for path in plan.writes if not blocked.isdisjoint(paths.ancestors(path))}
    behind |= plan.clashes.keys() & plan.writes.keys()
    for path in behind:
        del plan.writes[path]
    plan.conflicts.clear()
    for path in () if on_conflict == "ours" else blocked | behind:
        what = f"it {plan.clashes[path]}" if path in plan.clashes else "a file on one side is a folder on the other"
        plan.postpone(path, f"{what}; move yours away and merge again")
