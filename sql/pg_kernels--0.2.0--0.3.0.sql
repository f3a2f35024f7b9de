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

CREATE OPERATOR <##> (LEFTARG = text, RIGHTARG = text, FUNCTION = osa_distance, COMMUTATOR = <##>);
COMMENT ON OPERATOR <##> (text, text) IS 'osa_distance';

ALTER OPERATOR FAMILY fuzzy_character_ops USING fuzzy
    ADD OPERATOR 5 <##> (text, text) FOR ORDER BY pg_catalog.integer_ops;

-- Word similarities

CREATE FUNCTION trigram_word_similarity(needle text, haystack text)
RETURNS float8
AS 'MODULE_PATHNAME', 'pg_kernels_trigram_word_similarity'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 25 SUPPORT pg_kernels_score_support;
COMMENT ON FUNCTION trigram_word_similarity(text, text)
IS 'trigram_similarity of a needle with a part of a haystack';

CREATE FUNCTION trigram_strict_word_similarity(needle text, haystack text)
RETURNS float8
AS 'MODULE_PATHNAME', 'pg_kernels_trigram_strict_word_similarity'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 25 SUPPORT pg_kernels_score_support;
COMMENT ON FUNCTION trigram_strict_word_similarity(text, text)
IS 'trigram_similarity of a needle with some whole words of a haystack';

-- Tenants

CREATE FUNCTION pg_kernels_fuzzy_has_hash(anyelement, int)
RETURNS boolean
AS 'MODULE_PATHNAME', 'pg_kernels_fuzzy_has_hash'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION pg_kernels_fuzzy_has_hash(anyelement, int) IS 'implements the operator @=';

CREATE OPERATOR @= (LEFTARG = anyelement, RIGHTARG = int, FUNCTION = pg_kernels_fuzzy_has_hash);
COMMENT ON OPERATOR @= (anyelement, int) IS 'how the planner hands a tenant to a fuzzy index';

CREATE OPERATOR CLASS fuzzy_tenant_ops DEFAULT FOR TYPE anyelement USING fuzzy AS
    OPERATOR 100 @= (anyelement, int);
COMMENT ON OPERATOR CLASS fuzzy_tenant_ops USING fuzzy IS 'for equalities on a leading column';
COMMENT ON OPERATOR FAMILY fuzzy_tenant_ops USING fuzzy IS 'for equalities on a leading column';

-- A leading column of texts has this class by default.
ALTER OPERATOR FAMILY fuzzy_character_ops USING fuzzy ADD OPERATOR 100 @= (anyelement, int);

-- Folding and TF-IDF

CREATE FUNCTION fold_text(value text)
RETURNS text
AS 'MODULE_PATHNAME', 'pg_kernels_fold_text'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 2;
COMMENT ON FUNCTION fold_text(text)
IS 'the text without what means nothing: case, accents, punctuation and spacing';

CREATE FUNCTION pg_kernels_model_support(internal)
RETURNS internal
AS 'MODULE_PATHNAME', 'pg_kernels_model_support'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION pg_kernels_model_support(internal)
IS 'loads the library, and marks a model that is the same for all rows';

CREATE FUNCTION tfidf_similarity(a text, b text, model jsonb)
RETURNS float8
AS 'MODULE_PATHNAME', 'pg_kernels_tfidf_similarity'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 15 SUPPORT pg_kernels_model_support;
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

-- Entities

CREATE FUNCTION entity_id(
    id anyelement, fields record, source text DEFAULT NULL, known anyelement DEFAULT NULL,
    model jsonb DEFAULT NULL, min_probability float8 DEFAULT 0.5)
RETURNS anyelement
AS 'MODULE_PATHNAME', 'pg_kernels_entity_id'
LANGUAGE C WINDOW IMMUTABLE PARALLEL SAFE COST 10;
COMMENT ON FUNCTION entity_id(anyelement, record, text, anyelement, jsonb, float8)
IS 'the least id of the partition''s rows that describe the same thing as this one';

CREATE FUNCTION cluster_id(a anyelement, b anyelement, probability float8)
RETURNS anyelement
AS 'MODULE_PATHNAME', 'pg_kernels_cluster_id'
LANGUAGE C WINDOW IMMUTABLE PARALLEL SAFE COST 10;
COMMENT ON FUNCTION cluster_id(anyelement, anyelement, float8)
IS 'the least id of a''s cluster, by the average of the partition''s likely pairs';

