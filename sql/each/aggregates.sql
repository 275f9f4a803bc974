-- NULL is not a value, and seeing nothing gives 0 or the empty sketch.
SELECT :count(v), :agg(v) = :empty() AS blank, :agg(v, :small) = :empty() AS sized_blank
FROM (VALUES (NULL::integer), (NULL)) nulls (v);
SELECT :count(1), :agg(1) = :empty() AS blank, :count(:of(1)), :union_agg(:of(1)) = :empty() AS blank WHERE false;
SELECT :count(s), #:union_agg(s) AS merged FROM (VALUES (NULL), (:of(1, 2, 3, 4, 5)), (NULL)) v (s);

-- One set, one sketch.
SELECT :agg(i ORDER BY i) = :agg(i ORDER BY i DESC) AS any_order, :agg(DISTINCT i / 2) = :agg(i / 2) AS repeats,
       :agg(i) FILTER (WHERE i < 60000) | :agg(i) FILTER (WHERE i > 40000) = :agg(i) AS parts,
       #:agg(i) = :count(i) AND :count(:of(i)) = :count(i) AND :union_agg(:of(i)) = :agg(i) AS every_form,
       abs(:count(i) - 100000) < 4000 AS near
FROM generate_series(1, 100000) i;

-- Sizes and templates.
SELECT (sketch_info(:agg(i, :small))).size, :count(i, :small) = #:agg(i, :small) AS counts_alike,
       :agg(i, :empty(:small)) = :agg(i, :small) AS like_empty,
       :agg(i, :resize(:of('other'), :small)) = :agg(i, :small) AS template_adds_nothing,
       :agg(i, :empty()) = :agg(i) AND :agg(i, NULL:: :T) = :agg(i) AS default_size
FROM generate_series(1, 5000) i;
SELECT error_of(format('SELECT %s(i, %s) FROM generate_series(1, 2) i', :'agg', size))
FROM unnest(ARRAY['NULL::integer', '-1', '4194305', '16 + i', 'nullif(16, 14 + i)', :'empty' || '(16 + i)']) size;
SELECT array_agg(size ORDER BY size) AS by_group
FROM (SELECT (sketch_info(:agg(i, 16 + i % 2))).size FROM generate_series(1, 9) i GROUP BY i % 2) groups;

-- Grouping sets, and aggregates that share a state.
SELECT count(*), bool_and(n = #s AND s = (SELECT :agg(user_id) FROM events e
       WHERE (e.day = g.day OR no_day = 1) AND (e.page IS NOT DISTINCT FROM g.page OR no_page = 1))) AS all_right
FROM (SELECT day, page, grouping(day) no_day, grouping(page) no_page, :agg(user_id) s, :count(user_id) n
      FROM events GROUP BY CUBE (day, page)) g;

-- Every plan gives the same bytes. Only one worker can get the row of day 12.
CREATE TABLE daily AS SELECT day, page, :agg(user_id) s FROM events GROUP BY day, page, user_id % 4 / 3;
ANALYZE daily;
ALTER TABLE daily SET (parallel_workers = 2);
SELECT format($$SELECT day, %1$s_agg(user_id), %1$s_count(page, 16) FROM events GROUP BY day$$, :'T') AS by_day,
       format($$SELECT page, %1$s_agg(user_id) FROM events GROUP BY page$$, :'T') AS by_page,
       format($$SELECT page, %1$s_union_agg(s), %1$s_count(s) FROM daily GROUP BY page$$, :'T') AS merged \gset
SET sketch.enable_scan = off;
CREATE TABLE plain AS SELECT query, digest_of(query) digest FROM unnest(ARRAY[:'by_day', :'by_page', :'merged']) query;
SET enable_partitionwise_aggregate = on;
SELECT plan_of(query) ~ 'Append.*Aggregate' AS partitionwise, digest_of(query) = digest AS same FROM plain;
SELECT prefer_parallel();
SET enable_sort = off;
SET enable_partitionwise_aggregate = off;
SELECT plan_of(query) ~ 'Gather.*Partial' AS parallel, digest_of(query) = digest AS same FROM plain;
SET sketch.enable_scan = on;
SELECT plan_of(query) ~ 'SketchScan' AS fused, digest_of(query) = digest AS same FROM plain;
SET enable_partitionwise_aggregate = on;
SELECT digest_of(query) = digest AS same FROM plain;
SELECT error_of(format('SELECT %s(user_id, 16 + day / 9) FROM events', :'agg')) AS varies_between_partitions;
RESET ALL;

-- A stored template, and an upsert whose batch is empty.
SELECT :agg(i, s) = :agg(i) AS stored_template FROM daily, generate_series(1, 50) i WHERE page = 'page 1';
CREATE TABLE kept (day integer PRIMARY KEY, s :T);
INSERT INTO kept SELECT 1, :agg(user_id, :large) FROM events;
INSERT INTO kept SELECT 1, :agg(user_id) FILTER (WHERE day > 99) FROM events
ON CONFLICT (day) DO UPDATE SET s = kept.s | excluded.s;
SELECT s = (SELECT :agg(user_id, :large) FROM events) AS unchanged FROM kept;

-- Adding a value that changes nothing writes nothing to TOAST.
SELECT format('SELECT max(chunk_id) FROM %s', reltoastrelid::regclass) AS last_toast FROM pg_class WHERE relname = 'kept' \gset
SELECT digest_of(:'last_toast') AS before \gset
UPDATE kept SET s = :add(s, 7, 14, 21, NULL);
SELECT digest_of(:'last_toast') = :'before' AS untouched;
DROP TABLE daily, plain, kept;
