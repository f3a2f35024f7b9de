CREATE TEMP VIEW members AS
SELECT classid, objid
FROM pg_depend JOIN pg_extension AS extension ON extension.oid = refobjid
WHERE extname = 'pg_kernels' AND deptype = 'e';

SELECT extversion, extrelocatable FROM pg_extension WHERE extname = 'pg_kernels';

-- The interface, without the functions that only PostgreSQL calls.
\pset format unaligned
\pset tuples_only on
SELECT format(E'%s(%s)\n    %s\n    %s, parallel %s%s', proname, arguments, pg_get_function_result(oid),
              CASE provolatile WHEN 'i' THEN 'immutable' WHEN 's' THEN 'stable' ELSE 'volatile' END,
              CASE proparallel WHEN 's' THEN 'safe' WHEN 'r' THEN 'restricted' ELSE 'unsafe' END,
              CASE WHEN proisstrict THEN ', strict' END)
FROM members JOIN pg_proc ON oid = objid AND classid = 'pg_proc'::regclass,
     pg_get_function_arguments(oid) AS arguments
WHERE 'internal'::regtype <> ALL (proargtypes::oid[])
ORDER BY proname, arguments COLLATE "C";
SELECT string_agg(attname || ' ' || format_type(atttypid, NULL), ', ' ORDER BY attnum)
FROM pg_attribute WHERE attrelid = 'pg_kernels_activity'::regclass;
\pset format aligned
\pset tuples_only off

-- Every object has a comment; a view's row and array types come with it.
SELECT pg_describe_object(classid, objid, 0) AS without_comment
FROM members
WHERE classid <> 'pg_type'::regclass AND obj_description(objid, classid::regclass::name) IS NULL;

-- It can move to a schema that is not on the search path.
BEGIN;
CREATE SCHEMA "Else where";
ALTER EXTENSION pg_kernels SET SCHEMA "Else where";
SET LOCAL search_path = '';
SELECT "Else where".jaro_winkler('elm', 'elk'), "Else where".jaro_winkler(ARRAY['a'], ARRAY['a']),
       "Else where".jaro_winkler_similarity('elm', 'elk'), "Else where".jaro_similarity('a', 'a');
SELECT "Else where".jaro_winkler_join('{a}', '{a}'), "Else where".jaro_winkler_best('{a}', '{a}'),
       "Else where".jaro_winkler_clusters(ARRAY[7], '{a}', 1);
SELECT "Else where".dedup(ARRAY[1, 1]), "Else where".dedup_compact(ARRAY[1, 1]),
       "Else where".dedup_bytes('\x0101');
SELECT * FROM "Else where".group_top_k(ARRAY[1, 2], ARRAY[1, 1], ARRAY[8, 9], 1);
SELECT "Else where".top_k(1, 1, 1), "Else where".binom(20, 2), "Else where".binom_array(ARRAY[20], 2);
SELECT device IN ('cpu', 'gpu') AS known FROM "Else where".pg_kernels_last_call();
SELECT count(*) > 0 AS listed FROM "Else where".pg_kernels_devices();
SELECT count(*) FROM "Else where".pg_kernels_activity WHERE pid = pg_backend_pid();
ROLLBACK;
