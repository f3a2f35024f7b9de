\echo Use "CREATE EXTENSION pg_kernels" to load this file. \quit

-- A result never depends on the device or a setting, so functions are IMMUTABLE. Those that
-- return rows are PARALLEL RESTRICTED, since each worker would repeat the whole job.
-- An array function's COST is that of a small call: a higher one sets off JIT for a few thousand.

-- Planner support

CREATE FUNCTION pg_kernels_score_support(internal)
RETURNS internal
AS 'MODULE_PATHNAME', 'pg_kernels_score_support'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION pg_kernels_score_support(internal)
IS 'loads the library in time to plan a connection''s first statement as a Fuzzy Join';

CREATE FUNCTION pg_kernels_join_support(internal)
RETURNS internal
AS 'MODULE_PATHNAME', 'pg_kernels_join_support'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION pg_kernels_join_support(internal)
IS 'planner support for jaro_winkler_join';

CREATE FUNCTION pg_kernels_best_support(internal)
RETURNS internal
AS 'MODULE_PATHNAME', 'pg_kernels_best_support'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION pg_kernels_best_support(internal)
IS 'planner support for jaro_winkler_best';

CREATE FUNCTION pg_kernels_clusters_support(internal)
RETURNS internal
AS 'MODULE_PATHNAME', 'pg_kernels_clusters_support'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION pg_kernels_clusters_support(internal)
IS 'planner support for jaro_winkler_clusters';

CREATE FUNCTION pg_kernels_group_top_k_support(internal)
RETURNS internal
AS 'MODULE_PATHNAME', 'pg_kernels_group_top_k_support'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION pg_kernels_group_top_k_support(internal)
IS 'planner support for group_top_k';

-- Scores of two texts or records. Joins on them are planned as a Fuzzy Join.

CREATE FUNCTION jaro_winkler(
    a text, b text, prefix_weight float8 DEFAULT 0.1, variant text DEFAULT 'standard')
RETURNS float8
AS 'MODULE_PATHNAME', 'pg_kernels_jaro_winkler'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 10 SUPPORT pg_kernels_score_support;
COMMENT ON FUNCTION jaro_winkler(text, text, float8, text)
IS 'Jaro-Winkler similarity of two texts, from 0 to 1';

CREATE FUNCTION jaro_winkler_similarity(text, text)
RETURNS float8
AS 'MODULE_PATHNAME', 'pg_kernels_jaro_winkler_similarity'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 10 SUPPORT pg_kernels_score_support;
COMMENT ON FUNCTION jaro_winkler_similarity(text, text)
IS 'jaro_winkler with its defaults, for tools that expect this name';

CREATE FUNCTION jaro_similarity(text, text)
RETURNS float8
AS 'MODULE_PATHNAME', 'pg_kernels_jaro_similarity'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 10 SUPPORT pg_kernels_score_support;
COMMENT ON FUNCTION jaro_similarity(text, text)
IS 'Jaro similarity: jaro_winkler with no prefix bonus';

CREATE FUNCTION jaro_winkler_distance(a text, b text)
RETURNS float8
AS 'MODULE_PATHNAME', 'pg_kernels_jaro_winkler_distance'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 10 SUPPORT pg_kernels_score_support;
COMMENT ON FUNCTION jaro_winkler_distance(text, text)
IS '1 - jaro_winkler';

CREATE FUNCTION edit_distance(a text, b text)
RETURNS int
AS 'MODULE_PATHNAME', 'pg_kernels_edit_distance'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 10 SUPPORT pg_kernels_score_support;
COMMENT ON FUNCTION edit_distance(text, text)
IS 'the fewest characters to insert, delete or replace (Levenshtein)';

CREATE FUNCTION edit_similarity(a text, b text)
RETURNS float8
AS 'MODULE_PATHNAME', 'pg_kernels_edit_similarity'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 10 SUPPORT pg_kernels_score_support;
COMMENT ON FUNCTION edit_similarity(text, text)
IS '1 - edit_distance / the greater length';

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

