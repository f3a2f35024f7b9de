\pset null NULL

SELECT n, k, binom(n, k), binom_array(ARRAY[n], k) AS one_k, binom_array(ARRAY[n], ARRAY[k]) AS many_k
FROM (VALUES (20, 2), (0, 0), (5, 5), (5, 6), (5, -1),
             (55, 26),                  -- doubles get this wrong, though it is below 2^53
             (66, 33),
             (9223372036854775807, 1),
             (9223372036854775807, 9223372036854775806)) AS cases(n, k);

-- These fit, though a running product would overflow.
SELECT binom_array(ARRAY[64,67], 29);

-- This one does not, and would wrap to a positive number.
SELECT binom(68, 33);
\set VERBOSITY sqlstate
SELECT binom_array(ARRAY[68], 33);

-- The result has the shape of n.
SELECT binom_array('[0:1][2:3]={{4,5},{NULL,6}}'::bigint[], 2);
SELECT binom_array(ARRAY[4,NULL,6], ARRAY[NULL,2,3]), binom_array('{}'::bigint[], 2) AS empty;
SELECT binom(NULL, 1), binom_array(ARRAY[4], NULL::bigint);
