-- What pg_kernels does, on made-up data. Run by scripts/demo.
\set ON_ERROR_STOP on
\set QUIET on
\pset pager off
\pset footer off
\set last_call 'SELECT device, round(kernel_ms::numeric, 1) AS kernel_ms, round(total_ms::numeric, 1) AS total_ms, reason FROM pg_kernels_last_call();'

\echo Making the data...
DO $$ BEGIN PERFORM setseed(0.5); END $$;

CREATE FUNCTION pg_temp.one_of(words text) RETURNS text LANGUAGE sql AS $$
    SELECT choices[1 + floor(random() * cardinality(choices))::int]
    FROM string_to_array(words, ' ') AS choices
$$;

CREATE FUNCTION pg_temp.given_name() RETURNS text LANGUAGE sql RETURN pg_temp.one_of(
    'Alice Amir Anna Ben Carlos Chloe Daniel Diana Elena Emma Farid Felix Grace Hannah Henry Ingrid '
    'Isaac James Julia Karen Kenji Laura Leo Maria Martin Nadia Noah Olivia Omar Paul Priya Rosa '
    'Samuel Sofia Thomas Ursula Victor Wendy Yusuf Zoe');

CREATE FUNCTION pg_temp.surname() RETURNS text LANGUAGE sql RETURN
    pg_temp.one_of('Ash Black Brad Brook Cald Craw Dun Fair Gold Green Hart Hazel King Lang Lock '
                   'Mar Mill North Oak Pem Rad Red Shel Stan Thorn Wake West Whit Win Wood') ||
    pg_temp.one_of('berg bridge brook by croft field ford ham ley man more ridge ton well worth');

CREATE FUNCTION pg_temp.as_entered(value text) RETURNS text LANGUAGE sql RETURN CASE
    WHEN random() < 0.08 THEN NULL
    WHEN random() < 0.2 THEN overlay(value PLACING '' FROM 1 + floor(random() * length(value))::int FOR 1)
    WHEN random() < 0.2 THEN upper(value)
    ELSE value END;

-- People who were entered up to four times, with slips and blanks.
CREATE TYPE description AS (given_name text, surname text, born text, street text, postcode text);
CREATE TABLE customers AS
WITH persons AS MATERIALIZED (
    SELECT true_person, 1 + floor(4 * random() ^ 2)::int AS entries,
           pg_temp.given_name(), pg_temp.surname(), date '1940-01-01' + floor(random() * 25000)::int AS born,
           concat_ws(' ', ceil(random() * 200), pg_temp.surname(), pg_temp.one_of('Road Lane Street')) AS street,
           10000 + floor(random() * 3000) AS postcode
    FROM generate_series(1, 10000) AS true_person)
SELECT row_number() OVER (ORDER BY entry, true_person) AS id, true_person,
       pg_temp.as_entered(given_name) AS given_name, pg_temp.as_entered(surname) AS surname,
       pg_temp.as_entered(born::text) AS born, pg_temp.as_entered(street) AS street,
       pg_temp.as_entered(postcode::text) AS postcode
FROM persons, generate_series(1, entries) AS entry;

CREATE TABLE crm AS
SELECT id, concat_ws(' ', pg_temp.given_name(), pg_temp.given_name(), pg_temp.surname()) AS name
FROM generate_series(1, 100000) AS id;

-- The same people under other ids, each with one letter left out.
CREATE TABLE billing AS
SELECT id + 500000 AS id, overlay(name PLACING '' FROM 2 + floor(random() * 12)::int FOR 1) AS name
FROM crm ORDER BY random();
ANALYZE crm, billing;

CREATE TABLE frames (pixels int[]);
ALTER TABLE frames ALTER pixels SET STORAGE EXTERNAL;
INSERT INTO frames
SELECT array_agg(1 + floor(random() * 300000)::int)
FROM (SELECT generate_series(1, 3840 * 2160)) AS pixel;

CREATE TABLE ratings (scores real[], shops int[], products int[]);
ALTER TABLE ratings ALTER scores SET STORAGE EXTERNAL, ALTER shops SET STORAGE EXTERNAL,
                    ALTER products SET STORAGE EXTERNAL;
INSERT INTO ratings
SELECT array_agg(random()::real), array_agg(1 + floor(random() * 1000)::int), array_agg(product)
FROM (SELECT generate_series(1, 5000000) AS product) AS products;

\echo
SELECT device, name, pg_size_pretty(memory_bytes) AS memory, usable, detail
FROM pg_kernels_devices();

