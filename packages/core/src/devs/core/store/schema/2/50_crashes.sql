-- A crash stays on offer, however many sessions follow it.

CREATE INDEX interrupted_sessions ON session_rows (workspace_id, event_id) WHERE status = 'interrupted';
