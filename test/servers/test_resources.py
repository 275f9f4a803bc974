"""Long work can be cancelled, and memory does not grow with the input."""

import os
import re
import resource
import time

from common import DatabaseTest

from scripts.harness import ROOT, SqlError, run

MEGABYTE = 1 << 20

LONG_WORK = [
    "SELECT theta_count(i, 4194304) FROM numbers",
    "SELECT hll_count(md5(i::text)) FROM numbers WHERE i % 2 = 0 GROUP BY i % 1000",
    "SELECT hll_count(i) FROM numbers WHERE i < 0 OR (SELECT pg_sleep(i * 0.002)) IS NULL",
    "SELECT length((a | b)::bytea) FROM largest",
    "SELECT length((a & b)::bytea), length((a - b)::bytea) FROM largest",
    "SELECT #a::text::theta FROM largest",
    "SELECT #theta_import(theta_export(foreign_sketch), 'datasketches') FROM largest",
    "SELECT #theta_add(a, VARIADIC members), #hll_of(members) FROM largest",
    """SELECT theta_count(a) OVER (ORDER BY n ROWS 2 PRECEDING)
        FROM largest, generate_series(1, 5) n""",
    "SELECT hll_count(hll_resize(h, 20 + n % 2)) FROM largest, generate_series(1, 50) n",
]


