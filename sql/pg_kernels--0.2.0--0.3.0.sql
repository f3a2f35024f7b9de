\echo Use "ALTER EXTENSION pg_kernels UPDATE" to load this file. \quit

CREATE FUNCTION osa_distance(a text, b text)
RETURNS int
AS 'MODULE_PATHNAME', 'pg_kernels_osa_distance'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 10 SUPPORT pg_kernels_score_support;
COMMENT ON FUNCTION osa_distance(text, text)
IS 'edit_distance, where a swap of neighbours is one edit';

CREATE FUNCTION osa_similarity(a text, b text)
RETURNS float8
AS 'MODULE_PATHNAME', 'pg_kernels_osa_similarity'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 10 SUPPORT pg_kernels_score_support;
COMMENT ON FUNCTION osa_similarity(text, text)
IS '1 - osa_distance / the greater length';

-- Folding and TF-IDF

CREATE FUNCTION fold_text(value text)
RETURNS text
AS 'MODULE_PATHNAME', 'pg_kernels_fold_text'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 2;
COMMENT ON FUNCTION fold_text(text)
IS 'the text without what means nothing: case, accents, punctuation and spacing';

CREATE FUNCTION pg_kernels_tfidf_support(internal)
RETURNS internal
AS 'MODULE_PATHNAME', 'pg_kernels_tfidf_support'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION pg_kernels_tfidf_support(internal)
IS 'loads the library, and marks a model that is the same for all rows';

CREATE FUNCTION tfidf_similarity(a text, b text, model jsonb)
RETURNS float8
AS 'MODULE_PATHNAME', 'pg_kernels_tfidf_similarity'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 15 SUPPORT pg_kernels_tfidf_support;
COMMENT ON FUNCTION tfidf_similarity(text, text, jsonb)
IS 'the cosine of two texts'' trigrams, of which rare ones count for more';

CREATE FUNCTION pg_kernels_learn_tfidf_add(internal, text)
RETURNS internal
AS 'MODULE_PATHNAME', 'pg_kernels_learn_tfidf_add'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 10;
COMMENT ON FUNCTION pg_kernels_learn_tfidf_add(internal, text)
IS 'transition function of learn_tfidf';

CREATE FUNCTION pg_kernels_learn_tfidf_combine(internal, internal)
RETURNS internal
AS 'MODULE_PATHNAME', 'pg_kernels_learn_tfidf_combine'
LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION pg_kernels_learn_tfidf_combine(internal, internal)
IS 'combine function of learn_tfidf';

CREATE FUNCTION pg_kernels_learn_tfidf_serialize(internal)
RETURNS bytea
AS 'MODULE_PATHNAME', 'pg_kernels_learn_tfidf_serialize'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION pg_kernels_learn_tfidf_serialize(internal)
IS 'serialization function of learn_tfidf';

CREATE FUNCTION pg_kernels_learn_tfidf_deserialize(bytea, internal)
RETURNS internal
AS 'MODULE_PATHNAME', 'pg_kernels_learn_tfidf_deserialize'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION pg_kernels_learn_tfidf_deserialize(bytea, internal)
IS 'deserialization function of learn_tfidf';

CREATE FUNCTION pg_kernels_learn_tfidf_final(internal)
RETURNS jsonb
AS 'MODULE_PATHNAME', 'pg_kernels_learn_tfidf_final'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION pg_kernels_learn_tfidf_final(internal)
IS 'final function of learn_tfidf';

CREATE AGGREGATE learn_tfidf(value text) (
    STYPE = internal,
    SSPACE = 65536,
    SFUNC = pg_kernels_learn_tfidf_add,
    COMBINEFUNC = pg_kernels_learn_tfidf_combine,
    SERIALFUNC = pg_kernels_learn_tfidf_serialize,
    DESERIALFUNC = pg_kernels_learn_tfidf_deserialize,
    FINALFUNC = pg_kernels_learn_tfidf_final,
    PARALLEL = SAFE
);
COMMENT ON AGGREGATE learn_tfidf(text)
IS 'a model for tfidf_similarity: how rare each trigram is';

-- 0.2.0 did not record which letters a trigram index depends on. Its first check does.
DO $$
DECLARE
    trigrams regclass;
BEGIN
    FOR trigrams IN
        SELECT indexrelid
        FROM pg_catalog.pg_index
        JOIN pg_catalog.pg_class AS class ON class.oid = indexrelid
        JOIN pg_catalog.pg_opclass AS opclass ON opclass.oid = indclass[0]
        JOIN pg_catalog.pg_am AS am ON am.oid = opcmethod
        WHERE amname = 'fuzzy' AND opcname = 'fuzzy_trigram_ops'
          AND indisvalid AND relkind = 'i' AND relpersistence <> 't'
    LOOP
        BEGIN
            PERFORM fuzzy_index_check(trigrams);
        EXCEPTION WHEN OTHERS THEN
            RAISE WARNING 'index % failed its check: %', trigrams, SQLERRM USING HINT = 'REINDEX it.';
        END;
    END LOOP;
END $$;
