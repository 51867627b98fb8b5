CREATE EXTENSION IF NOT EXISTS vector;

-- Tenants and their generations ---------------------------------------------------------------

CREATE TABLE docmill.tenants (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL UNIQUE,
    active_generation integer,
    -- Rises with every change to what a search can see. Writers lock this row first.
    revision bigint NOT NULL DEFAULT 0
);

-- One tenant's vectors from one model. Generations that differ only in chunking share a space.
CREATE TABLE docmill.spaces (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    tenant_id integer NOT NULL REFERENCES docmill.tenants,
    embedder text NOT NULL,
    requested_dimensions integer,
    dimensions integer, -- known once the model has answered
    UNIQUE NULLS NOT DISTINCT (tenant_id, embedder, requested_dimensions)
);

CREATE TABLE docmill.generations (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    tenant_id integer NOT NULL REFERENCES docmill.tenants,
    space_id integer NOT NULL REFERENCES docmill.spaces,
    chunking text NOT NULL,
    block_tokens integer NOT NULL,
    next_position integer NOT NULL DEFAULT 0,
    created_at timestamptz NOT NULL DEFAULT now()
);

ALTER TABLE docmill.tenants ADD FOREIGN KEY (active_generation) REFERENCES docmill.generations;

-- The ledger ----------------------------------------------------------------------------------

CREATE TABLE docmill.sources (
    tenant_id integer NOT NULL REFERENCES docmill.tenants,
    uri text COLLATE "C" NOT NULL, -- a folder's or prefix's ends in "/"
    roles text[], -- NULL follows the enclosing source; empty opens it to the whole tenant
    PRIMARY KEY (tenant_id, uri)
);

CREATE TABLE docmill.documents (
    id uuid PRIMARY KEY,
    tenant_id integer NOT NULL REFERENCES docmill.tenants,
    uri text COLLATE "C" NOT NULL,
    name text NOT NULL,
    -- Who may read the live version, and who may read the next. NULL is the whole tenant.
    roles text[],
    wanted_roles text[],
    size bigint NOT NULL,
    fingerprint text NOT NULL,
    settled boolean NOT NULL, -- false while the fingerprint is too fresh to trust
    status text NOT NULL
        CHECK (status IN ('PENDING_UPLOAD', 'UPLOADED', 'PROCESSING', 'PROCESSED', 'FAILED')),
    error text,
    attempts integer NOT NULL DEFAULT 0,
    lease_holder bigint,
    lease_until timestamptz,
    lease_number integer NOT NULL DEFAULT 0, -- tells a holder's lost lease from its next one
    latest_version integer NOT NULL DEFAULT 0,
    live_version integer,
    removed text CHECK (removed IN ('left_source', 'tombstone')),
    due_at timestamptz NOT NULL DEFAULT now()
);

CREATE INDEX documents_by_uri ON docmill.documents (tenant_id, uri);
CREATE INDEX documents_due ON docmill.documents (tenant_id, due_at, uri)
    WHERE status IN ('UPLOADED', 'PROCESSING') AND removed IS NULL;

CREATE TABLE docmill.versions (
    document_id uuid NOT NULL REFERENCES docmill.documents ON DELETE CASCADE,
    version integer NOT NULL,
    sha256 text, -- NULL if the file could not be read
    recipe text NOT NULL,
    ir_key text,
    error text,
    dead_letter boolean NOT NULL DEFAULT false,
    flags jsonb NOT NULL DEFAULT '[]',
    checks jsonb NOT NULL DEFAULT '{}',
    flow_run uuid,
    finished_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (document_id, version)
);

-- Those who are in both audiences: what holds between a change of roles and the next version.
CREATE FUNCTION docmill.narrower(a text[], b text[]) RETURNS text[]
LANGUAGE sql IMMUTABLE
RETURN CASE
    WHEN a IS NULL THEN b
    WHEN b IS NULL THEN a
    ELSE ARRAY(SELECT role FROM unnest(a) AS role WHERE role = ANY (b))
END;

-- The index. Each partition belongs to one generation or space, and so to one tenant. ----------

-- A live document's blocks hold consecutive positions in their generation.
CREATE TABLE docmill.placements (
    generation_id integer NOT NULL REFERENCES docmill.generations,
    document_id uuid NOT NULL REFERENCES docmill.documents,
    tenant_id integer NOT NULL,
    version integer NOT NULL,
    first_position integer NOT NULL,
    block_count integer NOT NULL,
    term_count integer NOT NULL,
    PRIMARY KEY (generation_id, document_id)
);

CREATE INDEX placements_by_document ON docmill.placements (document_id);

CREATE TABLE docmill.blocks (
    generation_id integer NOT NULL,
    position integer NOT NULL,
    tenant_id integer NOT NULL,
    document_id uuid NOT NULL,
    text_hash uuid NOT NULL,
    section integer NOT NULL,
    page_start integer,
    page_end integer,
    type text NOT NULL,
    heading_path text[] NOT NULL,
    text text NOT NULL,
    boxes json NOT NULL,
    payload json NOT NULL,
    PRIMARY KEY (generation_id, position)
) PARTITION BY LIST (generation_id);

CREATE INDEX blocks_by_text ON docmill.blocks (text_hash);

CREATE TABLE docmill.vectors (
    space_id integer NOT NULL,
    tenant_id integer NOT NULL,
    text_hash uuid NOT NULL,
    embedding halfvec NOT NULL,
    PRIMARY KEY (space_id, text_hash)
) PARTITION BY LIST (space_id);

ALTER TABLE docmill.vectors ALTER embedding SET STORAGE PLAIN;

-- The keyword index: each commit adds a segment, with one packed list of blocks for each term.
CREATE TABLE docmill.segments (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    generation_id integer NOT NULL REFERENCES docmill.generations,
    tenant_id integer NOT NULL,
    bytes bigint NOT NULL
);

CREATE INDEX segments_by_generation ON docmill.segments (generation_id);

CREATE TABLE docmill.postings (
    segment_id bigint NOT NULL,
    generation_id integer NOT NULL,
    tenant_id integer NOT NULL,
    term text COLLATE "C" NOT NULL,
    entries bytea NOT NULL,
    PRIMARY KEY (segment_id, term, generation_id)
) PARTITION BY LIST (generation_id);

ALTER TABLE docmill.postings ALTER entries SET STORAGE EXTERNAL;