CREATE FUNCTION trigram_similarity(a text, b text)
RETURNS float8
AS 'MODULE_PATHNAME', 'pg_kernels_trigram_similarity'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 15 SUPPORT pg_kernels_score_support;
COMMENT ON FUNCTION trigram_similarity(text, text)
IS 'the share of their trigrams that two texts have in common';

CREATE FUNCTION trigram_distance(a text, b text)
RETURNS float8
AS 'MODULE_PATHNAME', 'pg_kernels_trigram_distance'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 15 SUPPORT pg_kernels_score_support;
COMMENT ON FUNCTION trigram_distance(text, text)
IS '1 - trigram_similarity';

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

CREATE FUNCTION record_similarity(
    a text[], b text[], measures text[] DEFAULT NULL, weights float8[] DEFAULT NULL,
    floors float8[] DEFAULT NULL, missing float8 DEFAULT 0)
RETURNS float8
AS 'MODULE_PATHNAME', 'pg_kernels_record_similarity'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 50 SUPPORT pg_kernels_score_support;
COMMENT ON FUNCTION record_similarity(text[], text[], text[], float8[], float8[], float8)
IS 'the weighted mean of the scores of two records'' fields';

CREATE OPERATOR <~> (LEFTARG = text, RIGHTARG = text, FUNCTION = jaro_winkler_distance, COMMUTATOR = <~>);
COMMENT ON OPERATOR <~> (text, text) IS '1 - jaro_winkler';

CREATE OPERATOR <#> (LEFTARG = text, RIGHTARG = text, FUNCTION = edit_distance, COMMUTATOR = <#>);
COMMENT ON OPERATOR <#> (text, text) IS 'edit_distance';

CREATE OPERATOR <##> (LEFTARG = text, RIGHTARG = text, FUNCTION = osa_distance, COMMUTATOR = <##>);
COMMENT ON OPERATOR <##> (text, text) IS 'osa_distance';

CREATE OPERATOR <%> (LEFTARG = text, RIGHTARG = text, FUNCTION = trigram_distance, COMMUTATOR = <%>);
COMMENT ON OPERATOR <%> (text, text) IS '1 - trigram_similarity';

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

-- Clusters from any pairs

CREATE FUNCTION connected_component(a anyelement, b anyelement)
RETURNS anyelement
AS 'MODULE_PATHNAME', 'pg_kernels_connected_component'
LANGUAGE C WINDOW IMMUTABLE PARALLEL SAFE COST 10;
COMMENT ON FUNCTION connected_component(anyelement, anyelement)
IS 'the least id that the partition''s edges connect to this one';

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

-- The index

CREATE FUNCTION pg_kernels_fuzzy_handler(internal)
RETURNS index_am_handler
AS 'MODULE_PATHNAME', 'pg_kernels_fuzzy_handler'
LANGUAGE C;
COMMENT ON FUNCTION pg_kernels_fuzzy_handler(internal) IS 'handler of the access method fuzzy';

CREATE ACCESS METHOD fuzzy TYPE INDEX HANDLER pg_kernels_fuzzy_handler;
COMMENT ON ACCESS METHOD fuzzy IS 'an exact index for fuzzy look-ups';

CREATE FUNCTION pg_kernels_fuzzy_reaches(text, record)
RETURNS boolean
AS 'MODULE_PATHNAME', 'pg_kernels_fuzzy_reaches'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 50;
COMMENT ON FUNCTION pg_kernels_fuzzy_reaches(text, record) IS 'implements the operator @~';

CREATE OPERATOR @~ (LEFTARG = text, RIGHTARG = record, FUNCTION = pg_kernels_fuzzy_reaches);
COMMENT ON OPERATOR @~ (text, record) IS 'how the planner hands a cutoff to a fuzzy index';

