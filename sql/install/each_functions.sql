
-- Making and changing @X@ sketches.

CREATE FUNCTION @X@_empty() RETURNS @X@
    AS 'MODULE_PATHNAME', 'sketch_@X@_empty' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @X@_empty() IS 'the empty set, with no size yet';

CREATE FUNCTION @X@_empty(size integer) RETURNS @X@
    AS 'MODULE_PATHNAME', 'sketch_@X@_empty' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION @X@_empty(size integer) IS 'the empty set, with a size';

CREATE FUNCTION @X@_empty(size integer, format text, seed bigint DEFAULT NULL) RETURNS @X@
    AS 'MODULE_PATHNAME', 'sketch_@X@_empty_foreign' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION @X@_empty(size integer, format text, seed bigint)
    IS 'the empty set, hashing as another system does';

CREATE FUNCTION @X@_of(VARIADIC "any") RETURNS @X@
    AS 'MODULE_PATHNAME', 'sketch_@X@_of' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION @X@_of(VARIADIC "any") IS 'a sketch of the given values';

CREATE FUNCTION @X@_add(@X@, VARIADIC "any") RETURNS @X@
    AS 'MODULE_PATHNAME', 'sketch_@X@_add' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 20;
COMMENT ON FUNCTION @X@_add(@X@, VARIADIC "any") IS 'the sketch with the given values added';

CREATE FUNCTION @X@_resize(@X@, size integer) RETURNS @X@
    AS 'MODULE_PATHNAME', 'sketch_@X@_resize' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 20;
COMMENT ON FUNCTION @X@_resize(@X@, size integer) IS 'the sketch at a smaller size';

CREATE FUNCTION @X@_union(@X@, @X@) RETURNS @X@
    AS 'MODULE_PATHNAME', 'sketch_@X@_union' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 20;
COMMENT ON FUNCTION @X@_union(@X@, @X@) IS 'the values in either sketch';

CREATE OPERATOR | (LEFTARG = @X@, RIGHTARG = @X@, FUNCTION = @X@_union,
    COMMUTATOR = |);
COMMENT ON OPERATOR | (@X@, @X@) IS 'union';

CREATE FUNCTION @X@_import(data bytea, format text, seed bigint DEFAULT NULL) RETURNS @X@
    AS 'MODULE_PATHNAME', 'sketch_@X@_import' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 20;
COMMENT ON FUNCTION @X@_import(data bytea, format text, seed bigint)
    IS 'a sketch from the bytes of another system';

CREATE FUNCTION @X@_export(@X@) RETURNS bytea
    AS 'MODULE_PATHNAME', 'sketch_@X@_export' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 20;
COMMENT ON FUNCTION @X@_export(@X@) IS 'the bytes of the system that the sketch hashes for';

-- Reading them.

CREATE FUNCTION @X@_estimate(@X@) RETURNS bigint
    AS 'MODULE_PATHNAME', 'sketch_@X@_estimate' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 20;
COMMENT ON FUNCTION @X@_estimate(@X@) IS 'the estimated number of distinct values';

CREATE OPERATOR # (RIGHTARG = @X@, FUNCTION = @X@_estimate);
COMMENT ON OPERATOR # (NONE, @X@) IS 'estimate';

CREATE FUNCTION @X@_bounds(
    @X@, confidence float8 DEFAULT 0.95, OUT lower bigint, OUT estimate bigint, OUT upper bigint)
    AS 'MODULE_PATHNAME', 'sketch_@X@_bounds' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 20;
COMMENT ON FUNCTION @X@_bounds(@X@, confidence float8) IS 'the estimate with its confidence bounds';

CREATE FUNCTION sketch_info(
    @X@, OUT estimate bigint, OUT lower bigint, OUT upper bigint, OUT exact boolean,
    OUT size integer, OUT encoding text, OUT value_kind text, OUT hashing text, OUT bytes integer)
    AS 'MODULE_PATHNAME', 'sketch_@X@_info' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 20;
COMMENT ON FUNCTION sketch_info(@X@) IS 'a description of the sketch';
