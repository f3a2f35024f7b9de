\pset null NULL

SELECT dedup(ARRAY[1,6,2,2,1,1,2,5,1]);
SELECT dedup('{a,f,b,b,a,a,b,e,a}'::text[], '0');
SELECT dedup('{{1,2},{1,3},{1,2}}'::int2[]);
SELECT dedup_compact('{7,NULL,0,7,NULL,0}'::int[]);
SELECT dedup_bytes('\x010203010204010203', 3);
SELECT dedup_bytes('\x010203010204010203', 3, compact => true), dedup_bytes('\x0102010302');

-- Zero is 0 for numbers and NULL for the rest; a repeated NULL is a repeat like any other.
SELECT dedup('{1.5,1.5}'::numeric[]) AS numbers, dedup('{a,a}'::text[]) AS texts,
       dedup('{t,t}'::bool[]) AS booleans, dedup('{NULL,NULL}'::int[]) AS nulls;

-- A fill may be NULL, or of a wider type; the array may not.
SELECT dedup(ARRAY[4,4], NULL) AS null_fill, dedup(ARRAY[4,4], 0.5) AS wider,
       dedup(NULL::int[], 1) AS null_array;

-- Equality is that of DISTINCT, and the first of equal values survives as it was.
SELECT dedup_compact(ARRAY['NaN', 2.5, -'NaN'::float8]) AS float8,
       dedup_compact(ARRAY['NaN', 2.5, -'NaN'::real]) AS real;
SELECT dedup_compact('{-0,4,0}'::float8[]) AS float8, dedup_compact('{0,4,-0}'::real[]) AS real;
SELECT dedup_compact('{1.0,1.00,1}'::numeric[]);

-- No value is reserved to mark an empty slot.
SELECT dedup_compact(a || a) FROM (VALUES ('{0,-1,-32768,32767}'::int2[])) AS v(a);
SELECT dedup_compact(a || a) FROM (VALUES ('{0,-1,-2147483648,2147483647}'::int4[])) AS v(a);
SELECT dedup_compact(a || a)
FROM (VALUES ('{0,-1,-9223372036854775808,9223372036854775807}'::int8[])) AS v(a);
SELECT width, dedup_bytes(a || a, width, true) = a AS each_once
FROM unnest(ARRAY[1, 2, 3, 4, 8, 16]) AS width,
     decode(repeat('00', width) || repeat('ff', width), 'hex') AS a;

-- Lower bounds.
SELECT dedup('[-2:1]={8,6,8,5}'::int[]), dedup_compact('[-2:1]={8,6,8,5}'::int[]);
SELECT dedup('[0:1][3:4]={{1,2},{1,2}}'::int[]);

-- The elements of a larger array are the slices of its first dimension.
SELECT dedup_compact('{{{1},{2}},{{2},{1}},{{1},{2}}}'::int[]);
SELECT dedup('{{a,NULL},{NULL,a},{a,NULL}}'::text[], '-');
SELECT dedup_compact('{{ab,c},{a,bc}}'::text[]);

-- Elements that are arrays themselves, through a domain.
CREATE DOMAIN pg_temp.route AS int[];
SELECT dedup('{"{1,2}","{1}","{1,2}"}'::pg_temp.route[]);

SELECT dedup('{}'::int[]), dedup_compact('{}'::text[]), dedup_bytes('', 4);

-- A domain has its base type's zero, which must pass its checks.
CREATE DOMAIN pg_temp.digit AS int CHECK (VALUE BETWEEN 0 AND 9);
CREATE DOMAIN pg_temp.positive AS int CHECK (VALUE > 0);
CREATE DOMAIN pg_temp.label AS text NOT NULL;
\set VERBOSITY sqlstate
SELECT dedup('{3,3}'::pg_temp.digit[]), dedup('{3,3}'::pg_temp.positive[], 1::pg_temp.positive);
SELECT dedup('{3,3}'::pg_temp.positive[]);
SELECT dedup('{a,a}'::pg_temp.label[]);
SELECT dedup_compact('{3,3}'::pg_temp.positive[]);
