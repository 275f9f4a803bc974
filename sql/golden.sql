-- Stored sketches freeze the hash of every kind of value: a line of this file's output may be added,
-- but never changed. test/servers/test_format.py derives the same hashes from docs/format.md.
\set ECHO none
\pset format unaligned
CREATE FUNCTION golden(value text) RETURNS theta LANGUAGE plpgsql AS $$
DECLARE
    sketch theta;
BEGIN
    EXECUTE format('SELECT theta_of(%s)', value) INTO sketch;
    RETURN sketch;
END $$;
SELECT value, golden(value) FROM unnest(ARRAY[
    $$-2$$, $$-12345.678$$, $$1e30$$, $$'NaN'::numeric$$, $$'-Infinity'::numeric$$, $$1.5::float8$$, $$'NaN'::float8$$,
    $$''$$, $$'héllo'$$, $$repeat('long', 100)$$, $$'\x00ff'::bytea$$, $$'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid$$,
    $$true$$, $$date '2027-01-02'$$, $$time '01:02:03'$$, $$timetz '01:02:03+04'$$, $$timestamp '2027-01-02 03:04'$$,
    $$timestamptz '2027-01-02 03:04Z'$$, $$interval '1 mon -1 hour'$$, $$inet '10.0.0.1/8'$$, $$inet '::1'$$,
    $$macaddr '08:00:2b:01:02:03'$$, $$macaddr8 '08:00:2b:01:02:03:04:05'$$, $$B'101'$$, $$1.5::money$$,
    $$jsonb '{"a": [1, "b", null], "c": true}'$$, $$tsvector 'a:1A,2 b'$$, $$tsquery '!a & b <2> c'$$, $$7::oid$$,
    $$tid '(1,2)'$$, $$xid8 '7'$$, $$pg_lsn '1/2'$$, $$ARRAY[1, NULL]$$, $$(1, 'a', NULL::date)$$,
    $$int4range(1, NULL)$$, $$'empty'::int4range$$, $$int4multirange(int4range(1, 2))$$]) value;

-- Another type's hash is its own, but the fingerprint of its name is ours to pin.
SELECT (sketch_info(theta_of('a'::citext))).value_kind;
