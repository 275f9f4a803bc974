-- Runs :script once for each type. In it, :agg stands for theta_agg or hll_agg, and so on;
-- :small, :medium and :large are sizes below and above the default. Only the first run is echoed.
\set T theta
\set small 100
\set medium 1000
\set large 20000
\i sql/each/names.sql
\set ECHO all
\i :script
\set ECHO none
\echo '-- The same for hll.'
\set T hll
\set small 6
\set medium 10
\set large 15
\i sql/each/names.sql
\i :script
\set ECHO all
