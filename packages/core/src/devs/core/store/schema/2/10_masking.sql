-- Every version of an env file that may be private, whose values are masked wherever they turn up.
CREATE INDEX env_versions ON change_log (event_id) WHERE private AND instr(lower(CAST(path AS TEXT)), '.env');
