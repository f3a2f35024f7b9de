\pset null NULL

SELECT * FROM group_top_k(ARRAY[0.9,0.85,0.8,0.77,0.98,0.8,0.86,0.7,0.44], ARRAY[1,1,1,1,2,2,3,3,3],
                          ARRAY[1,4,5,2,3,7,6,9,8], 2, ARRAY[1,4,2,3]);

-- Ties go by position and never add rows.
SELECT * FROM group_top_k(ARRAY[5,9,5,5], ARRAY[1,1,1,1], ARRAY[1,2,3,4], 2);

-- NaN is the greatest, whatever its sign, and -0 ties with 0.
SELECT * FROM group_top_k('{1.5,NaN,Infinity,-4}'::float8[], ARRAY[1,1,1,1], ARRAY[1,2,3,4], 2);
SELECT * FROM group_top_k('{1.5,NaN,Infinity,-4}'::real[], ARRAY[1,1,1,1], ARRAY[1,2,3,4], 2);
SELECT * FROM group_top_k('{1.5,NaN,Infinity,-4}'::numeric[], ARRAY[1,1,1,1], ARRAY[1,2,3,4], 2);
SELECT * FROM group_top_k(ARRAY['-0', 0, -'NaN'::float8, 'NaN'], ARRAY[1,1,1,1], ARRAY[1,2,3,4], 4);

-- By default every group comes, in order of first appearance, even one with only NULL scores.
SELECT * FROM group_top_k(ARRAY[1,NULL,2,3,4], ARRAY['z','n','a',NULL,'z'], ARRAY['v','w','x','y',NULL], 2);
SELECT * FROM group_top_k(ARRAY[1,NULL,2,3,4], ARRAY['z','n','a',NULL,'z'], ARRAY['v','w','x','y',NULL], 2,
                          pad => false);

-- Wanted groups may repeat or be NULL, and are padded even when there is no data.
SELECT * FROM group_top_k(ARRAY[7,8], ARRAY[1,NULL], ARRAY[1,2], 1, ARRAY[1,NULL,1]);
SELECT * FROM group_top_k(NULL::real[], NULL::bigint[], NULL::text[], 2, ARRAY[6]::bigint[]);
SELECT count(*) FROM group_top_k(NULL::real[], NULL::int[], NULL::text[], 2);
SELECT count(*) FROM group_top_k(ARRAY[7], ARRAY[1], ARRAY[1], 0);

-- Padding must pass a domain's checks.
CREATE DOMAIN pg_temp.object_key AS int CHECK (VALUE > 0);
\set VERBOSITY sqlstate
SELECT * FROM group_top_k(ARRAY[7], ARRAY[1], '{3}'::pg_temp.object_key[], 2);
SELECT * FROM group_top_k(ARRAY[7], ARRAY[1], '{3}'::pg_temp.object_key[], 2, pad => false);

-- The aggregate skips NULL scores and breaks ties by the smaller value, a NULL value last.
SELECT shop, top_k(product, score, 3)
FROM (VALUES (1, 'd', 5), (1, 'c', 9), (1, 'b', 5), (1, 'a', 5), (1, 'e', NULL),
             (2, NULL, 1), (2, 'f', 1),
             (3, 'g', NULL)) AS ratings(shop, product, score)
GROUP BY shop ORDER BY shop;
SELECT top_k(position, score, 2)
FROM unnest('{1.5,NaN,Infinity,-4}'::float8[]) WITH ORDINALITY AS u(score, position);
SELECT top_k(i, i, 0) AS none, top_k(i, i, 2) FILTER (WHERE false) AS no_rows
FROM generate_series(1, 3) AS i;
SELECT i, top_k(i, i % 3, 2) OVER (ORDER BY i) AS so_far FROM generate_series(1, 5) AS i;
