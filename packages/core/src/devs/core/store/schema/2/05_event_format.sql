-- The first release appends to event_log by position, so with one more column it cannot. A resident or MCP server that
-- had the file open during the migration then fails, rather than add events that the new tables never hear of.
ALTER TABLE event_log ADD COLUMN format /* of the release that wrote the event; not hashed */ INTEGER NOT NULL DEFAULT 1;
