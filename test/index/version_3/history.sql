-- What happened to the table whose indexes are in this folder. They hold a built segment with
-- cleared rows, a merged one, retired pages and a pending list; NULLs, characters of one to four
-- bytes, texts for several numbers of slices, one that spans pages, and one that is too long.
CREATE FUNCTION text_of(n int) RETURNS text IMMUTABLE LANGUAGE sql AS $$
    SELECT CASE WHEN n % 100 = 0 THEN NULL
                WHEN n = 1 THEN repeat('x', 65536)
                WHEN n = 2 THEN repeat('longer than a page ', 500)
                WHEN n < 9 THEN left(repeat(md5(n::text) || ' ' || md5((-n)::text), 9), n * n * 4)
                ELSE translate(left(md5((n % 450)::text), n % 450 % 9), '0123', ' é語😀') END
$$;
CREATE TABLE t (id int, s text,
                tenant int GENERATED ALWAYS AS (nullif(id % 4, 0)) STORED)
    WITH (autovacuum_enabled = off);
INSERT INTO t SELECT n, text_of(n) FROM generate_series(1, 600) AS n;
CREATE INDEX characters ON t USING fuzzy (tenant, s);
CREATE INDEX trigrams ON t USING fuzzy (tenant, s fuzzy_trigram_ops);
INSERT INTO t SELECT n, text_of(n) FROM generate_series(601, 640) AS n;
DELETE FROM t WHERE id BETWEEN 20 AND 29;
VACUUM (INDEX_CLEANUP ON) t;
INSERT INTO t SELECT n, text_of(n) FROM generate_series(691, 700) AS n;
