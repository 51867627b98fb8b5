-- A listing brings thousands of documents in one statement, which notes and announces them once.
CREATE FUNCTION docmill.note_arrivals() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO docmill.timeline (document_id, correlation, version, stage, status)
    SELECT id, correlation, latest_version + 1,
           CASE status WHEN 'PENDING_UPLOAD' THEN 'awaited' ELSE 'recorded' END, status
    FROM arrived;
    RETURN NULL;
END $$;

CREATE OR REPLACE TRIGGER note_new AFTER INSERT ON docmill.documents
REFERENCING NEW TABLE AS arrived FOR EACH STATEMENT EXECUTE FUNCTION docmill.note_arrivals();