class Resources(DatabaseTest):
    def delay_of_timeout(self, query, milliseconds):
        start = time.perf_counter()
        try:
            self.sql(f"SET statement_timeout = {milliseconds}; {query}")
        except SqlError as error:
            self.assertIn("57014", str(error))
        return 1000 * (time.perf_counter() - start) - milliseconds

    def test_timeouts_answer_within_100_ms(self):
        self.sql("""SET jit = off; SET max_parallel_workers_per_gather = 0;
            CREATE UNLOGGED TABLE numbers AS SELECT generate_series(1, 9000000) i;
            CREATE UNLOGGED TABLE largest AS SELECT theta_agg(i, 4194304) a, theta_agg(i + 99999, 4194304) b,
                theta_agg(i, theta_empty(4194304, 'datasketches')) foreign_sketch, hll_agg(i, 21) h,
                array_agg(i) FILTER (WHERE i < 2000000) members FROM numbers""")
        for query in LONG_WORK:
            for milliseconds in (5, 40, 90, 160, 250, 400):
                # A stall in the code shows in every try; one in the machine does not.
                tries = (self.delay_of_timeout(query, milliseconds) for _ in range(4))
                self.assertTrue(any(delay < 100 for delay in tries), (query, milliseconds))

    def test_cancel(self):
        self.sql("CREATE TABLE one AS SELECT hll_agg(i, 21) h FROM generate_series(1, 200000) i")
        cancel = f"psql -Xqd {self.database} -c 'SELECT pg_sleep(0.3), pg_cancel_backend({self.sql.pid})' >/dev/null"
        with self.assertRaisesRegex(SqlError, "57014.*user request"):
            self.sql(f"\\! {cancel} &\nSELECT hll_count(h) FROM one, generate_series(1, 1000000)")

    def assert_flat(self, query, truth, megabytes):
        reply, growth = self.sql.peak_memory(query)
        for estimate in reply.split("|"):
            self.assertAlmostEqual(int(estimate), truth, delta=0.04 * truth)
        self.assertLess(growth, megabytes * MEGABYTE)

    def test_memory_is_flat_over_100_million_rows(self):
        self.sql("""SET jit = off; SET max_parallel_workers_per_gather = 0;
            CREATE UNLOGGED TABLE numbers AS SELECT generate_series(1, 5000000) i; VACUUM ANALYZE numbers""")
        rows = " UNION ALL ".join(["TABLE numbers"] * 20)
        query = f"SELECT theta_count(i), hll_count(i) FROM ({rows}) copies"
        self.assertIn("SketchScan", self.sql(f"EXPLAIN {query}"))
        for setting in ("on", "off"):
            self.assert_flat(f"SET sketch.enable_scan = {setting}; {query}", 5_000_000, 16)

    def test_memory_is_flat_over_a_million_sketches(self):
        self.sql("""SET jit = off; SET max_parallel_workers_per_gather = 0;
            CREATE TABLE stored AS SELECT theta_agg(i) t, hll_agg(i) h
                FROM generate_series(1, 1000000) i GROUP BY i % 1000;
            CREATE TABLE tiny AS SELECT theta_of(i) t, hll_of(i) h FROM generate_series(1, 1000000) i""")
        self.assert_flat(
            "SELECT theta_count(t), hll_count(h) FROM stored, generate_series(1, 1000)", 1_000_000, 16
        )
        self.assert_flat("SELECT theta_count(t), hll_count(h) FROM tiny", 1_000_000, 16)

    def test_memory_is_flat_over_large_values(self):
        self.sql(
            "CREATE TABLE documents AS SELECT repeat('x', 4000000) || i AS body FROM generate_series(1, 100) i"
        )
        self.assert_flat("SELECT theta_count(body), hll_count(body || '') FROM documents", 100, 40)

    def test_many_groups(self):
        self.sql("""SET jit = off; SET max_parallel_workers_per_gather = 0;
            CREATE UNLOGGED TABLE pairs AS SELECT i % 1000000 AS grp, i FROM generate_series(1, 3000000) i;
            ANALYZE pairs""")
        query = "SELECT sum(n) FROM (SELECT theta_count(i) + hll_count(i) n FROM pairs {}) groups"
        for setting in ("on", "off"):
            self.sql = self.connect()
            self.sql(
                f"SET jit = off; SET enable_sort = off; SET sketch.enable_scan = {setting}; SET work_mem = '4MB'"
            )
            self.assert_flat(query.format("GROUP BY grp"), 6_000_000, 48)
            plan = self.sql("EXPLAIN ANALYZE " + query.format("GROUP BY grp"))
            self.assertGreater(int(re.findall(r"Batches: (\d+)", plan)[0]), 1)
            self.sql("SET work_mem = '8GB'")
            five_each = "SELECT sum(n) FROM (SELECT hll_count(i) n FROM pairs WHERE i <= 500000 GROUP BY i % 100000) g"
            self.assert_flat(five_each, 500_000, 64)

    def test_claims_past_the_limits_are_refused_under_a_cap(self):
        self.sql("SELECT theta_empty(); SET statement_timeout = '2s'")
        with open(f"/proc/{self.sql.pid}/statm") as statm:
            cap = int(statm.read().split()[0]) * resource.getpagesize() + 8 * MEGABYTE
        self.connect()("CREATE TABLE huge AS SELECT decode(repeat('00', 200000000), 'hex') AS data")
        run(
            ROOT / "scripts/server",
            "run",
            os.environ["PGHOST"],
            "prlimit",
            f"--pid={self.sql.pid}",
            f"--as={cap}",
        )
        for call, sqlstate in [
            ("theta_empty(2000000000)", "22023"),
            ("hll_count(1, 40)", "22023"),
            ("hll_import(data, 'redis') FROM huge", "54000"),
            ("data::theta FROM huge", "22P03"),
            (r"theta_import('\x02030300001acc93ffffffff00000000', 'datasketches')", "22P03"),
            (r"theta_import('\x01040301041acc93ffffffff', 'datasketches')", "22P03"),
            (r"hll_import('\x030107151a000001ffffff03', 'datasketches')", "22P03"),
            (r"hll_import('\x0a0107ff00000002', 'datasketches')", "22P03"),
            (r"hll_import('\x149f7f00', 'postgresql-hll')", "22P03"),
        ]:
            self.assertRaisesRegex(SqlError, sqlstate, self.sql, f"SELECT {call}")
