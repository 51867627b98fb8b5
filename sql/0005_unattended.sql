ALTER TABLE docmill.documents
    -- Given by an upload or a claim-check. Such a document's identity is this, and not its URI.
    ADD external_id text,
    ADD external_version bigint,
    ADD suffix text, -- chooses the parser; NULL leaves that to the URI
    ADD backfill boolean NOT NULL DEFAULT false, -- waits behind all fresh work
    ADD correlation uuid NOT NULL DEFAULT gen_random_uuid(); -- new each time it falls due

DROP INDEX docmill.documents_due;
CREATE INDEX documents_due ON docmill.documents (tenant_id, backfill, due_at, uri)
    WHERE status IN ('UPLOADED', 'PROCESSING') AND removed IS NULL;
