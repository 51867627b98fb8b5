-- The store holds the same id, by which a worker knows that the two belong together.
CREATE TABLE docmill.installation (
    id uuid NOT NULL DEFAULT gen_random_uuid(),
    store_marked boolean NOT NULL DEFAULT false
);
INSERT INTO docmill.installation DEFAULT VALUES;
ALTER TABLE docmill.installation ENABLE ROW LEVEL SECURITY;

-- Retention counts from when maintenance first finds something out of use.
ALTER TABLE docmill.documents ADD found_removed_at timestamptz;

CREATE TABLE docmill.idle_vectors (
    space_id integer NOT NULL REFERENCES docmill.spaces ON DELETE CASCADE,
    text_hash uuid NOT NULL,
    since timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (space_id, text_hash)
);
ALTER TABLE docmill.idle_vectors ENABLE ROW LEVEL SECURITY;

-- Since the space's graph was last rebuilt.
ALTER TABLE docmill.spaces ADD vectors_deleted bigint NOT NULL DEFAULT 0;
