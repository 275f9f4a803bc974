"""Sketches survive what happens to a database."""

import os
import signal
import subprocess
import unittest

from common import KEPT, SAMPLE_SCHEMA, DatabaseTest, copy_of_source, install, scratch

from scripts.harness import Server, SqlError, run, wait_until

REBUILT = """SELECT count(*) FROM kept JOIN (SELECT n, theta_agg(name) t, hll_agg(name) h FROM raw GROUP BY n) fresh
    USING (n, t, h)"""


class Lifecycle(DatabaseTest):
    def test_dump_and_restore(self):
        self.sql(SAMPLE_SCHEMA)
        dump = scratch() / "dump"
        for form, restore in [
            ("plain", ["psql", "-Xqv", "ON_ERROR_STOP=1", "-f"]),
            ("custom", ["pg_restore", "-e"]),
        ]:
            database = self.new_database()
            run("pg_dump", "--format", form, "--file", dump, self.database)
            run(*restore, dump, "-d", database)
            restored = self.connect(database)
            self.assertEqual(restored(KEPT), self.sql(KEPT))
            self.assertEqual(restored("SELECT count(*) FROM built JOIN kept USING (n, t, h, r)"), "4")

    def test_binary_copy(self):
        self.sql(SAMPLE_SCHEMA)
        before, file = self.sql(KEPT), scratch() / "copy"
        self.sql(f"\\copy kept TO '{file}' (FORMAT binary)\nTRUNCATE kept")
        self.sql(f"\\copy kept FROM '{file}' (FORMAT binary)")
        self.assertEqual(self.sql(KEPT), before)

    def test_refresh_concurrently(self):
        self.sql(f"{SAMPLE_SCHEMA}; CREATE UNIQUE INDEX ON built (n)")
        self.sql("INSERT INTO raw VALUES (1, 'another'), (600, 'user é1'), (2, 'new')")
        self.sql("REFRESH MATERIALIZED VIEW CONCURRENTLY built")
        self.assertEqual(
            self.sql("SELECT n, #t FROM built WHERE n < 999 ORDER BY n").split(),
            ["1|2", "2|1", "100|100", "600|600"],
        )

    def test_streaming_standby(self):
        primary, standby = Server().create(), Server()
        sql = self.started(primary)
        sql("CREATE EXTENSION sketch")
        standby.control(
            "run", "pg_basebackup", "-h", primary.directory, "-D", "data", "-R", "-N", "-c", "fast"
        )
        standby.control("start")
        replica = self.started(standby)
        sql(SAMPLE_SCHEMA)
        position = sql("SELECT pg_current_wal_lsn()")
        wait_until(lambda: replica(f"SELECT pg_last_wal_replay_lsn() >= '{position}'") == "t")
        self.assertEqual(replica(KEPT), sql(KEPT))
        self.assertIn("SketchScan", replica(f"EXPLAIN {REBUILT}"))
        self.assertEqual(replica(REBUILT), "4")

    def test_logical_replication(self):
        publisher = Server().create("wal_level=logical")
        source = self.started(publisher)
        source(f"CREATE EXTENSION sketch; {SAMPLE_SCHEMA}; CREATE PUBLICATION sketches FOR TABLE kept")
        # With this identity, the subscriber finds a row by comparing its sketches.
        source("ALTER TABLE kept REPLICA IDENTITY FULL")
        self.sql("CREATE TABLE kept (n integer, t theta(10000), h hll(13), r hll)")
        self.sql(
            f"CREATE SUBSCRIPTION sketches CONNECTION 'host={publisher.directory} dbname=postgres' PUBLICATION sketches"
        )
        self.addCleanup(self.sql, "DROP SUBSCRIPTION sketches")
        for binary in ("false", "true"):
            wait_until(lambda: self.sql(KEPT) == source(KEPT))
            self.sql(f"ALTER SUBSCRIPTION sketches SET (binary = {binary})")
            source(f"UPDATE kept SET t = theta_add(t, '{binary}'), h = h | hll_of('{binary}')")
        wait_until(lambda: self.sql(KEPT) == source(KEPT))
        self.assertEqual(self.sql("SELECT #t, #h FROM kept WHERE n = 100"), "102|102")

    def test_upserts_through_a_crash(self):
        server = Server().create()
        self.started(server)("""CREATE EXTENSION sketch;
            CREATE TABLE raw (n integer, name bigint);
            CREATE TABLE kept (n integer PRIMARY KEY, t theta, h hll)""")
        script = scratch() / "upsert.sql"
        script.write_text("""\\set n random(1, 3)
            WITH batch AS (INSERT INTO raw SELECT :n, random() * 1e6 FROM generate_series(1, 200) RETURNING *)
            INSERT INTO kept SELECT n, theta_agg(name), hll_agg(name) FROM batch GROUP BY n
            ON CONFLICT (n) DO UPDATE SET t = kept.t | excluded.t, h = kept.h | excluded.h;""")
        pgbench = ["pgbench", "-h", server.directory, "-n", "-c", "8", "-f", script]
        with server.connect() as victim:
            clients = subprocess.Popen(
                [*pgbench, "-T", "60"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
            )
            wait_until(lambda: int(victim("SELECT count(*) FROM raw")) > 60000)
            os.kill(victim.pid, signal.SIGKILL)
            self.assertNotEqual(clients.wait(), 0)
        wait_until(
            lambda: subprocess.run(["pg_isready", "-qh", server.directory], check=False).returncode == 0
        )
        self.assertIn("automatic recovery in progress", (server.directory / "log").read_text())
        run(*pgbench, "-t", "20")
        with server.connect() as sql:
            self.assertEqual(sql(REBUILT), "3")

    def test_other_transactions(self):
        self.sql("CREATE TABLE visits AS SELECT i FROM generate_series(1, 1000) i")
        count, other = "SELECT theta_count(i) FROM visits", self.connect()
        self.assertIn("SketchScan", self.sql(f"EXPLAIN {count}"))
        other("BEGIN; DELETE FROM visits WHERE i <= 100; INSERT INTO visits VALUES (-1)")
        self.assertEqual(self.sql(f"BEGIN ISOLATION LEVEL REPEATABLE READ; {count}"), "1000")
        other("COMMIT; VACUUM visits")
        self.assertEqual(self.sql(f"{count}; COMMIT; {count}").split(), ["1000", "901"])

        # Each counts and then inserts, which no serial order could give.
        for sql in (self.sql, other):
            sql(f"BEGIN ISOLATION LEVEL SERIALIZABLE; {count}")
        self.sql("INSERT INTO visits VALUES (-2); COMMIT")
        self.assertRaisesRegex(SqlError, "40001", other, "INSERT INTO visits VALUES (-3); COMMIT")

    @unittest.skipUnless(
        "SKETCH_UPGRADE" in os.environ, "SKETCH_UPGRADE does not name two pg_config programs"
    )
    def test_pg_upgrade(self):
        source = copy_of_source()
        old_bin, new_bin = (install(source, config) for config in os.environ["SKETCH_UPGRADE"].split())
        old, new = Server(old_bin), Server(new_bin)
        for server in (old, new):
            server.control("init", "--data-checksums")
        old.control("start")
        with old.connect() as sql:
            before = sql(f"CREATE EXTENSION sketch; {SAMPLE_SCHEMA}; {KEPT}")
        old.control("stop")
        new.control(
            "run",
            "pg_upgrade",
            "-b",
            old_bin,
            "-B",
            new_bin,
            "-d",
            old.directory / "data",
            "-D",
            "data",
            "-U",
            "postgres",
        )
        new.control("start")
        sql = self.started(new)
        self.assertEqual(sql(KEPT), before)
        self.assertEqual(sql(REBUILT), "4")
