\set ECHO none
\i sql/every_path.psql
\set ECHO all
\pset null NULL

SELECT kind, a, b, scores.*
FROM (VALUES ('equal',                 'oak',          'oak'),
             ('both empty',            '',             ''),
             ('left empty',            '',             'oak'),
             ('right empty',           'oak',          ''),
             ('window below zero',     'Q',            'Q'),
             ('window below zero',     'Q',            'R'),
             ('case matters',          'OAK',          'oak'),
             ('shorter than a prefix', 'elm',          'elk'),
             ('prefix capped at four', 'warehouse 12', 'warehouse 13'),
             ('jaro of 7/10',          'cargo',        'carpet')) AS cases(kind, a, b),
     pg_temp.every_path(a, b) AS scores;

-- The variants differ below a jaro of 0.7, and when an odd number of characters is out of order.
SELECT a, b, variant, scores.*
FROM (VALUES ('TRACE', 'TROUBLE'), ('stream', 'trseam')) AS cases(a, b),
     unnest(ARRAY['standard', 'textbook']) AS variant,
     pg_temp.every_path(a, b, variant => variant) AS scores
ORDER BY a COLLATE "C", variant;

-- The ends of prefix_weight's range.
SELECT weight, scores.*
FROM unnest(ARRAY[0, 0.25]) AS weight, pg_temp.every_path('abcdx', 'abcdy', weight) AS scores;

-- DuckDB's names.
SELECT jaro_winkler_similarity('elm', 'elk'), jaro_similarity('elm', 'elk');

-- Lengths on either side of every word size.
SELECT differences.*
FROM (SELECT array_agg(substr(repeat(md5('a') || md5('b'), 5), shift, word + excess)) AS texts
      FROM unnest(ARRAY[8, 16, 32, 64, 128, 256]) AS word,
           generate_series(-1, 1) AS excess, generate_series(1, 2) AS shift) AS sample,
     pg_temp.differences(texts);

-- A matrix counts from 1, has NULL cells for a NULL element, and may be empty.
SELECT jaro_winkler_matrix('[5:7]={elm,NULL,oak}', '[-1:0]={elk,oak}');
SELECT jaro_winkler(ARRAY['elm', 'oak'], ARRAY['oak']) AS overloaded;
SELECT jaro_winkler_matrix('{}', '{oak}') AS no_rows, jaro_winkler_matrix('{oak}', '{}') AS no_columns;

-- Both are strict.
SELECT jaro_winkler(NULL, 'oak') AS a, jaro_winkler('oak', 'oak', NULL) AS prefix_weight,
       jaro_winkler_matrix(NULL, '{oak}') AS matrix;