CREATE FUNCTION pg_kernels_fuzzy_closest_first(text, record)
RETURNS float8
AS 'MODULE_PATHNAME', 'pg_kernels_fuzzy_closest_first'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 50;
COMMENT ON FUNCTION pg_kernels_fuzzy_closest_first(text, record) IS 'implements the operator <@~>';

CREATE OPERATOR <@~> (LEFTARG = text, RIGHTARG = record, FUNCTION = pg_kernels_fuzzy_closest_first);
COMMENT ON OPERATOR <@~> (text, record) IS 'how the planner hands an order to a fuzzy index';

CREATE FUNCTION pg_kernels_fuzzy_characters(internal)
RETURNS int
AS 'MODULE_PATHNAME', 'pg_kernels_fuzzy_characters'
LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION pg_kernels_fuzzy_characters(internal) IS 'identifies fuzzy_character_ops';

CREATE OPERATOR CLASS fuzzy_character_ops DEFAULT FOR TYPE text USING fuzzy AS
    OPERATOR 1 @~ (text, record),
    OPERATOR 2 <@~> (text, record) FOR ORDER BY pg_catalog.float_ops,
    OPERATOR 3 <~> (text, text) FOR ORDER BY pg_catalog.float_ops,
    OPERATOR 4 <#> (text, text) FOR ORDER BY pg_catalog.integer_ops,
    OPERATOR 5 <##> (text, text) FOR ORDER BY pg_catalog.integer_ops,
    FUNCTION 1 (text, text) pg_kernels_fuzzy_characters(internal);
COMMENT ON OPERATOR CLASS fuzzy_character_ops USING fuzzy IS 'for Jaro-Winkler and edits';
COMMENT ON OPERATOR FAMILY fuzzy_character_ops USING fuzzy IS 'for Jaro-Winkler and edits';

CREATE FUNCTION pg_kernels_fuzzy_trigrams(internal)
RETURNS int
AS 'MODULE_PATHNAME', 'pg_kernels_fuzzy_trigrams'
LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION pg_kernels_fuzzy_trigrams(internal) IS 'identifies fuzzy_trigram_ops';

CREATE OPERATOR CLASS fuzzy_trigram_ops FOR TYPE text USING fuzzy AS
    OPERATOR 1 @~ (text, record),
    OPERATOR 2 <@~> (text, record) FOR ORDER BY pg_catalog.float_ops,
    OPERATOR 3 <%> (text, text) FOR ORDER BY pg_catalog.float_ops,
    FUNCTION 1 (text, text) pg_kernels_fuzzy_trigrams(internal);
COMMENT ON OPERATOR CLASS fuzzy_trigram_ops USING fuzzy IS 'for trigrams';
COMMENT ON OPERATOR FAMILY fuzzy_trigram_ops USING fuzzy IS 'for trigrams';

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

CREATE FUNCTION fuzzy_index_check(index regclass)
RETURNS void
AS 'MODULE_PATHNAME', 'pg_kernels_fuzzy_index_check'
LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION fuzzy_index_check(regclass)
IS 'fails unless a fuzzy index is sound and has every row of its table';

CREATE FUNCTION fuzzy_index_stats(
    index regclass, OUT version int, OUT segments int, OUT rows bigint, OUT pending_rows bigint,
    OUT dead_rows bigint)
AS 'MODULE_PATHNAME', 'pg_kernels_fuzzy_index_stats'
LANGUAGE C VOLATILE STRICT PARALLEL RESTRICTED;
COMMENT ON FUNCTION fuzzy_index_stats(regclass)
IS 'a fuzzy index''s segments, and its pending and dead rows';

-- Jaro-Winkler on arrays

CREATE FUNCTION jaro_winkler_matrix(
    a text[], b text[], prefix_weight float8 DEFAULT 0.1, variant text DEFAULT 'standard')
RETURNS real[]
AS 'MODULE_PATHNAME', 'pg_kernels_jaro_winkler_matrix'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 300;
COMMENT ON FUNCTION jaro_winkler_matrix(text[], text[], float8, text)
IS 'Jaro-Winkler similarity of each text of a to each text of b';

