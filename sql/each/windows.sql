CREATE TABLE days AS
SELECT day, day / 3 AS week, nullif((SELECT :agg(i, CASE day WHEN 20 THEN :small ELSE :large END)
       FROM generate_series(day * 300, day * 300 + day % 7 * day * 40) i WHERE day % 9 > 0), :empty()) AS s
FROM generate_series(1, 70) day;

-- Each frame gives what the plain aggregate gives for its rows.
SELECT frame, digest_of(format('SELECT day, %1$s_union_agg(s) %3$s OVER w, %1$s_count(s) %3$s OVER w FROM days WINDOW w AS (%2$s)', :'T', frame, filter))
     = digest_of(format('SELECT day, u, n FROM (SELECT day, array_agg(day) %3$s OVER (%2$s) AS members FROM days) f,
            LATERAL (SELECT %1$s_union_agg(s) u, %1$s_count(s) n FROM days WHERE day = ANY (members)) plain', :'T', frame, filter)) AS same
FROM (VALUES ('ORDER BY day ROWS 29 PRECEDING', ''),
             ('ORDER BY day ROWS 1 PRECEDING', ''),
             ('ORDER BY day', ''),
             ('ORDER BY day RANGE BETWEEN 6 PRECEDING AND 2 FOLLOWING', 'FILTER (WHERE day % 4 > 0)'),
             ('ORDER BY week GROUPS 2 PRECEDING', ''),
             ('ORDER BY day ROWS BETWEEN 5 FOLLOWING AND UNBOUNDED FOLLOWING', ''),
             ('PARTITION BY day % 2 ORDER BY day ROWS 3 PRECEDING EXCLUDE CURRENT ROW', '')) v (frame, filter);

-- The aggregates over values work in windows too.
SELECT array_agg(n) AS sliding, array_agg(#s) AS running
FROM (SELECT :count(i / 2) OVER (ORDER BY i ROWS 2 PRECEDING) n, :agg(i / 2) OVER (ORDER BY i) s
      FROM generate_series(1, 6) i) frames;
DROP TABLE days;
