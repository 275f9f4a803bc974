"""Running the cases. Contenders take turns within each round, and the best round counts."""

import os
import re
import sys
import time
from contextlib import ExitStack
from dataclasses import dataclass, field

from bench import cases, tables
from bench.cases import FASTEST, FASTEST_OF_KIND, Case
from bench.contenders import OURS, PEERS, Contender
from scripts.harness import Connection, run

UPSERTS = 1500
UPSERT_BATCH = 100


@dataclass
class Figures:
    milliseconds: float
    error: float | None = None
    stored_bytes: int | None = None
    memory: int | None = None


@dataclass
class Verdict:
    kind: str
    against: str
    measured: float
    target: float
    at_most: bool = False

    @property
    def met(self) -> bool:
        return self.measured <= self.target if self.at_most else self.measured >= self.target


@dataclass
class Result:
    key: str
    title: str
    figures: dict[str, Figures] = field(default_factory=dict)
    verdicts: list[Verdict] = field(default_factory=list)


class Bench:
    def __init__(self, sql: Connection):
        self.sql = sql
        self.exact_counts: dict[str, float] = {}
        available = sql("SELECT name FROM pg_available_extensions").split()
        self.contenders = [c for c in OURS + PEERS if c.extension in available]
        sql("CREATE SCHEMA IF NOT EXISTS peer")
        for extension in {c.extension for c in self.contenders}:
            sql(f"CREATE EXTENSION IF NOT EXISTS {extension} SCHEMA peer")

    def create(self, name: str, query: str) -> None:
        if self.sql(f"SELECT to_regclass('{name}')"):
            return
        print(f"  building {name}", file=sys.stderr)
        self.sql(f"CREATE TABLE {name} AS {query}")
        self.sql(f"ANALYZE {name}" if name == "fresh_events" else f"VACUUM (FREEZE, ANALYZE) {name}")
        # A scan alone would leave most of a large table outside shared buffers.
        self.sql(f"CREATE EXTENSION IF NOT EXISTS pg_prewarm; SELECT pg_prewarm('{name}'); CHECKPOINT")

    def prepare(self, name: str) -> None:
        if name in tables.RAW:
            self.create(name, tables.RAW[name])
            return
        self.prepare(tables.SOURCE_OF_STORED[name])
        for contender in self.contenders:
            self.create(f"{name}_{contender.label}", tables.stored_sketches(name, contender))
        self.create(f"{name}_imported", f"SELECT id, {cases.IMPORT} AS s FROM {name}_pg_hll")

    def exact_count(self, query: str) -> float:
        if query not in self.exact_counts:
            self.exact_counts[query] = float(self.sql(query))
        return self.exact_counts[query]

    def race(self, case: Case, queries: dict[str, str]) -> dict[str, Figures]:
        """Each has a new backend, whose first run is the warm-up and shows the memory."""
        exact = self.exact_count(case.exact) if case.exact else None
        figures = {name: Figures(float("inf")) for name in queries}
        with ExitStack() as stack:
            backends = {name: stack.enter_context(Connection()) for name in queries}
            for name, query in queries.items():
                backends[name](case.settings)
                reply, figures[name].memory = backends[name].peak_memory(query)
                if exact and name != "count(*)":
                    figures[name].error = float(reply) / exact - 1
            for _ in range(case.rounds):
                for name, query in queries.items():
                    start = time.perf_counter()
                    backends[name](";\n".join([query] * case.repeats))
                    elapsed = 1000 * (time.perf_counter() - start)
                    figures[name].milliseconds = min(figures[name].milliseconds, elapsed)
        return figures

    def judge(self, result: Result, targets: dict[str, float], default_rival: str) -> None:
        """A target whose rival is not installed, or cannot run the case, is left out."""
        times = {name: figures.milliseconds for name, figures in result.figures.items()}
        for whom, target in targets.items():
            kind, _, rival = whom.partition(" ")
            rivals = {
                FASTEST: [peer.name for peer in PEERS],
                FASTEST_OF_KIND: [peer.name for peer in PEERS if peer.kind == kind],
            }.get(rival or default_rival, [rival])
            best = min(times.keys() & rivals, key=times.__getitem__, default=None)
            if best:
                result.verdicts.append(Verdict(kind, best, times[best] / times[kind], target))

    def run_case(self, case: Case) -> Result:
        for table in case.tables:
            self.prepare(table)
        queries = {c.name: query for c in self.contenders if (query := case.query(c))}
        for contender in self.contenders:
            self.sql(case.before and case.before(contender) or "")
        result = Result(case.key, case.title, self.race(case, queries | case.yardsticks))
        for contender in self.contenders:
            if case.sketch and contender.name in queries:
                sketch = contender.to_bytes.format(f"({case.sketch(contender)})")
                result.figures[contender.name].stored_bytes = int(self.sql(f"SELECT length({sketch})"))
        self.judge(result, case.targets, case.default_rival)
        for kind in ("theta", "hll") if case.most_megabytes else ():
            megabytes = (result.figures[kind].memory or 0) / 1e6
            result.verdicts.append(
                Verdict(kind, "MB of memory", megabytes, case.most_megabytes or 0, at_most=True)
            )
        return result

    def frames(self) -> Result:
        self.prepare("rollup")
        short, long = (cases.stored("", "", cases.sliding(rows, False)) for rows in (7, 365))
        queries = {
            f"{c.name}, {rows} rows": case.query(c) or ""
            for c in OURS
            for rows, case in ((7, short), (365, long))
        }
        result = Result("frames", "sliding union, 365 rows against 7", self.race(short, queries))
        for kind in ("theta", "hll"):
            times = [result.figures[f"{kind}, {rows} rows"].milliseconds for rows in (365, 7)]
            result.verdicts.append(Verdict(kind, "of the 7-row time", times[0] / times[1], 1.5, True))
        return result

    def upsert_round(self, contender: Contender) -> tuple[float, int]:
        """The time of the upserts, and the bytes of WAL for each."""
        batch = contender.build.format(f":first + i * {tables.USERS // 7}::bigint", type="bigint")
        script = f"""\\set id random(0, 49)
            \\set first random(1, 1000000000)
            INSERT INTO live AS r SELECT :id, {batch} FROM generate_series(1, {UPSERT_BATCH}) i
            ON CONFLICT (id) DO UPDATE SET s = {contender.union.format("r.s", "excluded.s")};"""
        self.sql(f"""DROP TABLE IF EXISTS live;
            CREATE TABLE live AS SELECT * FROM rollup_{contender.label} WHERE id < 50;
            ALTER TABLE live ADD PRIMARY KEY (id)""")
        before = self.sql("SELECT pg_current_wal_insert_lsn()")
        options = ["-n", "-M", "prepared", "-t", str(UPSERTS), "--random-seed=1", "-f", "-"]
        rate = re.findall(r"tps = ([\d.]+)", run("pgbench", *options, stdin=script))[0]
        wal = self.sql(f"SELECT pg_current_wal_insert_lsn() - '{before}'")
        return 1000 * UPSERTS / float(rate), int(wal) // UPSERTS

    def upsert(self) -> Result:
        self.prepare("rollup")
        result = Result("upsert", f"{UPSERTS:,} upserts of {UPSERT_BATCH} values (bytes: WAL)")
        rounds = [{c.name: self.upsert_round(c) for c in self.contenders} for _ in range(5)]
        for name in rounds[0]:
            milliseconds, wal = min(one[name] for one in rounds)
            result.figures[name] = Figures(milliseconds, stored_bytes=wal)
        self.judge(result, cases.both(1.5), FASTEST_OF_KIND)
        ours, theirs = (rounds[0][name][1] for name in ("hll", "pg-hll"))
        result.verdicts.append(Verdict("hll", "of pg-hll's WAL", ours / theirs, 0.5, at_most=True))
        return result

    def disk(self) -> Result:
        self.prepare("rollup")
        result = Result("disk", "disk for each of 2,000 stored sketches")
        sizes = {
            c.name: int(self.sql(f"SELECT pg_total_relation_size('rollup_{c.label}')")) // 2000
            for c in self.contenders
        }
        result.figures = {name: Figures(0, stored_bytes=size) for name, size in sizes.items()}
        result.verdicts.append(Verdict("hll", "of pg-hll", sizes["hll"] / sizes["pg-hll"], 0.5, True))
        if "ds-theta" in sizes:
            # Its sketches have 24 bytes of header and 8 for each hash; ours keep 10,000 hashes.
            hashes = float(self.sql("SELECT avg(length(s::bytea) - 24) / 8 FROM rollup_ds_theta"))
            share = (sizes["theta"] / 10000) / (sizes["ds-theta"] / hashes)
            result.verdicts.append(Verdict("theta", "of ds-theta, for each hash", share, 0.55, True))
        return result

    def describe(self) -> str:
        """What the figures were measured on."""
        processor = re.findall(r"Model name:\s*(.*)", run("lscpu"))[0]
        extensions = self.sql("""SELECT string_agg(extname || ' ' || extversion, ', ' ORDER BY extname)
            FROM pg_extension WHERE extname IN ('hll', 'datasketches')""")
        server = self.sql("SHOW server_version").split()[0]
        return f"{os.cpu_count()} cores of {processor}; PostgreSQL {server}; {extensions}"
