-- A flag that a person has decided on moves from `flags` to here, with the decision and its time.
ALTER TABLE docmill.versions ADD reviews jsonb NOT NULL DEFAULT '[]';