CREATE FUNCTION jaro_winkler(
    a text[], b text[], prefix_weight float8 DEFAULT 0.1, variant text DEFAULT 'standard')
RETURNS real[]
AS 'MODULE_PATHNAME', 'pg_kernels_jaro_winkler_matrix'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 300;
COMMENT ON FUNCTION jaro_winkler(text[], text[], float8, text)
IS 'the same as jaro_winkler_matrix';

CREATE FUNCTION jaro_winkler_join(
    left_texts text[], right_texts text[], min_score float8 DEFAULT 0.9,
    left_blocks text[] DEFAULT NULL, right_blocks text[] DEFAULT NULL,
    weights float8[] DEFAULT NULL, prefix_weight float8 DEFAULT 0.1,
    variant text DEFAULT 'standard')
RETURNS TABLE (left_id int, right_id int, score float8)
AS 'MODULE_PATHNAME', 'pg_kernels_jaro_winkler_join'
LANGUAGE C IMMUTABLE PARALLEL RESTRICTED COST 100000 ROWS 100000 SUPPORT pg_kernels_join_support;
COMMENT ON FUNCTION jaro_winkler_join(
    text[], text[], float8, text[], text[], float8[], float8, text)
IS 'positions of all pairs that score min_score or more';

CREATE FUNCTION jaro_winkler_join(
    left_ids anyarray, left_texts text[], right_ids anycompatiblearray, right_texts text[],
    min_score float8 DEFAULT 0.9, left_blocks text[] DEFAULT NULL, right_blocks text[] DEFAULT NULL,
    weights float8[] DEFAULT NULL, prefix_weight float8 DEFAULT 0.1,
    variant text DEFAULT 'standard')
RETURNS TABLE (left_id anyelement, right_id anycompatible, score float8)
AS 'MODULE_PATHNAME', 'pg_kernels_jaro_winkler_join'
LANGUAGE C IMMUTABLE PARALLEL RESTRICTED COST 100000 ROWS 100000 SUPPORT pg_kernels_join_support;
COMMENT ON FUNCTION jaro_winkler_join(
    anyarray, text[], anycompatiblearray, text[], float8, text[], text[], float8[], float8, text)
IS 'ids of all pairs that score min_score or more';

CREATE FUNCTION jaro_winkler_best(
    left_texts text[], right_texts text[], k int DEFAULT 1, min_score float8 DEFAULT 0,
    left_blocks text[] DEFAULT NULL, right_blocks text[] DEFAULT NULL,
    weights float8[] DEFAULT NULL, prefix_weight float8 DEFAULT 0.1,
    variant text DEFAULT 'standard')
RETURNS TABLE (left_id int, right_id int, score float8, rank int)
AS 'MODULE_PATHNAME', 'pg_kernels_jaro_winkler_best'
LANGUAGE C IMMUTABLE PARALLEL RESTRICTED COST 100000 ROWS 100000 SUPPORT pg_kernels_best_support;
COMMENT ON FUNCTION jaro_winkler_best(
    text[], text[], int, float8, text[], text[], float8[], float8, text)
IS 'positions of the k best matches of each left entry';

CREATE FUNCTION jaro_winkler_best(
    left_ids anyarray, left_texts text[], right_ids anycompatiblearray, right_texts text[],
    k int DEFAULT 1, min_score float8 DEFAULT 0, left_blocks text[] DEFAULT NULL,
    right_blocks text[] DEFAULT NULL, weights float8[] DEFAULT NULL,
    prefix_weight float8 DEFAULT 0.1, variant text DEFAULT 'standard')
