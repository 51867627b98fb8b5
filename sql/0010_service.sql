CREATE TABLE docmill.keys (
    id text PRIMARY KEY,
    hash bytea NOT NULL UNIQUE,
    tenant text NOT NULL, -- by name, since a key may come before its tenant's first document
    roles text[] NOT NULL,
    write boolean NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    revoked_at timestamptz
);
ALTER TABLE docmill.keys ENABLE ROW LEVEL SECURITY;

ALTER TABLE docmill.documents
    ADD created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    -- Where the live version was read from. `uri` moves on as soon as the next one is submitted.
    ADD live_uri text;

CREATE INDEX documents_by_age ON docmill.documents (tenant_id, created_at, id);

CREATE FUNCTION docmill.note_live_uri() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.live_uri := CASE WHEN NEW.live_version IS NOT NULL THEN NEW.uri END;
    RETURN NEW;
END $$;

CREATE TRIGGER note_live_uri BEFORE UPDATE ON docmill.documents
FOR EACH ROW WHEN (NEW.live_version IS DISTINCT FROM OLD.live_version)
EXECUTE FUNCTION docmill.note_live_uri();

GRANT SELECT ON docmill.versions TO docmill_reader;
ALTER TABLE docmill.versions ENABLE ROW LEVEL SECURITY;
CREATE POLICY visible ON docmill.versions FOR SELECT USING (
    EXISTS (SELECT FROM docmill.documents WHERE id = document_id
                                            AND version IN (live_version, latest_version))
);
