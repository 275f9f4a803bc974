-- The aggregates, in every kind of plan.
SELECT approx_count_distinct(user_id) = hll_count(user_id) AS same, theta_count(page) AS pages FROM events;

-- Exact up to the limit, and close at every count after it.
SELECT theta_count(i), hll_count(i) FILTER (WHERE i <= 512) FROM generate_series(1, 10000) i;
SELECT bool_and(abs(t - i) <= 0.04 * i) AS theta, bool_and(abs(h - i) <= 4 * 0.0085 * i) AS hll
FROM (SELECT i, theta_count(i) OVER w t, hll_count(i) OVER w h FROM generate_series(1, 20000) i
      WINDOW w AS (ORDER BY i)) running;

\set script sql/each/aggregates.sql
\set ECHO none
\i sql/each/run.sql
