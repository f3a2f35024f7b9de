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
