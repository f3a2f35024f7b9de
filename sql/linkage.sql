\pset null NULL

CREATE TEMP TABLE crm (id int, name text);
CREATE TEMP TABLE billing (id text, name text);
INSERT INTO crm VALUES (10, 'plant'), (20, 'garden'), (30, NULL), (40, 'quartz');
INSERT INTO billing VALUES ('b1', 'plank'), ('b2', 'gale'), ('b3', 'plant'), ('b4', NULL), ('b5', 'plans');

-- From tables to ids; equal scores rank by right position.
SELECT m.*
FROM (SELECT array_agg(id) AS ids, array_agg(name) AS names FROM crm)     AS l,
     (SELECT array_agg(id) AS ids, array_agg(name) AS names FROM billing) AS r,
     jaro_winkler_best(l.ids, l.names, r.ids, r.names, k => 3, min_score => 0.9) AS m
ORDER BY left_id, rank;

SELECT m.*
FROM (SELECT array_agg(id) AS ids, array_agg(name) AS names FROM crm)     AS l,
     (SELECT array_agg(id) AS ids, array_agg(name) AS names FROM billing) AS r,
     jaro_winkler_join(l.ids, l.names, r.ids, r.names) AS m
ORDER BY left_id, right_id;

-- A score equal to the cut-off is kept.
SELECT a, b, cut,
       (SELECT count(*) FROM jaro_winkler_join(ARRAY[a], ARRAY[b], cut)) AS "join",
       (SELECT count(*) FROM jaro_winkler_best(ARRAY[a], ARRAY[b], 1, cut)) AS best,
       (SELECT max(cluster_size) FROM jaro_winkler_clusters(ARRAY[1, 2], ARRAY[a, b], cut)) AS cluster
FROM (VALUES ('plant', 'plank', 0.92), ('plant', 'plank', 0.9200000001),
             ('garden', 'gale', 0.8), ('garden', 'gale', 0.8000000001)) AS cases(a, b, cut);

-- Unequal texts can score 1 too, and then the first wins.
SELECT * FROM jaro_winkler_best('{abcdx}', '{abcdy,abcdx}', prefix_weight => 0.25);
SELECT * FROM jaro_winkler_join('{abcdx}', '{abcdy,abcdx}', 1, prefix_weight => 0.25) ORDER BY 2;

-- With no cut-off even a score of 0 is a match, but a NULL is not. Positions count from 1.
SELECT * FROM jaro_winkler_best('[0:1]={NULL,oak}', '[7:9]={NULL,elm,oak}', k => 5) ORDER BY rank;

-- A NULL side is empty, whatever else is given for it.
SELECT (SELECT count(*) FROM jaro_winkler_join(NULL::text[], '{oak}', 0)) AS "join",
       (SELECT count(*) FROM jaro_winkler_best('{oak}', NULL::text[])) AS best,
       (SELECT count(*) FROM jaro_winkler_best(NULL::int[], NULL, ARRAY[1], '{oak}')) AS ids,
       (SELECT count(*) FROM jaro_winkler_join(NULL::text[], '{{ann,lee}}', 0, NULL, '{x}', '{1,2}')) AS blocked,
       (SELECT count(*) FROM jaro_winkler_clusters(NULL::int[], NULL, 0.9)) AS clusters;

-- Only equal, non-NULL block keys meet.
SELECT * FROM jaro_winkler_join('{oak,oak,oak}', '{oak,oak,oak,oak}',
                                left_blocks => '{n,s,NULL}', right_blocks => '{s,NULL,w,s}')
ORDER BY 1, 2;

-- Records: a weighted mean, in which a NULL field scores 0 even against itself.
SELECT * FROM jaro_winkler_join('{{ann,oak}}', '{{ann,elm},{bob,oak},{ann,oak}}', 0, weights => '{3,1}')
ORDER BY 2;
SELECT * FROM jaro_winkler_best('{{ann,NULL}}', '{{ann,NULL}}');
SELECT (SELECT count(*) FROM jaro_winkler_join('{{ann,NULL}}', '{{ann,NULL}}', 0.9)) AS "join",
       (SELECT count(*) FROM jaro_winkler_best('{{ann,NULL}}', '{{ann,NULL}}', 1, 0.9)) AS best;
SELECT * FROM jaro_winkler_clusters(ARRAY[1, 2], '{{ann,NULL},{ann,NULL}}', 0.9) ORDER BY id;

-- Clusters chain: the last text joins the first two, which do not match each other.
SELECT jaro_winkler('plant', 'blank') < 0.85 AS apart;
SELECT * FROM jaro_winkler_clusters(ARRAY[9, 8, 7, 6, 5, 4], '{plant,blank,NULL,NULL,oak,plank}', 0.85)
ORDER BY id DESC;
SELECT * FROM jaro_winkler_clusters(ARRAY['a', 'b', 'c', 'd', 'e'], '{oak,oak,oak,oak,oak}', 0.9,
                                    blocks => '{n,s,n,NULL,NULL}')
ORDER BY id;
