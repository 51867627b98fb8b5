-- Recent queries, to warm the index with at start. The role that searches may read none of them,
-- since one caller's question is no business of another's.
CREATE TABLE docmill.queries (
    tenant_id integer NOT NULL REFERENCES docmill.tenants ON DELETE CASCADE,
    digest text NOT NULL, -- of the text and the roles
    text text NOT NULL,
    roles text[] NOT NULL,
    times bigint NOT NULL DEFAULT 1,
    asked_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (tenant_id, digest)
);
CREATE INDEX queries_by_age ON docmill.queries (asked_at);
ALTER TABLE docmill.queries ENABLE ROW LEVEL SECURITY;
