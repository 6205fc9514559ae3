-- A step's text is in its payloads already, so its entries are stored against them, as a file's are against its content.

ALTER TABLE search_documents ADD COLUMN result_event_id /* its payload ends the prefix; 0 for none; NULL without a prefix */ INTEGER;
