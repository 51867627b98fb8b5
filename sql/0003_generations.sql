ALTER TABLE docmill.tenants
    -- The generation that a migration is building. Commits fill it beside the active one.
    ADD next_generation integer REFERENCES docmill.generations,
    -- The path of that migration's question set, so that resuming it cannot skip its gate.
    ADD gate_questions text,
    -- Where a rollback leads.
    ADD previous_generation integer REFERENCES docmill.generations ON DELETE SET NULL;

-- The vectors by which semantic chunking finds its cuts. No search reads them.
CREATE TABLE docmill.passages (LIKE docmill.vectors INCLUDING INDEXES) PARTITION BY LIST (space_id);
ALTER TABLE docmill.passages ENABLE ROW LEVEL SECURITY;
