-- What it takes to price a response, and to place it among the steps.

ALTER TABLE usage_rows ADD COLUMN cache_write_tokens /* part of the input; NULL if format 1 recorded it */ INTEGER;
ALTER TABLE usage_rows ADD COLUMN cache_write_1h_tokens /* the part of those that is kept for an hour */ INTEGER;
ALTER TABLE usage_rows ADD COLUMN is_total /* 1 if it sums a whole session */ INTEGER NOT NULL DEFAULT 0;
ALTER TABLE usage_rows ADD COLUMN event_id /* the first that reported it */ INTEGER;
UPDATE usage_rows SET event_id = first.id
FROM (SELECT json_extract(facts, '$.response') AS response, min(id) AS id FROM event_log WHERE kind = 'usage' GROUP BY 1) first
WHERE first.response = usage_rows.response;
CREATE INDEX usage_by_session ON usage_rows (session_id, at, event_id);

DROP VIEW token_usage;
CREATE VIEW token_usage AS
SELECT -- One row for each model response. Input includes cache reads (`cached_tokens`) and writes, and output includes
    -- reasoning. The writes are NULL in rows of the first release.
    session_id, model, input_tokens, cached_tokens, output_tokens, at, cache_write_tokens, cache_write_1h_tokens
FROM usage_rows;
