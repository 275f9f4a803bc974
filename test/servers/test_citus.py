"""What docs/scale-out.md says of Citus, with a coordinator and two workers on loopback."""

from common import EVENTS, DatabaseTest, bytes_sent

SETTINGS = ["citus.shard_count=4", "citus.local_hostname='127.0.0.1'"]

ON_WORKERS = [
    "SELECT X_union_agg(X_), X_count(X_) FROM rollup",
    "SELECT day, X_count(X_) FROM rollup GROUP BY day ORDER BY day",
    "SELECT theta_intersection_agg(theta_) FROM rollup",
    "SELECT X_count(X_of(user_id)) FROM events",
    "SELECT X_agg(user_id) FROM events",
    "SELECT X_count(user_id), approx_count_distinct(user_id::text) FROM events",
    "SELECT day, X_agg((user_id, region)) FILTER (WHERE region = 1) FROM events GROUP BY day ORDER BY day",
    "SELECT X_agg(user_id), X_count(user_id) FROM events WHERE user_id < 0",
    "SELECT X_union_agg(X_add(X_empty(16), user_id)) FROM events",
]
AS_WRITTEN = [
    "SELECT tenant, X_agg(user_id), X_count(user_id, 16) FROM events GROUP BY tenant ORDER BY tenant",
    "SELECT X_agg(user_id) FROM events WHERE tenant = 3",
]
PARTIAL_ON_WORKERS = r"worker_\w*partial_agg"
GATHERING = "SELECT theta_agg(user_id, 10000) FROM events"

TABLES = f"""CREATE TABLE events AS SELECT user_id % 11 + region AS tenant, * FROM ({EVENTS}) e;
    CREATE TABLE rollup AS
        SELECT tenant, day, theta_agg(user_id) theta_, hll_agg(user_id) hll_ FROM events GROUP BY 1, 2"""


class Citus(DatabaseTest):
    def start_cluster(self, libraries):
        """Returns the coordinator, a connection to it, and the workers. `self.sql` gets the same tables."""
        self.need_extension("citus")
        settings = [*SETTINGS, f"shared_preload_libraries='{libraries}'"]
        (server, coordinator), *workers = (self.start_on_loopback(*settings) for _ in range(3))
        coordinator(f"CREATE EXTENSION citus; SELECT citus_set_coordinator_host('127.0.0.1', {server.port})")
        for worker, sql in workers:
            sql("CREATE EXTENSION citus")
            coordinator(f"SELECT citus_add_node('127.0.0.1', {worker.port})")
        coordinator(f"""CREATE EXTENSION sketch; {TABLES};
            SELECT create_distributed_table('events', 'tenant'), create_distributed_table('rollup', 'tenant');
            SET citus.max_adaptive_executor_pool_size = 1""")
        self.sql(TABLES)
        return server, coordinator, [worker for worker, _ in workers]

    def test_first_and_prepared_queries_without_preloading(self):
        server, _, _ = self.start_cluster("citus")
        coordinator = self.enterContext(server.connect())
        query = "SELECT theta_agg(user_id), hll_count(user_id) FROM events WHERE region = {}"
        self.assertEqual(coordinator(query.format(1)), self.sql(query.format(1)))
        self.assertRegex(coordinator(f"EXPLAIN VERBOSE {query.format(1)}"), PARTIAL_ON_WORKERS)
        coordinator(f"PREPARE counts (integer) AS {query.format('$1')}")
        # The plan may turn generic from the sixth run.
        for region in (1, 2) * 4:
            self.assertEqual(coordinator(f"EXECUTE counts ({region})"), self.sql(query.format(region)))

    def test_aggregates_run_on_the_workers(self):
        _, coordinator, workers = self.start_cluster("citus, sketch")
        print("\n  Citus", coordinator("SHOW citus.version"), end="")

        def sent_for(query):
            """Checks the result against one server's."""
            before = bytes_sent(workers)
            self.assertEqual(coordinator(query), self.sql(query), query)
            sent = bytes_sent(workers) - before
            print(f"\n  {sent:>12,} bytes: {query}", end=" ")
            return sent

        bytes_of_rows = sent_for(GATHERING)
        for kind in ("theta", "hll"):
            for template in ON_WORKERS + AS_WRITTEN:
                query = template.replace("X_", f"{kind}_")
                plan = coordinator(f"EXPLAIN VERBOSE {query}")
                self.assertRegex(plan, "SketchScan" if template in AS_WRITTEN else PARTIAL_ON_WORKERS)
                self.assertLess(sent_for(query), bytes_of_rows / 4)