\echo '== 1. Entities: which rows of a dirty table are the same person?'
\timing on
\set ECHO queries
CREATE TABLE people AS
SELECT *, entity_id(id, ROW(given_name, surname, born, street, postcode)) OVER () AS person FROM customers;
\set ECHO none
\timing off
\echo 'It was not shown who is who. Pairs of rows, beside the truth:'
SELECT *, round(2.0 * in_both / (true_pairs + found), 3) AS f1 FROM (SELECT
    (SELECT count(*) FROM people) AS rows,
    (SELECT count(*) FROM people AS a JOIN people AS b USING (true_person) WHERE a.id < b.id) AS true_pairs,
    (SELECT count(*) FROM people AS a JOIN people AS b USING (person) WHERE a.id < b.id) AS found,
    (SELECT count(*) FROM people AS a JOIN people AS b USING (true_person, person) WHERE a.id < b.id) AS in_both
) AS counts;

\echo 'Why one pair matched, in bits of evidence. From a sum of 0 up, it is a match.'
CREATE VIEW described AS
SELECT id, person, ROW(given_name, surname, born, street, postcode)::description AS fields FROM people;
CREATE TABLE models AS SELECT learn_linkage(fields) AS model FROM described;
SELECT field, to_jsonb(a) ->> field AS one_row, to_jsonb(b) ->> field AS the_other, weight
FROM (SELECT a.fields, b.fields FROM described AS a JOIN described AS b USING (person)
      WHERE lower((a.fields).surname) <> lower((b.fields).surname) AND (a.fields).postcode <> (b.fields).postcode
      ORDER BY a.id, b.id LIMIT 1) AS pair (a, b),
     models, explain_match(a, b, model);

\echo '== 2. A fuzzy join: the best match of each of 100,000 names among 100,000 others'
\set match 'SELECT c.id, c.name AS crm, m.* FROM crm AS c CROSS JOIN LATERAL (\n    SELECT b.name AS billing, jaro_winkler(c.name, b.name) AS score FROM billing AS b\n    WHERE jaro_winkler(c.name, b.name) >= 0.9 ORDER BY score DESC LIMIT 1) AS m'
\timing on
\set ECHO queries
CREATE TABLE matches AS
:match;
\set ECHO none
\timing off
SELECT crm, billing, score, (SELECT count(*) FROM matches) AS matches_in_all
FROM matches WHERE id <= 3 ORDER BY id;
:last_call
EXPLAIN (COSTS OFF) :match;

\echo 'The same for just 100 of those names: with the Fuzzy Join, and then in PostgreSQL''s own plan'
\timing on
SELECT count(*) AS with_fuzzy_join FROM (:match WHERE c.id <= 100) AS matches;
\timing off
SET pg_kernels.enable_join = off;
\timing on
SELECT count(*) AS by_nested_loop FROM (:match WHERE c.id <= 100) AS matches;
\timing off
RESET pg_kernels.enable_join;

\echo
\echo '== 3. A look-up with an index: who is this, roughly?'
\set look_up 'SELECT name FROM crm ORDER BY name <~> ''Olivea Grace Hartfeild'' LIMIT 3'
\timing on
\set ECHO queries
CREATE INDEX ON crm USING fuzzy (name);
:look_up;
\set ECHO none
\timing off
EXPLAIN (COSTS OFF) :look_up;

\echo '== 4. Duplicates: the distinct colours of a 3840 x 2160 frame'
\timing on
\set ECHO queries
SELECT cardinality(pixels) AS pixels, cardinality(dedup_compact(pixels)) AS colours FROM frames;
\set ECHO none
\timing off
:last_call

\echo '== 5. Top k: the 10 best of 5,000,000 products in each of 1,000 shops'
\timing on
\set ECHO queries
SELECT best.* FROM ratings, group_top_k(scores, shops, products, 10) AS best LIMIT 3;
\set ECHO none
\timing off
:last_call

\echo '== 6. Binomial coefficients: a million at once, and a big one exactly'
CREATE TABLE urns (sizes bigint[]);
ALTER TABLE urns ALTER sizes SET STORAGE EXTERNAL;
INSERT INTO urns SELECT array_agg(n) FROM generate_series(1, 1000000) AS n;
\timing on
\set ECHO queries
SELECT (binom_array(sizes, 3))[999999:] AS last_two, binom(200, 100) FROM urns;
\set ECHO none
\timing off
:last_call

-- For whoever stays at the prompt.
\pset footer on
\set ON_ERROR_STOP off
\set QUIET off