RETURNS TABLE (left_id anyelement, right_id anycompatible, score float8, rank int)
AS 'MODULE_PATHNAME', 'pg_kernels_jaro_winkler_best'
LANGUAGE C IMMUTABLE PARALLEL RESTRICTED COST 100000 ROWS 100000 SUPPORT pg_kernels_best_support;
COMMENT ON FUNCTION jaro_winkler_best(
    anyarray, text[], anycompatiblearray, text[], int, float8, text[], text[], float8[], float8, text)
IS 'ids of the k best matches of each left entry';

CREATE FUNCTION jaro_winkler_clusters(
    ids anyarray, texts text[], min_score float8, blocks text[] DEFAULT NULL,
    weights float8[] DEFAULT NULL, prefix_weight float8 DEFAULT 0.1,
    variant text DEFAULT 'standard')
RETURNS TABLE (id anyelement, cluster_id anyelement, cluster_size int)
AS 'MODULE_PATHNAME', 'pg_kernels_jaro_winkler_clusters'
LANGUAGE C IMMUTABLE PARALLEL RESTRICTED COST 100000 ROWS 100000 SUPPORT pg_kernels_clusters_support;
COMMENT ON FUNCTION jaro_winkler_clusters(anyarray, text[], float8, text[], float8[], float8, text)
IS 'groups of entries linked by chains of scores of min_score or more';

-- Duplicates

CREATE FUNCTION dedup(a anyarray)
RETURNS anyarray
AS 'MODULE_PATHNAME', 'pg_kernels_dedup'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION dedup(anyarray)
IS 'replaces repeats by 0, or by NULL if they are not numbers';

CREATE FUNCTION dedup(a anycompatiblearray, fill anycompatible)
RETURNS anycompatiblearray
AS 'MODULE_PATHNAME', 'pg_kernels_dedup'
LANGUAGE C IMMUTABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION dedup(anycompatiblearray, anycompatible)
IS 'replaces repeats by fill';

CREATE FUNCTION dedup_compact(a anyarray)
RETURNS anyarray
AS 'MODULE_PATHNAME', 'pg_kernels_dedup_compact'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION dedup_compact(anyarray)
IS 'drops repeats, and keeps the order';

CREATE FUNCTION dedup_bytes(data bytea, width int DEFAULT 1, compact boolean DEFAULT false)
RETURNS bytea
AS 'MODULE_PATHNAME', 'pg_kernels_dedup_bytes'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION dedup_bytes(bytea, int, boolean)
IS 'zeroes or drops repeats among elements of width bytes';

-- Top k of each group. Scores and objects take up both families of polymorphic types, so each type
-- of group has its own overload.

CREATE FUNCTION group_top_k(
    scores anycompatiblearray, group_ids smallint[], object_ids anyarray, k int,
    groups smallint[] DEFAULT NULL, pad boolean DEFAULT true)
RETURNS TABLE (group_id smallint, rank int, object_id anyelement, score anycompatible)
AS 'MODULE_PATHNAME', 'pg_kernels_group_top_k'
LANGUAGE C IMMUTABLE PARALLEL RESTRICTED COST 100000 ROWS 100000 SUPPORT pg_kernels_group_top_k_support;
COMMENT ON FUNCTION group_top_k(anycompatiblearray, smallint[], anyarray, int, smallint[], boolean)
IS 'the k highest scores of each group';

CREATE FUNCTION group_top_k(
    scores anycompatiblearray, group_ids int[], object_ids anyarray, k int,
    groups int[] DEFAULT NULL, pad boolean DEFAULT true)
RETURNS TABLE (group_id int, rank int, object_id anyelement, score anycompatible)
AS 'MODULE_PATHNAME', 'pg_kernels_group_top_k'
LANGUAGE C IMMUTABLE PARALLEL RESTRICTED COST 100000 ROWS 100000 SUPPORT pg_kernels_group_top_k_support;
COMMENT ON FUNCTION group_top_k(anycompatiblearray, int[], anyarray, int, int[], boolean)
IS 'the k highest scores of each group';

