"""Derives workspace_rows, workspace_origins, head_moves and git_commit_rows."""

import apsw

from devs.core.store.rows import Event


def apply(db: apsw.Connection, event: Event) -> None:
    facts, payload, workspace = event.facts, event.payload or {}, event.workspace_id
    if event.kind == "workspace.create":
        db.execute(
            "INSERT INTO workspace_rows (id, uid, name, path, parent_id, base_event_id, base_step_id, created_at)"
            " VALUES (?,?,?,?,?,?,?,?)",
            (
                *(workspace, facts["uid"], payload.get("name", f"workspace-{workspace}"), payload.get("path", "")),
                *(facts.get("parent"), facts.get("base_event"), facts.get("base_step"), event.at),
            ),
        )
    elif event.kind == "workspace.move":
        db.execute("UPDATE workspace_rows SET path = ? WHERE id = ?", (payload.get("path", ""), workspace))
    elif event.kind == "workspace.remove":
        db.execute("UPDATE workspace_rows SET removed_at = ? WHERE id = ?", (event.at, workspace))
    elif event.kind == "workspace.export":
        branch = payload.get("branch", "")
        if facts.get("afresh"):
            db.execute("DELETE FROM git_commit_rows WHERE branch = ?", (branch,))
        db.executemany(
            "INSERT OR REPLACE INTO git_commit_rows VALUES (?,?,?,?,?)",
            [(branch, event_id, workspace, step, commit) for step, event_id, commit in facts["commits"]],
        )
    elif event.kind == "git":
        head = (payload.get("branch"), facts.get("commit"))
        if "move" in facts:
            db.execute(
                "INSERT INTO head_moves SELECT ?, id, ?, ?, git_branch, git_commit, ?, ?"
                " FROM workspace_rows WHERE id = ?",
                (event.id, facts.get("by"), facts["move"], *head, workspace),
            )
        db.execute(
            "UPDATE workspace_rows SET git_branch = ?, git_commit = ?, reflog_size = ? WHERE id = ?",
            (*head, facts.get("reflog_size"), workspace),
        )
    if "worktree" in facts or "base_commit" in facts:
        db.execute(
            "INSERT INTO workspace_origins VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET stamp = ?2",
            (workspace, facts.get("worktree"), facts.get("base_commit")),
        )
