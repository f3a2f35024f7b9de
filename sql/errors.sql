-- Each fault's message and SQLSTATE. 55000 is in status.sql; 53200 needs a configured server,
-- and is in test/engine/.
CREATE PROCEDURE pg_temp.fail(query text) LANGUAGE plpgsql AS $$
DECLARE
    detail text;
    hint text;
BEGIN
    EXECUTE query;
EXCEPTION WHEN OTHERS THEN
    GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT;
    RAISE NOTICE '%', concat_ws(E'\n         ', SQLSTATE || ' ' || SQLERRM,
                                nullif(detail, ''), nullif(hint, ''));
END $$;

-- An option that is NaN, out of range or unknown.
CALL pg_temp.fail($$ SELECT jaro_winkler('a', 'b', 0.3) $$);
CALL pg_temp.fail($$ SELECT jaro_winkler('a', 'b', -0.1) $$);
CALL pg_temp.fail($$ SELECT jaro_winkler('a', 'b', 'NaN') $$);
CALL pg_temp.fail($$ SELECT jaro_winkler('a', 'b', variant => 'classic') $$);
CALL pg_temp.fail($$ SELECT jaro_winkler_matrix('{a}', '{b}', 0.3) $$);
CALL pg_temp.fail($$ SELECT jaro_winkler_matrix('{a}', '{b}', variant => 'classic') $$);
CALL pg_temp.fail($$ SELECT jaro_winkler_join('{a}', '{b}', prefix_weight => 0.3) $$);
CALL pg_temp.fail($$ SELECT jaro_winkler_join('{a}', '{b}', min_score => 1.5) $$);
CALL pg_temp.fail($$ SELECT jaro_winkler_join('{a}', '{b}', min_score => 'NaN') $$);
CALL pg_temp.fail($$ SELECT jaro_winkler_best('{a}', '{b}', prefix_weight => 0.3) $$);
CALL pg_temp.fail($$ SELECT jaro_winkler_best('{a}', '{b}', min_score => -0.5) $$);
CALL pg_temp.fail($$ SELECT jaro_winkler_best('{a}', '{b}', k => 0) $$);
CALL pg_temp.fail($$ SELECT jaro_winkler_clusters(ARRAY[1], '{a}', 2) $$);
CALL pg_temp.fail($$ SELECT jaro_winkler_clusters(ARRAY[1], '{a}', 0.9, prefix_weight => 0.3) $$);
CALL pg_temp.fail($$ SELECT jaro_winkler_join('{a}', '{b}', left_blocks => '{x}') $$);
CALL pg_temp.fail($$ SELECT jaro_winkler_join('{{a,b}}', '{{a,b}}', weights => '{1,0}') $$);
CALL pg_temp.fail($$ SELECT jaro_winkler_join('{{a,b}}', '{{a,b}}', weights => '{1,NaN}') $$);
CALL pg_temp.fail($$ SELECT jaro_winkler_join('{{a,b}}', '{{a,b}}', weights => '{1,NULL}') $$);
CALL pg_temp.fail($$ SELECT jaro_winkler_join('{{a,b}}', '{{a,b}}', weights => '{1e308,1e308}') $$);
CALL pg_temp.fail($$ SELECT dedup_bytes('\x01', 0) $$);
CALL pg_temp.fail($$ SELECT dedup_bytes('\x01', 65537) $$);
CALL pg_temp.fail($$ SELECT dedup_bytes('\x01020304', 3) $$);
CALL pg_temp.fail($$ SELECT group_top_k(ARRAY[1], ARRAY[1], ARRAY[1], -1) $$);
CALL pg_temp.fail($$ SELECT top_k(1, 1, -1) $$);
CALL pg_temp.fail($$ SELECT top_k(i, i, i) FROM generate_series(1, 2) AS i $$);
CALL pg_temp.fail($$ SELECT binom(-1, 0) $$);
CALL pg_temp.fail($$ SELECT binom_array(ARRAY[3, -2], 1) $$);
CALL pg_temp.fail($$ SELECT binom_array(ARRAY[3, -2], ARRAY[1, 1]) $$);

-- A NULL option of a function that is not strict.
CALL pg_temp.fail($$ SELECT jaro_winkler_join('{a}', '{b}', min_score => NULL) $$);
CALL pg_temp.fail($$ SELECT jaro_winkler_join('{a}', '{b}', prefix_weight => NULL) $$);
CALL pg_temp.fail($$ SELECT jaro_winkler_best('{a}', '{b}', variant => NULL) $$);
CALL pg_temp.fail($$ SELECT jaro_winkler_best('{a}', '{b}', k => NULL) $$);
CALL pg_temp.fail($$ SELECT jaro_winkler_clusters(ARRAY[1], '{a}', NULL) $$);
CALL pg_temp.fail($$ SELECT group_top_k(ARRAY[1], ARRAY[1], ARRAY[1], NULL) $$);
CALL pg_temp.fail($$ SELECT group_top_k(ARRAY[1], ARRAY[1], ARRAY[1], 1, pad => NULL) $$);
CALL pg_temp.fail($$ SELECT top_k(1, 1, NULL) $$);

