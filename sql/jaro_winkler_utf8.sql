\set ECHO none
\i sql/every_path.psql
\set ECHO all

-- Characters are compared, not bytes: those of two, three and four bytes share leading ones.
SELECT scores.*
FROM (VALUES ('Köln', 'Koln'), ('Рим', 'Баку'), ('𠮷田', '𠮟田')) AS cases(a, b),
     pg_temp.every_path(a, b) AS scores;

SELECT * FROM pg_temp.every_path(repeat('é', 600), repeat('é', 599) || 'e');

-- The limit on length counts characters too.
SELECT * FROM pg_temp.every_path(repeat('田', 65535), repeat('田', 65535));

-- More than 256 distinct symbols in one call, and in one text.
SELECT differences.*
FROM (SELECT array_agg(substr(symbols, start, length)) AS texts
      FROM (SELECT string_agg(chr(19968 + i), '') AS symbols FROM generate_series(0, 999) AS i) AS s,
           unnest(ARRAY[1, 3, 257, 513]) AS start, unnest(ARRAY[7, 60, 200, 300]) AS length) AS sample,
     pg_temp.differences(texts);

SELECT dedup_compact(ARRAY['Köln', 'Koln', 'Köln', '𠮷', '𠮟', '𠮷']) = '{Köln,Koln,𠮷,𠮟}' AS by_bytes;
