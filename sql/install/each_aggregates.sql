
-- Aggregates that build @X@ sketches from values.

CREATE FUNCTION @X@_build_step(internal, "any") RETURNS internal
    AS 'MODULE_PATHNAME', 'sketch_@X@_build_step' LANGUAGE C IMMUTABLE PARALLEL SAFE
    SUPPORT sketch_build_support;
COMMENT ON FUNCTION @X@_build_step(internal, "any") IS 'aggregate transition function';

CREATE FUNCTION @X@_build_step_sized(internal, "any", integer) RETURNS internal
    AS 'MODULE_PATHNAME', 'sketch_@X@_build_step_sized' LANGUAGE C IMMUTABLE PARALLEL SAFE
    SUPPORT sketch_build_support;
COMMENT ON FUNCTION @X@_build_step_sized(internal, "any", integer)
    IS 'aggregate transition function';

CREATE FUNCTION @X@_build_step_like(internal, "any", @X@) RETURNS internal
    AS 'MODULE_PATHNAME', 'sketch_@X@_build_step_like' LANGUAGE C IMMUTABLE PARALLEL SAFE
    SUPPORT sketch_build_support;
COMMENT ON FUNCTION @X@_build_step_like(internal, "any", @X@) IS 'aggregate transition function';

CREATE FUNCTION @X@_build_deserialize(bytea, internal) RETURNS internal
    AS 'MODULE_PATHNAME', 'sketch_@X@_build_deserialize' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @X@_build_deserialize(bytea, internal) IS 'aggregate deserial function';

CREATE FUNCTION @X@_build_final(internal) RETURNS @X@
    AS 'MODULE_PATHNAME', 'sketch_@X@_build_final' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION @X@_build_final(internal) IS 'aggregate final function';

CREATE AGGREGATE @X@_count(value "any") (
    SFUNC = @X@_build_step, STYPE = internal, SSPACE = 256, FINALFUNC = sketch_build_count,
    COMBINEFUNC = sketch_build_combine, SERIALFUNC = sketch_build_serialize,
    DESERIALFUNC = @X@_build_deserialize, PARALLEL = SAFE);
COMMENT ON AGGREGATE @X@_count(value "any") IS 'the estimated number of distinct values';

CREATE AGGREGATE @X@_count(value "any", size integer) (
    SFUNC = @X@_build_step_sized, STYPE = internal, SSPACE = 256, FINALFUNC = sketch_build_count,
    COMBINEFUNC = sketch_build_combine, SERIALFUNC = sketch_build_serialize,
    DESERIALFUNC = @X@_build_deserialize, PARALLEL = SAFE);
COMMENT ON AGGREGATE @X@_count(value "any", size integer)
    IS 'the estimated number of distinct values, at a size';

CREATE AGGREGATE @X@_agg(value "any") (
    SFUNC = @X@_build_step, STYPE = internal, SSPACE = 256, FINALFUNC = @X@_build_final,
    COMBINEFUNC = sketch_build_combine, SERIALFUNC = sketch_build_serialize,
    DESERIALFUNC = @X@_build_deserialize, PARALLEL = SAFE);
COMMENT ON AGGREGATE @X@_agg(value "any") IS 'a sketch of the values';

CREATE AGGREGATE @X@_agg(value "any", size integer) (
    SFUNC = @X@_build_step_sized, STYPE = internal, SSPACE = 256, FINALFUNC = @X@_build_final,
    COMBINEFUNC = sketch_build_combine, SERIALFUNC = sketch_build_serialize,
    DESERIALFUNC = @X@_build_deserialize, PARALLEL = SAFE);
COMMENT ON AGGREGATE @X@_agg(value "any", size integer) IS 'a sketch of the values, at a size';

CREATE AGGREGATE @X@_agg(value "any", template @X@) (
    SFUNC = @X@_build_step_like, STYPE = internal, SSPACE = 256, FINALFUNC = @X@_build_final,
    COMBINEFUNC = sketch_build_combine, SERIALFUNC = sketch_build_serialize,
    DESERIALFUNC = @X@_build_deserialize, PARALLEL = SAFE);
COMMENT ON AGGREGATE @X@_agg(value "any", template @X@)
    IS 'a sketch of the values, with the size and hashing of the template';

-- Aggregates over sketches. Their state is a sketch, so that Citus can run them on its workers.

CREATE FUNCTION @X@_union_final(@X@) RETURNS @X@
    AS 'MODULE_PATHNAME', 'sketch_@X@_union_final' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION @X@_union_final(@X@) IS 'aggregate final function';

CREATE FUNCTION @X@_count_final(@X@) RETURNS bigint
    AS 'MODULE_PATHNAME', 'sketch_@X@_estimate' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION @X@_count_final(@X@) IS 'aggregate final function';

CREATE FUNCTION @X@_frame_union(internal, @X@) RETURNS internal
    AS 'MODULE_PATHNAME', 'sketch_@X@_frame_union' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION @X@_frame_union(internal, @X@) IS 'moving aggregate transition function';

CREATE FUNCTION @X@_frame_remove(internal, @X@) RETURNS internal
    AS 'MODULE_PATHNAME', 'sketch_frame_remove' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION @X@_frame_remove(internal, @X@) IS 'moving aggregate inverse function';

CREATE FUNCTION @X@_frame_final(internal) RETURNS @X@
    AS 'MODULE_PATHNAME', 'sketch_@X@_frame_final' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION @X@_frame_final(internal) IS 'moving aggregate final function';

CREATE FUNCTION @X@_frame_count(internal) RETURNS bigint
    AS 'MODULE_PATHNAME', 'sketch_@X@_frame_count' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION @X@_frame_count(internal) IS 'moving aggregate final function';

CREATE AGGREGATE @X@_union_agg(@X@) (
    SFUNC = @X@_union, STYPE = @X@, SSPACE = 1024, FINALFUNC = @X@_union_final,
    COMBINEFUNC = @X@_union, PARALLEL = SAFE,
    MSFUNC = @X@_frame_union, MINVFUNC = @X@_frame_remove, MSTYPE = internal,
    MFINALFUNC = @X@_frame_final);
COMMENT ON AGGREGATE @X@_union_agg(@X@) IS 'the values in any of the sketches';

CREATE AGGREGATE @X@_count(@X@) (
    SFUNC = @X@_union, STYPE = @X@, SSPACE = 1024, FINALFUNC = @X@_count_final,
    COMBINEFUNC = @X@_union, PARALLEL = SAFE,
    MSFUNC = @X@_frame_union, MINVFUNC = @X@_frame_remove, MSTYPE = internal,
    MFINALFUNC = @X@_frame_count);
COMMENT ON AGGREGATE @X@_count(@X@) IS 'the estimated number of values in any of the sketches';
