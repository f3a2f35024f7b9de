CREATE TABLE trees (id int, name text);
INSERT INTO trees VALUES (1, 'cedar'), (2, 'cedars'), (3, 'ceder'), (4, 'red alder'), (5, NULL);
CREATE INDEX by_characters ON trees USING fuzzy (name);
CREATE INDEX by_trigrams ON trees USING fuzzy (name fuzzy_trigram_ops);
INSERT INTO trees VALUES (6, 'Alder, red');
SET enable_seqscan = off;

EXPLAIN (COSTS OFF) SELECT id FROM trees ORDER BY name <~> 'cedar' LIMIT 3;
SELECT id FROM trees ORDER BY name <~> 'cedar' LIMIT 3;

SET enable_indexscan = off;
EXPLAIN (COSTS OFF) SELECT id FROM trees WHERE trigram_similarity(name, 'red alder') = 1;
SELECT id FROM trees WHERE trigram_similarity(name, 'red alder') = 1;

DELETE FROM trees WHERE id = 2;
SELECT id FROM trees WHERE edit_distance(name, 'cedar') <= 1;
SELECT fuzzy_index_check('by_characters'), * FROM fuzzy_index_stats('by_characters');
SELECT opcname, amvalidate(opclass.oid)
FROM pg_opclass AS opclass JOIN pg_am AS am ON am.oid = opcmethod
WHERE amname = 'fuzzy' ORDER BY opcname;
DROP TABLE trees;
