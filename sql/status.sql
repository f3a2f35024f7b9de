-- The same output with a GPU and without.
SELECT device, usable, name <> '' AS named FROM pg_kernels_devices() WHERE device = 'cpu';
SELECT count(*) AS unexplained FROM pg_kernels_devices() WHERE NOT usable AND coalesce(detail, '') = '';
SELECT EXISTS (SELECT FROM pg_kernels_devices() WHERE device = 'gpu' AND usable) AS has_gpu \gset

SET pg_kernels.device = cpu;
SELECT dedup(ARRAY[1, 1]);
SELECT device, reason <> '' AS explained, kernel_ms BETWEEN 0 AND total_ms AS timed
FROM pg_kernels_last_call();

-- Forced onto the GPU, even a tiny call runs there, or fails with 55000.
SET pg_kernels.device = gpu;
CREATE FUNCTION pg_temp.outcome(query text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE query;
    RETURN (pg_kernels_last_call()).device;
EXCEPTION WHEN OTHERS THEN
    RETURN SQLSTATE;
END $$;
SELECT call, pg_temp.outcome('SELECT ' || call) = CASE WHEN :'has_gpu' THEN 'gpu' ELSE '55000' END AS forced
FROM unnest(ARRAY[$$jaro_winkler_matrix('{a}', '{b}')$$,
                  $$jaro_winkler_join('{a}', '{b}')$$,
                  $$jaro_winkler_best('{a}', '{b}')$$,
                  $$jaro_winkler_clusters(ARRAY[1, 2], '{a,b}', 0.9)$$,
                  $$dedup(ARRAY[1, 1])$$,
                  $$dedup_compact(ARRAY['a', 'a'])$$,
                  $$dedup_bytes('aa')$$,
                  $$group_top_k(ARRAY[1], ARRAY[1], ARRAY[1], 1)$$,
                  $$binom_array(ARRAY[4], 2)$$]) AS call;

-- Scalars and the aggregate run in place all the same.
SELECT jaro_winkler('oak', 'oak'), binom(4, 2), top_k(1, 1, 1);

-- A connection chooses its device, but not the limits.
\set VERBOSITY sqlstate
SET pg_kernels.device = tpu;
SET pg_kernels.max_threads = 1;
SET pg_kernels.max_memory = '1GB';
SET pg_kernels.max_gpu_memory = '1GB';

SELECT * FROM pg_kernels_activity WHERE pid = pg_backend_pid();

-- A stored array is resident from its second use on, unless the session says otherwise.
RESET pg_kernels.device;
CREATE TEMP TABLE stored AS SELECT array_agg(n) AS numbers FROM generate_series(1, 9000) AS n;
SELECT k, best.* FROM stored, generate_series(1, 3) AS k,
     group_top_k(numbers, numbers, numbers, 1, ARRAY[k]) AS best;
SET pg_kernels.keep_resident = off;
SELECT best.* FROM stored, group_top_k(numbers, numbers, numbers, 1, ARRAY[4]) AS best;
SELECT relation, device, bytes > 72000 AS has_values, hits, last_used <= clock_timestamp() AS past
FROM pg_kernels_resident WHERE relation = 'stored'::regclass;
