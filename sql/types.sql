-- Input, output, casts, typmods and comparison.
SELECT 'e100'::theta;
SELECT '\xe1zz'::theta;
SELECT '\xe10'::theta;
SELECT ''::hll;
SELECT '\x'::hll;
SELECT hll_of(1)::bytea::theta;
SELECT set_byte(hll_of(1)::bytea, 0, x'd2'::integer)::hll;
SELECT '\x118b7f'::hll;
SELECT ('\xe1' || decode(repeat('00', 34000000), 'hex'))::theta;

\set script sql/each/types.sql
\set ECHO none
\i sql/each/run.sql
