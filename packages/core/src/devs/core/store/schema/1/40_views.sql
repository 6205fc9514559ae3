-- The names that users query. Their columns stay the same in every release.

CREATE VIEW events AS
SELECT -- Everything that was recorded. `payload` is JSON, or NULL if there is none or it was erased.
    e.id, e.at, e.recorded_at, e.origin, e.kind, e.session_id, p.body AS payload, lower(hex(e.hash)) AS hash,
    e.step_id, e.facts, (SELECT tombstone_id FROM erased_payloads WHERE event_id = e.id) AS erased_by
FROM event_log e LEFT JOIN event_payloads p ON p.event_id = e.id ORDER BY e.id;

CREATE VIEW steps AS
SELECT -- The timeline. `gap` is 1 where the files were not captured.
    s.id, s.end_event_id, s.at, w.name AS workspace, s.session_id, s.seq, s.kind, s.agent, s.author,
    s.git_branch, s.git_commit, s.summary, s.prompt_id, s.status, s.imported, s.gap
FROM step_rows s LEFT JOIN workspace_rows w ON w.id = s.workspace_id ORDER BY s.id;

CREATE VIEW sessions AS
SELECT -- Conversations with an agent or subagent. Unless it was set, `mode` follows the plan and the permission mode.
    s.id, s.agent, s.external_id, s.parent_id, w.name AS workspace, s.host, s.name, s.description,
    coalesce(s.mode, (
        SELECT CASE
            WHEN permission = 'plan' OR progress = 'draft' THEN 'plan'
            WHEN progress IN ('approved', 'running', 'interrupted')
                OR permission IN ('acceptEdits', 'auto', 'bypassPermissions', 'dontAsk') THEN 'act'
            ELSE 'chat'
        END
        FROM (SELECT (SELECT status FROM plan_rows WHERE id = s.plan_id) AS progress, (
            SELECT json_extract(body, '$.permission_mode') FROM step_rows JOIN event_payloads ON event_id = id
            WHERE session_id = s.id AND +kind IN ('prompt', 'tool') ORDER BY seq DESC LIMIT 1
        ) AS permission)
    )) AS mode,
    s.status, s.started_at, s.ended_at,
    coalesce((SELECT max(seq) FROM step_rows WHERE session_id = s.id), 0) AS steps
FROM session_rows s LEFT JOIN workspace_rows w ON w.id = s.workspace_id;

CREATE VIEW messages AS
SELECT -- `role` is user only for what a person typed; otherwise assistant or system.
    s.id AS step_id, s.session_id, s.at,
    CASE s.kind WHEN 'prompt' THEN 'user' ELSE json_extract(e.facts, '$.role') END AS role,
    json_extract(p.body, '$.text') AS text
FROM step_rows s JOIN event_log e ON e.id = s.id LEFT JOIN event_payloads p ON p.event_id = s.id
WHERE s.kind IN ('prompt', 'message') ORDER BY s.id;

CREATE VIEW tool_calls AS
SELECT -- `input` and `output` are JSON, or plain text where the agent gave text.
    s.id AS step_id, s.session_id,
    json_extract(call.body, '$.call_id') AS call_id,
    json_extract(call.body, '$.tool') AS tool,
    json_extract(call.body, '$.input') AS input,
    json_extract(result.body, '$.output') AS output,
    json_extract(call.body, '$.cwd') AS cwd,
    json_extract(call.body, '$.permission_mode') AS permission_mode,
    s.status, s.at AS started_at, ending.at AS ended_at,
    json_extract(call.body, '$.command') AS command
FROM step_rows s
LEFT JOIN event_payloads call ON call.event_id = s.id
LEFT JOIN event_log ending ON ending.id = s.result_event_id
LEFT JOIN event_payloads result ON result.event_id = s.result_event_id
WHERE s.kind = 'tool' ORDER BY s.id;

CREATE VIEW file_changes AS
SELECT -- Files and links; folders are in change_log only. `mode` is st_mode, so 33188 is a plain 0644 file.
    c.step_id, c.event_id, w.name AS workspace, coalesce(c.escaped_path, CAST(c.path AS TEXT)) AS path,
    CASE
        WHEN c.change = 'modified' AND c.old_sha256 = x'' THEN 'added'
        WHEN c.change = 'modified' AND c.sha256 = x'' THEN 'deleted'
        ELSE c.change
    END AS change,
    nullif(lower(hex(c.old_sha256)), '') AS old_sha256, nullif(lower(hex(c.sha256)), '') AS sha256,
    CASE WHEN c.sha256 IS NOT x'' THEN c.size END AS size, CASE WHEN c.sha256 IS NOT x'' THEN c.mode END AS mode,
    c.certain, c.private, c.reason
FROM change_log c LEFT JOIN workspace_rows w ON w.id = c.workspace_id
WHERE c.mode & 61440 != 16384 OR c.old_mode & 61440 != 16384 ORDER BY c.event_id, c.path;

CREATE VIEW snapshots AS
SELECT -- Save points.
    n.step_id, n.name, n.message, s.author, s.at
FROM snapshot_rows n JOIN step_rows s ON s.id = n.step_id;

CREATE VIEW workspaces AS
SELECT -- The directories that share this recorder.
    w.id, w.name, w.path, w.parent_id, w.base_step_id,
    (SELECT id FROM step_rows WHERE workspace_id = w.id AND NOT imported ORDER BY id DESC LIMIT 1) AS last_step_id,
    w.created_at, w.removed_at, w.uid
FROM workspace_rows w;

CREATE VIEW token_usage AS
SELECT -- One row for each model response. Input includes cached tokens, and output includes reasoning.
    session_id, model, input_tokens, cached_tokens, output_tokens, at
FROM usage_rows;
