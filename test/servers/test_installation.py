"""The extension is a good citizen, wherever and however it is installed."""

import json
import os
import shutil
import unittest

from common import DatabaseTest, install, scratch, stage

from scripts.harness import ROOT, Server, run

PG_CONFIG = os.environ.get("PG_CONFIG", "pg_config")


class Installation(DatabaseTest):
    def test_ordinary_user_in_another_schema_then_moved(self):
        self.sql("CREATE ROLE owner")
        sql = self.connect(self.new_database("OWNER owner"))
        sql("""SET ROLE owner; CREATE SCHEMA "First one"; CREATE EXTENSION sketch SCHEMA "First one";
            CREATE TABLE raw AS SELECT i FROM generate_series(1, 500) i;
            CREATE TABLE kept AS SELECT "First one".theta_agg(i) s FROM raw;
            RESET ROLE; CREATE SCHEMA second; ALTER EXTENSION sketch SET SCHEMA second; SET search_path = ''""")
        self.assertEqual(sql("SELECT second.theta_count(s) FROM public.kept"), "500")
        self.assertIn("SketchScan", sql("EXPLAIN SELECT second.hll_count(i) FROM public.raw"))
        sql("DROP EXTENSION sketch CASCADE")

    def test_beside_postgresql_hll_in_either_order(self):
        self.need_extension("hll")
        self.sql("""CREATE SCHEMA peer; CREATE EXTENSION hll SCHEMA peer;
            CREATE TABLE raw AS SELECT i FROM generate_series(1, 100) i""")
        queries = [
            "SELECT #hll_union_agg(hll_union(s, hll_empty())) FROM (SELECT hll_agg(i) s FROM raw) one",
            "SELECT peer.hll_cardinality(peer.hll_add_agg(peer.hll_hash_integer(i))) FROM raw",
        ]
        for order in (queries, queries[::-1]):
            self.assertEqual(self.connect()(";".join(order * 2)).split(), ["100"] * 4)

    def test_only_entry_points_are_exported(self):
        symbols = run("nm", "-D", "--defined-only", "--format=just-symbols", ROOT / "sketch.so").split()
        allowed = ("sketch_", "pg_finfo_sketch_", "_PG_init", "Pg_magic_func")
        self.assertEqual([symbol for symbol in symbols if not symbol.startswith(allowed)], [])

    def test_latin1_gives_the_same_bytes(self):
        latin1 = self.connect(self.new_database("TEMPLATE template0 ENCODING 'LATIN1'"))
        latin1("CREATE EXTENSION sketch")
        query = """CREATE TYPE drink AS ENUM ('café');
            SELECT theta_of('é', 'ñ'::char(3), 'ü'::name, 'café'::drink), hll_of(ARRAY['é']), hll_of((1, 'é')),
                   hll_of(jsonb '{"éé": 1, "abc": "ß"}'), hll_of(tsvector 'é:1 z'), hll_of(tsquery 'é & z'),
                   hll_add(hll_empty(14, 'redis'), 'é'), hll_add(hll_empty(12, 'druid'), 'é');
            CREATE TABLE names AS SELECT 'é' || i AS name FROM generate_series(1, 1000) i;
            SELECT hll_agg(name) FROM names"""
        self.assertEqual(latin1("SELECT octet_length('é')"), "1")
        self.assertEqual(latin1(query), self.sql(query))


@unittest.skipUnless((ROOT / ".git").exists(), "packages are made from a git checkout")
class Packages(DatabaseTest):
    def check_runs(self, bindir):
        sql = self.started(Server(bindir).create())
        self.assertEqual(sql("SELECT count(*) FROM pg_extension WHERE extname = 'sketch'"), "0")
        self.assertEqual(
            sql("CREATE EXTENSION sketch; SELECT theta_count(i % 7) FROM generate_series(1, 99) i"), "7"
        )

    def test_tarball(self):
        version = json.loads((ROOT / "META.json").read_text())["version"]
        directory = scratch()
        run("make", "-C", ROOT, "dist")
        run("tar", "-xf", ROOT / f"build/sketch-{version}.tar.gz", "-C", directory)
        self.check_runs(install(directory / f"sketch-{version}", PG_CONFIG))

    def test_git_url(self):
        directory = scratch()
        run("git", "clone", ROOT.as_uri(), directory)
        self.check_runs(install(directory, PG_CONFIG))

    @unittest.skipUnless(shutil.which("pg_buildext"), "pg_buildext is not installed")
    def test_debian_package(self):
        run("make", "-C", ROOT, "deb")
        major = int(self.sql("SHOW server_version_num")) // 10000
        (package,) = (ROOT / "build").glob(f"postgresql-{major}-sketch_*.deb")
        self.assertIn(f"postgresql-{major}", run("dpkg-deb", "--field", package, "Depends"))
        root, bindir = stage(PG_CONFIG)
        run("dpkg-deb", "--extract", package, root)
        self.check_runs(bindir)
