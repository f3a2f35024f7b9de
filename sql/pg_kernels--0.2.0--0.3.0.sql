\echo Use "ALTER EXTENSION pg_kernels UPDATE" to load this file. \quit

-- A fresh install runs 0.1.0's script, and then each update in turn.
