\echo Use "CREATE EXTENSION sketch" to load this file. \quit

-- Support functions that are the same for both types. They take `internal`, so SQL cannot call them.

CREATE FUNCTION sketch_build_support(internal) RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION sketch_build_support(internal) IS 'planner support for aggregates over values';

CREATE FUNCTION sketch_build_combine(internal, internal) RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION sketch_build_combine(internal, internal) IS 'aggregate combine function';

CREATE FUNCTION sketch_build_serialize(internal) RETURNS bytea
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION sketch_build_serialize(internal) IS 'aggregate serial function';

CREATE FUNCTION sketch_build_count(internal) RETURNS bigint
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION sketch_build_count(internal) IS 'aggregate final function';