CREATE FUNCTION group_top_k(
    scores anycompatiblearray, group_ids bigint[], object_ids anyarray, k int,
    groups bigint[] DEFAULT NULL, pad boolean DEFAULT true)
RETURNS TABLE (group_id bigint, rank int, object_id anyelement, score anycompatible)
AS 'MODULE_PATHNAME', 'pg_kernels_group_top_k'
LANGUAGE C IMMUTABLE PARALLEL RESTRICTED COST 100000 ROWS 100000 SUPPORT pg_kernels_group_top_k_support;
COMMENT ON FUNCTION group_top_k(anycompatiblearray, bigint[], anyarray, int, bigint[], boolean)
IS 'the k highest scores of each group';

CREATE FUNCTION group_top_k(
    scores anycompatiblearray, group_ids uuid[], object_ids anyarray, k int,
    groups uuid[] DEFAULT NULL, pad boolean DEFAULT true)
RETURNS TABLE (group_id uuid, rank int, object_id anyelement, score anycompatible)
AS 'MODULE_PATHNAME', 'pg_kernels_group_top_k'
LANGUAGE C IMMUTABLE PARALLEL RESTRICTED COST 100000 ROWS 100000 SUPPORT pg_kernels_group_top_k_support;
COMMENT ON FUNCTION group_top_k(anycompatiblearray, uuid[], anyarray, int, uuid[], boolean)
IS 'the k highest scores of each group';

CREATE FUNCTION group_top_k(
    scores anycompatiblearray, group_ids text[], object_ids anyarray, k int,
    groups text[] DEFAULT NULL, pad boolean DEFAULT true)
RETURNS TABLE (group_id text, rank int, object_id anyelement, score anycompatible)
AS 'MODULE_PATHNAME', 'pg_kernels_group_top_k'
LANGUAGE C IMMUTABLE PARALLEL RESTRICTED COST 100000 ROWS 100000 SUPPORT pg_kernels_group_top_k_support;
COMMENT ON FUNCTION group_top_k(anycompatiblearray, text[], anyarray, int, text[], boolean)
IS 'the k highest scores of each group';

CREATE FUNCTION pg_kernels_top_k_add(internal, anyelement, anycompatible, int)
RETURNS internal
AS 'MODULE_PATHNAME', 'pg_kernels_top_k_add'
LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION pg_kernels_top_k_add(internal, anyelement, anycompatible, int)
IS 'transition function of top_k';

CREATE FUNCTION pg_kernels_top_k_combine(internal, internal)
RETURNS internal
AS 'MODULE_PATHNAME', 'pg_kernels_top_k_combine'
LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION pg_kernels_top_k_combine(internal, internal)
IS 'combine function of top_k';

CREATE FUNCTION pg_kernels_top_k_serialize(internal)
RETURNS bytea
AS 'MODULE_PATHNAME', 'pg_kernels_top_k_serialize'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION pg_kernels_top_k_serialize(internal)
IS 'serialization function of top_k';

CREATE FUNCTION pg_kernels_top_k_deserialize(bytea, internal)
RETURNS internal
AS 'MODULE_PATHNAME', 'pg_kernels_top_k_deserialize'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION pg_kernels_top_k_deserialize(bytea, internal)
IS 'deserialization function of top_k';

CREATE FUNCTION pg_kernels_top_k_final(internal, anyelement, anycompatible, int)
RETURNS anyarray
AS 'MODULE_PATHNAME', 'pg_kernels_top_k_final'
LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION pg_kernels_top_k_final(internal, anyelement, anycompatible, int)
IS 'final function of top_k';

CREATE AGGREGATE top_k(value anyelement, score anycompatible, k int) (
    STYPE = internal,
    SSPACE = 512,
    SFUNC = pg_kernels_top_k_add,
    COMBINEFUNC = pg_kernels_top_k_combine,
    SERIALFUNC = pg_kernels_top_k_serialize,
    DESERIALFUNC = pg_kernels_top_k_deserialize,
    FINALFUNC = pg_kernels_top_k_final,
    FINALFUNC_EXTRA,
    PARALLEL = SAFE
);
COMMENT ON AGGREGATE top_k(anyelement, anycompatible, int)
IS 'the values of the k highest scores, best first';

