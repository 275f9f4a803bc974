
-- What only theta has.

CREATE FUNCTION theta_intersection(theta, theta) RETURNS theta
    AS 'MODULE_PATHNAME', 'sketch_theta_intersection' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 20;
COMMENT ON FUNCTION theta_intersection(theta, theta) IS 'the values in both sketches';

CREATE OPERATOR & (LEFTARG = theta, RIGHTARG = theta, FUNCTION = theta_intersection,
    COMMUTATOR = &);
COMMENT ON OPERATOR & (theta, theta) IS 'intersection';

CREATE FUNCTION theta_difference(theta, theta) RETURNS theta
    AS 'MODULE_PATHNAME', 'sketch_theta_difference' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 20;
COMMENT ON FUNCTION theta_difference(theta, theta)
    IS 'the values in the first sketch and not in the second';

CREATE OPERATOR - (LEFTARG = theta, RIGHTARG = theta, FUNCTION = theta_difference);
COMMENT ON OPERATOR - (theta, theta) IS 'difference';

CREATE FUNCTION theta_jaccard(a theta, b theta) RETURNS float8
    AS 'MODULE_PATHNAME', 'sketch_theta_jaccard' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 20;
COMMENT ON FUNCTION theta_jaccard(a theta, b theta)
    IS 'the size of the intersection over that of the union';

CREATE FUNCTION theta_containment(a theta, b theta) RETURNS float8
    AS 'MODULE_PATHNAME', 'sketch_theta_containment' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 20;
COMMENT ON FUNCTION theta_containment(a theta, b theta) IS 'the share of a that is in b';

CREATE FUNCTION theta_intersection_step(theta, theta) RETURNS theta
    AS 'MODULE_PATHNAME', 'sketch_theta_intersection_step' LANGUAGE C IMMUTABLE PARALLEL SAFE
    COST 20;
COMMENT ON FUNCTION theta_intersection_step(theta, theta) IS 'aggregate transition function';

-- Strict, because a NULL state has seen no row, whereas a NULL row is the empty set.
CREATE FUNCTION theta_intersection_combine(theta, theta) RETURNS theta
    AS 'MODULE_PATHNAME', 'sketch_theta_intersection_step' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE
    COST 20;
COMMENT ON FUNCTION theta_intersection_combine(theta, theta) IS 'aggregate combine function';

CREATE FUNCTION theta_intersection_final(theta) RETURNS theta
    AS 'MODULE_PATHNAME', 'sketch_theta_intersection_final' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION theta_intersection_final(theta) IS 'aggregate final function';

CREATE FUNCTION theta_frame_intersection(internal, theta) RETURNS internal
    AS 'MODULE_PATHNAME', 'sketch_theta_frame_intersection' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION theta_frame_intersection(internal, theta)
    IS 'moving aggregate transition function';

CREATE AGGREGATE theta_intersection_agg(theta) (
    SFUNC = theta_intersection_step, STYPE = theta, SSPACE = 1024, FINALFUNC = theta_intersection_final,
    COMBINEFUNC = theta_intersection_combine, PARALLEL = SAFE,
    MSFUNC = theta_frame_intersection, MINVFUNC = theta_frame_remove, MSTYPE = internal,
    MFINALFUNC = theta_frame_final);
COMMENT ON AGGREGATE theta_intersection_agg(theta) IS 'the values in every sketch';

-- What only hll has.

CREATE AGGREGATE approx_count_distinct(value "any") (
    SFUNC = hll_build_step, STYPE = internal, SSPACE = 256, FINALFUNC = sketch_build_count,
    COMBINEFUNC = sketch_build_combine, SERIALFUNC = sketch_build_serialize,
    DESERIALFUNC = hll_build_deserialize, PARALLEL = SAFE);
COMMENT ON AGGREGATE approx_count_distinct(value "any")
    IS 'hll_count, under the name that other databases use';
