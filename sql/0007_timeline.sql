ALTER TABLE docmill.versions ADD correlation uuid;

CREATE INDEX documents_failed ON docmill.documents (tenant_id) WHERE status = 'FAILED';

-- What happened to each document. The role that searches is granted none of these tables.
CREATE TABLE docmill.timeline (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    document_id uuid NOT NULL REFERENCES docmill.documents ON DELETE CASCADE,
    correlation uuid NOT NULL,
    at timestamptz NOT NULL DEFAULT clock_timestamp(),
    version integer NOT NULL,
    stage text NOT NULL,
    status text NOT NULL,
    detail text
);

CREATE INDEX timeline_by_document ON docmill.timeline (document_id);
CREATE INDEX timeline_indexed ON docmill.timeline (at) WHERE stage = 'indexed';

-- Written by a trigger, so that no entrance can forget them.
CREATE FUNCTION docmill.note_status() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    stage text := CASE
        WHEN NEW.removed IS NOT NULL THEN 'removed'
        WHEN NEW.status = 'PROCESSED' THEN 'indexed'
        WHEN NEW.status = 'FAILED' THEN 'failed'
        WHEN NEW.status = 'PENDING_UPLOAD' THEN 'awaited'
        WHEN NEW.error IS NOT NULL THEN 'waiting'
        ELSE 'recorded' END;
BEGIN
    INSERT INTO docmill.timeline (document_id, correlation, version, stage, status, detail)
    VALUES (NEW.id, NEW.correlation,
            NEW.latest_version + (stage IN ('awaited', 'waiting', 'recorded'))::integer,
            stage, NEW.status, CASE WHEN stage IN ('failed', 'waiting') THEN NEW.error END);
    RETURN NULL;
END $$;

CREATE TRIGGER note_new AFTER INSERT ON docmill.documents
FOR EACH ROW EXECUTE FUNCTION docmill.note_status();

-- Taking, renewing and giving back a lease are not news.
CREATE TRIGGER note_change AFTER UPDATE ON docmill.documents
FOR EACH ROW WHEN (
    (NEW.removed IS NULL) <> (OLD.removed IS NULL)
    OR NEW.removed IS NULL AND NEW.status <> 'PROCESSING' AND (
        NEW.correlation <> OLD.correlation
        OR NEW.status <> OLD.status AND (OLD.status, NEW.status) <> ('PROCESSING', 'UPLOADED')
        OR NEW.status = 'UPLOADED' AND OLD.error IS NULL AND NEW.error IS NOT NULL)
) EXECUTE FUNCTION docmill.note_status();

-- A notification holds under 8,000 bytes, so it names rows, and listeners read them.
CREATE FUNCTION docmill.announce() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_notify('docmill_events', string_agg(id::text, ',' ORDER BY id))
    FROM added GROUP BY id / 350 ORDER BY id / 350;
    RETURN NULL;
END $$;

CREATE TRIGGER announce AFTER INSERT ON docmill.timeline REFERENCING NEW TABLE AS added
FOR EACH STATEMENT EXECUTE FUNCTION docmill.announce();

CREATE TABLE docmill.counters (name text PRIMARY KEY, value bigint NOT NULL);

-- Prefect's leases on concurrency slots. A living holder keeps an advisory lock on each of its own.
CREATE TABLE docmill.slots (lease uuid PRIMARY KEY, server text NOT NULL);