-- The same, smallest first

CREATE FUNCTION group_bottom_k(
    scores anycompatiblearray, group_ids smallint[], object_ids anyarray, k int,
    groups smallint[] DEFAULT NULL, pad boolean DEFAULT true)
RETURNS TABLE (group_id smallint, rank int, object_id anyelement, score anycompatible)
AS 'MODULE_PATHNAME', 'pg_kernels_group_bottom_k'
LANGUAGE C IMMUTABLE PARALLEL RESTRICTED SUPPORT pg_kernels_group_top_k_support;
COMMENT ON FUNCTION group_bottom_k(anycompatiblearray, smallint[], anyarray, int, smallint[], boolean)
IS 'the k lowest scores of each group';

CREATE FUNCTION group_bottom_k(
    scores anycompatiblearray, group_ids int[], object_ids anyarray, k int,
    groups int[] DEFAULT NULL, pad boolean DEFAULT true)
RETURNS TABLE (group_id int, rank int, object_id anyelement, score anycompatible)
AS 'MODULE_PATHNAME', 'pg_kernels_group_bottom_k'
LANGUAGE C IMMUTABLE PARALLEL RESTRICTED SUPPORT pg_kernels_group_top_k_support;
COMMENT ON FUNCTION group_bottom_k(anycompatiblearray, int[], anyarray, int, int[], boolean)
IS 'the k lowest scores of each group';

CREATE FUNCTION group_bottom_k(
    scores anycompatiblearray, group_ids bigint[], object_ids anyarray, k int,
    groups bigint[] DEFAULT NULL, pad boolean DEFAULT true)
RETURNS TABLE (group_id bigint, rank int, object_id anyelement, score anycompatible)
AS 'MODULE_PATHNAME', 'pg_kernels_group_bottom_k'
LANGUAGE C IMMUTABLE PARALLEL RESTRICTED SUPPORT pg_kernels_group_top_k_support;
COMMENT ON FUNCTION group_bottom_k(anycompatiblearray, bigint[], anyarray, int, bigint[], boolean)
IS 'the k lowest scores of each group';

CREATE FUNCTION group_bottom_k(
    scores anycompatiblearray, group_ids uuid[], object_ids anyarray, k int,
    groups uuid[] DEFAULT NULL, pad boolean DEFAULT true)
RETURNS TABLE (group_id uuid, rank int, object_id anyelement, score anycompatible)
AS 'MODULE_PATHNAME', 'pg_kernels_group_bottom_k'
LANGUAGE C IMMUTABLE PARALLEL RESTRICTED SUPPORT pg_kernels_group_top_k_support;
COMMENT ON FUNCTION group_bottom_k(anycompatiblearray, uuid[], anyarray, int, uuid[], boolean)
IS 'the k lowest scores of each group';

CREATE FUNCTION group_bottom_k(
    scores anycompatiblearray, group_ids text[], object_ids anyarray, k int,
    groups text[] DEFAULT NULL, pad boolean DEFAULT true)
RETURNS TABLE (group_id text, rank int, object_id anyelement, score anycompatible)
AS 'MODULE_PATHNAME', 'pg_kernels_group_bottom_k'
LANGUAGE C IMMUTABLE PARALLEL RESTRICTED SUPPORT pg_kernels_group_top_k_support;
COMMENT ON FUNCTION group_bottom_k(anycompatiblearray, text[], anyarray, int, text[], boolean)
IS 'the k lowest scores of each group';

CREATE FUNCTION pg_kernels_bottom_k_add(internal, anyelement, anycompatible, int)
RETURNS internal
AS 'MODULE_PATHNAME', 'pg_kernels_bottom_k_add'
LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION pg_kernels_bottom_k_add(internal, anyelement, anycompatible, int)
IS 'transition function of bottom_k';

