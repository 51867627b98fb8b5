-- Sources whose keys, metadata or messages say who may read each object. They are remembered so
-- that a process without the settings cannot open them to a whole tenant.
CREATE TABLE docmill.source_rules (
    uri text COLLATE "C" PRIMARY KEY,
    settings jsonb NOT NULL
);
ALTER TABLE docmill.source_rules ENABLE ROW LEVEL SECURITY;

-- An object is looked up before its tenant is known.
CREATE INDEX documents_by_place ON docmill.documents (uri);
