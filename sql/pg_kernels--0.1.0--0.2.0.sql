\echo Use "ALTER EXTENSION pg_kernels UPDATE" to load this file. \quit

-- Smallest first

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

-- The costs of small calls. Higher ones set off JIT for a few thousand of them.

ALTER FUNCTION jaro_winkler_matrix(text[], text[], float8, text) COST 300;
ALTER FUNCTION jaro_winkler(text[], text[], float8, text) COST 300;
ALTER FUNCTION dedup(anyarray) COST 100;
ALTER FUNCTION dedup(anycompatiblearray, anycompatible) COST 100;
ALTER FUNCTION dedup_compact(anyarray) COST 100;
ALTER FUNCTION dedup_bytes(bytea, int, boolean) COST 100;
ALTER FUNCTION binom_array(bigint[], bigint) COST 100;
ALTER FUNCTION binom_array(bigint[], bigint[]) COST 100;

-- Joins in plain SQL

CREATE FUNCTION pg_kernels_score_support(internal)
RETURNS internal
AS 'MODULE_PATHNAME', 'pg_kernels_score_support'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION pg_kernels_score_support(internal)
IS 'loads the library in time to plan a connection''s first statement as a Fuzzy Join';

ALTER FUNCTION jaro_winkler(text, text, float8, text) SUPPORT pg_kernels_score_support;
ALTER FUNCTION jaro_winkler_similarity(text, text) SUPPORT pg_kernels_score_support;
ALTER FUNCTION jaro_similarity(text, text) SUPPORT pg_kernels_score_support;

-- More measures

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

CREATE FUNCTION jaro_winkler_distance(a text, b text)
RETURNS float8
AS 'MODULE_PATHNAME', 'pg_kernels_jaro_winkler_distance'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 10 SUPPORT pg_kernels_score_support;
COMMENT ON FUNCTION jaro_winkler_distance(text, text)
IS '1 - jaro_winkler';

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

CREATE OPERATOR <%> (LEFTARG = text, RIGHTARG = text, FUNCTION = trigram_distance, COMMUTATOR = <%>);
COMMENT ON OPERATOR <%> (text, text) IS '1 - trigram_similarity';

-- Clusters from any pairs

CREATE FUNCTION connected_component(a anyelement, b anyelement)
RETURNS anyelement
AS 'MODULE_PATHNAME', 'pg_kernels_connected_component'
LANGUAGE C WINDOW IMMUTABLE PARALLEL SAFE COST 10;
COMMENT ON FUNCTION connected_component(anyelement, anyelement)
IS 'the least id that the partition''s edges connect to this one';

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

-- Resident arrays

CREATE FUNCTION pg_kernels_resident()
RETURNS TABLE (relation regclass, device text, bytes bigint, hits bigint, last_used timestamptz)
AS 'MODULE_PATHNAME', 'pg_kernels_resident'
LANGUAGE C VOLATILE PARALLEL RESTRICTED ROWS 10;
COMMENT ON FUNCTION pg_kernels_resident()
IS 'the rows of the view pg_kernels_resident';

CREATE VIEW pg_kernels_resident AS SELECT * FROM pg_kernels_resident();
COMMENT ON VIEW pg_kernels_resident IS 'the stored arrays that the engine keeps prepared';
GRANT SELECT ON pg_kernels_resident TO PUBLIC;