-- Parallel arrays that differ in length.
CALL pg_temp.fail($$ SELECT jaro_winkler_join(ARRAY[1, 2], '{a}', ARRAY[1], '{b}') $$);
CALL pg_temp.fail($$ SELECT jaro_winkler_best(ARRAY[1], '{a}', ARRAY[1], '{b,c,d}') $$);
CALL pg_temp.fail($$ SELECT jaro_winkler_join('{a}', '{b}', 0.9, '{x}', '{x,y}') $$);
CALL pg_temp.fail($$ SELECT jaro_winkler_join('{{a,b}}', '{{a,b,c}}') $$);
CALL pg_temp.fail($$ SELECT jaro_winkler_join('{{a,b}}', '{{a,b}}', weights => '{1,2,3}') $$);
CALL pg_temp.fail($$ SELECT jaro_winkler_clusters(ARRAY[1, 2], '{a}', 0.9) $$);
CALL pg_temp.fail($$ SELECT jaro_winkler_clusters(ARRAY[1], '{a}', 0.9, '{x,y}') $$);
CALL pg_temp.fail($$ SELECT group_top_k(ARRAY[1, 2], ARRAY[1], ARRAY[1, 2], 1) $$);
CALL pg_temp.fail($$ SELECT group_top_k(ARRAY[1, 2], ARRAY[1, 2], ARRAY[1, 2, 3], 1) $$);
CALL pg_temp.fail($$ SELECT binom_array(ARRAY[4, 5], ARRAY[1]) $$);

-- The wrong number of dimensions.
CALL pg_temp.fail($$ SELECT jaro_winkler_matrix('{{a},{b}}', '{c}') $$);
CALL pg_temp.fail($$ SELECT jaro_winkler_join('{{{a}}}', '{{{a}}}') $$);
CALL pg_temp.fail($$ SELECT jaro_winkler_join('{{a,b}}', '{a,b}') $$);
CALL pg_temp.fail($$ SELECT jaro_winkler_best(ARRAY[[1], [2]], '{a,b}', ARRAY[1], '{c}') $$);
CALL pg_temp.fail($$ SELECT group_top_k(ARRAY[[1, 2]], ARRAY[1, 2], ARRAY[1, 2], 1) $$);

-- A result that overflows its type. Of several, the first is named.
CALL pg_temp.fail($$ SELECT binom_array(ARRAY[40, 68, 69], 33) $$);
CALL pg_temp.fail($$ SELECT binom_array('[0:1]={4,67}'::bigint[], ARRAY[2, 33]) $$);
CALL pg_temp.fail($$ SELECT binom(1000000000000, 500000000000) $$);

-- Past a limit.
\set long 'repeat(''a'', 65536)'
CALL pg_temp.fail(format($$ SELECT jaro_winkler(%s, 'a') $$, :'long'));
CALL pg_temp.fail(format($$ SELECT jaro_winkler_matrix('{a}', ARRAY[%s]) $$, :'long'));
CALL pg_temp.fail(format($$ SELECT jaro_winkler_join(ARRAY[%s], '{a}') $$, :'long'));
CALL pg_temp.fail(format($$ SELECT jaro_winkler_best('{a}', ARRAY[%s]) $$, :'long'));
CALL pg_temp.fail(format($$ SELECT jaro_winkler_clusters(ARRAY[1], ARRAY[%s], 0.9) $$, :'long'));
CALL pg_temp.fail($$ SELECT jaro_winkler_matrix(a, a) FROM array_fill('a'::text, '{11586}') AS a $$);
CALL pg_temp.fail($$ SELECT dedup(array_fill('a'::text, '{2000}'), repeat('b', 1000000)) $$);

-- A type with no equality, or no ordering.
CALL pg_temp.fail($$ SELECT dedup(ARRAY['{}'::json]) $$);
CALL pg_temp.fail($$ SELECT dedup_compact(ARRAY[point(0, 0)]) $$);
CALL pg_temp.fail($$ SELECT group_top_k(ARRAY[point(0, 0)], ARRAY[1], ARRAY[1], 1) $$);
CALL pg_temp.fail($$ SELECT top_k(1, point(0, 0), 1) $$);
CALL pg_temp.fail($$ SELECT top_k('{}'::json, 1, 1) $$);
