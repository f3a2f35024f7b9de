-- For scripts/check-packages: each kind of job gives the right answer from the installation
-- under :root, at a size that goes to the engine.
SET check_packages.root = :'root';

CREATE FUNCTION pg_temp.children(pid text) RETURNS SETOF text LANGUAGE sql AS $$
    SELECT string_to_table(trim(pg_read_file(format('/proc/%s/task/%1$s/children', pid), 0, 4096,
                                             /* missing_ok */ true)), ' ')
$$;

DO $$
DECLARE
    numbers int[] := ARRAY(SELECT generate_series(1, 1000000));
    texts text[] := ARRAY(SELECT md5(n::text) FROM generate_series(1, 2000) AS n);
    root text := current_setting('check_packages.root');
    engine text;
BEGIN
    ASSERT (SELECT count(*) FROM jaro_winkler_best(texts, texts, min_score => 0.9)
            WHERE left_id = right_id AND score = 1) = 2000, 'jaro_winkler_best';
    ASSERT (SELECT count(DISTINCT person) FROM (
                SELECT entity_id(n, ROW(texts[1 + n / 2], texts[1001 + n / 2])) OVER () AS person
                FROM generate_series(0, 1999) AS n) AS people) = 1000, 'entity_id';
    ASSERT dedup_compact(numbers || numbers) = numbers, 'dedup_compact';
    ASSERT ARRAY(SELECT object_id FROM group_top_k(numbers, array_fill(1, '{1000000}'), numbers, 2)
                 ORDER BY rank) = '{1000000,999999}', 'group_top_k';
    ASSERT binom_array(numbers::bigint[], 2)
           = ARRAY(SELECT n::bigint * (n - 1) / 2 FROM unnest(numbers) AS n), 'binom_array';

    -- Without an engine the backend gives the same answers, so look for the process.
    SELECT pid INTO STRICT engine
    FROM pg_temp.children(split_part(pg_read_file('postmaster.pid'), E'\n', 1)) AS worker,
         pg_temp.children(worker) AS pid;
    ASSERT strpos(pg_read_file(format('/proc/%s/maps', engine)), root) > 0, 'the engine''s file';
    ASSERT strpos(pg_read_file('/proc/self/maps'), 'memfd:pg_kernels') > 0, 'calls reached it';
END
$$;
