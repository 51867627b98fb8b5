-- The evidence that `ask` needs before it answers. Cosines differ between models, so a
-- calibration belongs to one tenant's vectors from one model.
ALTER TABLE docmill.spaces ADD COLUMN answer_threshold double precision;
