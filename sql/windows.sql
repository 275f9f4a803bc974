-- Window frames.
SELECT array_agg(#s) AS in_every_one_of_three
FROM (SELECT theta_intersection_agg(CASE WHEN i <> 8 THEN theta_of(i, i + 1, i + 2, i + 3) END)
             OVER (ORDER BY i ROWS 2 PRECEDING) s FROM generate_series(1, 12) i) frames;

-- A frame too large to queue is recomputed. Each row here is 1.6 MB, and not in TOAST.
SELECT array_agg(n) = array_fill(max(n), ARRAY[4]) AND max(n) = (SELECT theta_count(i, 450000) FROM generate_series(1, 450001) i) AS right
FROM (SELECT theta_count(s) OVER (ORDER BY i ROWS BETWEEN CURRENT ROW AND 49 FOLLOWING) n
      FROM (SELECT theta_agg(v, 450000) s FROM generate_series(1, 450001) v) big, generate_series(1, 55) i LIMIT 4) frames;

\set script sql/each/windows.sql
\set ECHO none
\i sql/each/run.sql
