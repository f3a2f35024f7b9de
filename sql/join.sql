\pset null NULL
CREATE TABLE trees (id, name, tag) AS
VALUES (1, 'cedar', 0), (2, 'cedars', 0), (3, 'ceder', 0), (4, 'alder', 1), (5, 'oak', 1), (6, NULL, 0);
CREATE TABLE wanted (id, name) AS VALUES (1, 'cedar'), (2, 'oaks'), (3, 'yew'), (4, NULL);
ANALYZE trees, wanted;

-- The connection's first use of the library.
EXPLAIN (COSTS OFF)
SELECT * FROM wanted AS w JOIN trees AS t ON jaro_winkler(w.name, t.name) >= 0.9 AND w.id <> t.id;

SELECT w.id, t.id FROM wanted AS w LEFT JOIN trees AS t ON jaro_winkler(w.name, t.name) >= 0.9
ORDER BY 1, 2;

SELECT id FROM wanted AS w
WHERE NOT EXISTS (SELECT FROM trees AS t WHERE jaro_winkler(w.name, t.name) >= 0.9) ORDER BY 1;

PREPARE best AS
SELECT w.id, m.id AS tree FROM wanted AS w, LATERAL (
    SELECT id FROM trees AS t WHERE w.name IS NOT NULL AND w.id <> t.id
    ORDER BY jaro_similarity(w.name, t.name) DESC NULLS LAST, id LIMIT 1) AS m
ORDER BY 1;
EXPLAIN (COSTS OFF) EXECUTE best;
EXECUTE best;

DROP TABLE trees, wanted;