-- The state knows its direction, so the other functions are top_k's.
CREATE AGGREGATE bottom_k(value anyelement, score anycompatible, k int) (
    STYPE = internal,
    SSPACE = 512,
    SFUNC = pg_kernels_bottom_k_add,
    COMBINEFUNC = pg_kernels_top_k_combine,
    SERIALFUNC = pg_kernels_top_k_serialize,
    DESERIALFUNC = pg_kernels_top_k_deserialize,
    FINALFUNC = pg_kernels_top_k_final,
    FINALFUNC_EXTRA,
    PARALLEL = SAFE
);
COMMENT ON AGGREGATE bottom_k(anyelement, anycompatible, int)
IS 'the values of the k lowest scores, lowest first';

-- Binomial coefficients

CREATE FUNCTION binom(n bigint, k bigint)
RETURNS numeric
AS 'MODULE_PATHNAME', 'pg_kernels_binom'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 20;
COMMENT ON FUNCTION binom(bigint, bigint)
IS 'the binomial coefficient n choose k, exactly';

CREATE FUNCTION binom_array(n bigint[], k bigint)
RETURNS bigint[]
AS 'MODULE_PATHNAME', 'pg_kernels_binom_array'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION binom_array(bigint[], bigint)
IS 'n choose k for each n';

CREATE FUNCTION binom_array(n bigint[], k bigint[])
RETURNS bigint[]
AS 'MODULE_PATHNAME', 'pg_kernels_binom_arrays'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION binom_array(bigint[], bigint[])
IS 'n choose k for each n and its own k';

-- Status

CREATE FUNCTION pg_kernels_devices()
RETURNS TABLE (device text, name text, memory_bytes bigint, usable boolean, detail text)
AS 'MODULE_PATHNAME', 'pg_kernels_devices'
LANGUAGE C VOLATILE PARALLEL RESTRICTED ROWS 2;
COMMENT ON FUNCTION pg_kernels_devices()
IS 'the CPU and the GPU, and why one is not usable';

CREATE FUNCTION pg_kernels_last_call(
    OUT device text, OUT reason text, OUT kernel_ms float8, OUT total_ms float8)
AS 'MODULE_PATHNAME', 'pg_kernels_last_call'
LANGUAGE C VOLATILE STRICT PARALLEL RESTRICTED;
COMMENT ON FUNCTION pg_kernels_last_call()
IS 'where and how fast the latest array call of this connection ran';

CREATE FUNCTION pg_kernels_activity()
RETURNS TABLE (
    pid int, "function" text, device text, state text, progress float8, started timestamptz)
AS 'MODULE_PATHNAME', 'pg_kernels_activity'
LANGUAGE C VOLATILE PARALLEL RESTRICTED ROWS 10;
COMMENT ON FUNCTION pg_kernels_activity()
IS 'the rows of the view pg_kernels_activity';

CREATE VIEW pg_kernels_activity AS SELECT * FROM pg_kernels_activity();
COMMENT ON VIEW pg_kernels_activity IS 'the calls that the engine is working on';
GRANT SELECT ON pg_kernels_activity TO PUBLIC;

CREATE FUNCTION pg_kernels_resident()
RETURNS TABLE (relation regclass, device text, bytes bigint, hits bigint, last_used timestamptz)
AS 'MODULE_PATHNAME', 'pg_kernels_resident'
LANGUAGE C VOLATILE PARALLEL RESTRICTED ROWS 10;
COMMENT ON FUNCTION pg_kernels_resident()
IS 'the rows of the view pg_kernels_resident';

CREATE VIEW pg_kernels_resident AS SELECT * FROM pg_kernels_resident();
COMMENT ON VIEW pg_kernels_resident IS 'the stored arrays that the engine keeps prepared';
GRANT SELECT ON pg_kernels_resident TO PUBLIC;
