-- Given at upload. A listed document's bundle is its folder.
ALTER TABLE docmill.documents ADD bundle text;

-- What a live document offers to the references of its bundle. Blocks count from its first.
CREATE TABLE docmill.anchors (
    generation_id integer NOT NULL,
    document_id uuid NOT NULL,
    bundle uuid NOT NULL, -- from docmill.bundle_key
    label text COLLATE "C" NOT NULL,
    start integer NOT NULL,
    stop integer NOT NULL,
    clauses jsonb NOT NULL,
    FOREIGN KEY (generation_id, document_id) REFERENCES docmill.placements ON DELETE CASCADE
);
CREATE INDEX anchors_by_document ON docmill.anchors (document_id);
CREATE INDEX anchors_by_label ON docmill.anchors (bundle, label);

-- What a live document refers to and does not hold. An anchor with any of the labels meets it.
CREATE TABLE docmill.wants (
    generation_id integer NOT NULL,
    document_id uuid NOT NULL,
    bundle uuid NOT NULL,
    ordinal integer NOT NULL,
    name text NOT NULL,
    labels text[] COLLATE "C" NOT NULL,
    FOREIGN KEY (generation_id, document_id) REFERENCES docmill.placements ON DELETE CASCADE
);
CREATE INDEX wants_by_document ON docmill.wants (document_id);

-- A generation belongs to one tenant, so no two tenants share a key.
CREATE FUNCTION docmill.bundle_key(generation integer, d docmill.documents) RETURNS uuid
LANGUAGE sql STABLE
RETURN encode(substr(sha256(convert_to(generation::text || CASE
    WHEN d.external_id IS NULL THEN ' in ' || regexp_replace(d.uri, '[^/]*$', '')
    ELSE coalesce(' named ' || d.bundle, ' alone ' || d.id::text) END, 'UTF8')), 1, 16), 'hex')::uuid;

-- Runs with its caller's rights, so a target that may not be read is as missing as an absent one.
-- OFFSET keeps each want one probe of the index, whatever the statistics say.
CREATE FUNCTION docmill.missing_references(generation integer, document uuid, reviews jsonb)
RETURNS jsonb LANGUAGE sql STABLE
RETURN (
    SELECT coalesce(jsonb_agg(jsonb_build_object('kind', 'missing_reference', 'detail',
        name || CASE WHEN labels = '{}' THEN ' is referred to, but is not in this document.'
                     ELSE ' is referred to, but is not in this document or its bundle.' END)
        ORDER BY ordinal), '[]')
    FROM (SELECT * FROM docmill.wants w
          WHERE document_id = document AND generation_id = generation
            AND NOT coalesce(reviews @> '[{"kind": "missing_reference"}]', false)
            AND NOT EXISTS (SELECT FROM unnest(w.labels) AS wanted, LATERAL (
                SELECT FROM docmill.anchors a
                WHERE a.bundle = w.bundle AND a.label = wanted OFFSET 0) met)
          ORDER BY ordinal LIMIT 10) missing
);

-- Unlike EXISTS, these subqueries are never planned as a hash of all the tenant's documents.
GRANT SELECT ON docmill.anchors, docmill.wants TO docmill_reader;
ALTER TABLE docmill.anchors ENABLE ROW LEVEL SECURITY;
CREATE POLICY visible ON docmill.anchors FOR SELECT
    USING ((SELECT true FROM docmill.documents WHERE id = document_id));
ALTER TABLE docmill.wants ENABLE ROW LEVEL SECURITY;
CREATE POLICY visible ON docmill.wants FOR SELECT
    USING ((SELECT true FROM docmill.documents WHERE id = document_id));
