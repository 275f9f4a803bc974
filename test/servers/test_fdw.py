"""The postgres_fdw recipes of docs/scale-out.md, with two shards on loopback."""

from common import EVENTS, DatabaseTest, bytes_sent, code_blocks


class ForeignShards(DatabaseTest):
    def test_sketches_cross_the_network(self):
        on_shards, on_coordinator, *shapes = (sql for _, sql in code_blocks("docs/scale-out.md"))
        shards = []
        for region in (1, 2):
            server, sql = self.start_on_loopback()
            sql(f"CREATE EXTENSION sketch; {on_shards} INSERT INTO events {EVENTS} WHERE region = {region}")
            on_coordinator = on_coordinator.replace(
                f"host 'shard-{region}'", f"host '127.0.0.1', port '{server.port}', dbname 'postgres'"
            )
            shards.append(server)
        self.sql(f"{on_coordinator} ANALYZE events")

        def measured(query):
            before = bytes_sent(shards)
            reply = self.sql(query)
            print(f"\n  {bytes_sent(shards) - before:>12,} bytes: {query.splitlines()[0]}", end=" ")
            return reply, bytes_sent(shards) - before

        for kind, queries in (("theta", shapes), ("hll", [shapes[1].replace("theta", "hll")])):
            one_server = self.sql(f"SELECT {kind}_agg(user_id) FROM ({EVENTS}) events")
            reply, bytes_of_rows = measured(f"SELECT {kind}_agg(user_id) FROM events")
            self.assertEqual(reply, one_server)
            for query in queries:
                remote = [
                    line for line in self.sql(f"EXPLAIN VERBOSE {query}").splitlines() if "Remote SQL" in line
                ]
                self.assertEqual(len(remote), 2)
                for line in remote:
                    self.assertRegex(line, r"_agg\(user_id\)|SELECT users FROM public.daily")
                reply, sent = measured(query)
                self.assertEqual(reply, one_server)
                self.assertLess(sent, bytes_of_rows / 10)