CREATE FUNCTION match_weight(a record, b record, model jsonb)
RETURNS float8
AS 'MODULE_PATHNAME', 'pg_kernels_match_weight'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100 SUPPORT pg_kernels_model_support;
COMMENT ON FUNCTION match_weight(record, record, jsonb)
IS 'log2 of the odds that two rows describe the same thing';

CREATE FUNCTION match_probability(a record, b record, model jsonb)
RETURNS float8
AS 'MODULE_PATHNAME', 'pg_kernels_match_probability'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100 SUPPORT pg_kernels_model_support;
COMMENT ON FUNCTION match_probability(record, record, jsonb)
IS 'the probability that two rows describe the same thing';

CREATE FUNCTION explain_match(a record, b record, model jsonb)
RETURNS TABLE (field text, measure text, similarity float8, weight float8)
AS 'MODULE_PATHNAME', 'pg_kernels_explain_match'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 200 ROWS 10 SUPPORT pg_kernels_model_support;
COMMENT ON FUNCTION explain_match(record, record, jsonb)
IS 'the parts of match_weight';

CREATE FUNCTION explain_linkage(model jsonb)
RETURNS TABLE (field text, measure text, at_least float8, weight float8, of_matches float8,
               of_others float8, identifies boolean)
AS 'MODULE_PATHNAME', 'pg_kernels_explain_linkage'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE ROWS 50;
COMMENT ON FUNCTION explain_linkage(jsonb)
IS 'what each similarity of each field weighs';

CREATE FUNCTION pg_kernels_learn_linkage_final(internal)
RETURNS jsonb
AS 'MODULE_PATHNAME', 'pg_kernels_learn_linkage_final'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION pg_kernels_learn_linkage_final(internal)
IS 'final function of learn_linkage';

CREATE FUNCTION pg_kernels_learn_linkage_add(internal, record)
RETURNS internal
AS 'MODULE_PATHNAME', 'pg_kernels_learn_linkage_add'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 10;
COMMENT ON FUNCTION pg_kernels_learn_linkage_add(internal, record)
IS 'transition function of learn_linkage';

CREATE AGGREGATE learn_linkage(fields record) (
    STYPE = internal,
    SSPACE = 65536,
    SFUNC = pg_kernels_learn_linkage_add,
    FINALFUNC = pg_kernels_learn_linkage_final,
    PARALLEL = SAFE
);
COMMENT ON AGGREGATE learn_linkage(record)
IS 'a model of which rows describe the same thing, learnt without labels';

CREATE FUNCTION pg_kernels_learn_linkage_add(internal, record, text)
RETURNS internal
AS 'MODULE_PATHNAME', 'pg_kernels_learn_linkage_add'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 10;
COMMENT ON FUNCTION pg_kernels_learn_linkage_add(internal, record, text)
IS 'transition function of learn_linkage';

CREATE AGGREGATE learn_linkage(fields record, source text) (
    STYPE = internal,
    SSPACE = 65536,
    SFUNC = pg_kernels_learn_linkage_add,
    FINALFUNC = pg_kernels_learn_linkage_final,
    PARALLEL = SAFE
);
COMMENT ON AGGREGATE learn_linkage(record, text)
IS 'a model of which rows describe the same thing, learnt without labels';

CREATE FUNCTION pg_kernels_learn_linkage_add(internal, record, text, jsonb)
RETURNS internal
AS 'MODULE_PATHNAME', 'pg_kernels_learn_linkage_add'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 10;
COMMENT ON FUNCTION pg_kernels_learn_linkage_add(internal, record, text, jsonb)
IS 'transition function of learn_linkage';

CREATE AGGREGATE learn_linkage(fields record, source text, options jsonb) (
    STYPE = internal,
    SSPACE = 65536,
    SFUNC = pg_kernels_learn_linkage_add,
    FINALFUNC = pg_kernels_learn_linkage_final,
    PARALLEL = SAFE
);
COMMENT ON AGGREGATE learn_linkage(record, text, jsonb)
IS 'a model of which rows describe the same thing, learnt without labels';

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
