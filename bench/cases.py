"""What is measured, and the targets. A target is how many times as fast we must be."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from bench.contenders import OURS, PG_HLL, Contender

FASTEST = "fastest peer"
FASTEST_OF_KIND = "fastest peer of its kind"

Query = Callable[[Contender], str | None]


@dataclass(frozen=True)
class Case:
    key: str
    title: str
    # Gives a number, which is compared with that of `exact`. None if the contender cannot run it.
    query: Query
    tables: tuple[str, ...]
    # By "kind" or "kind rival"; a rival is a contender or a yardstick.
    targets: dict[str, float] = field(default_factory=lambda: {"theta": 1, "hll": 1})
    default_rival: str = FASTEST
    exact: str | None = None
    yardsticks: dict[str, str] = field(default_factory=dict)
    # Gives one of the sketches, to be measured.
    sketch: Query | None = None
    # Run once, before the query.
    before: Query | None = None
    settings: str = ""
    most_megabytes: int | None = None
    rounds: int = 3
    repeats: int = 1


def both(ratio: float, rival: str = "") -> dict[str, float]:
    return {f"{kind} {rival}".strip(): ratio for kind in ("theta", "hll")}


def counting(
    key: str,
    title: str,
    source: str,
    value: str = "user_id",
    value_type: str = "bigint",
    *,
    targets: dict[str, float] | None = None,
    settings: str = "",
    most_megabytes: int | None = None,
    rounds: int = 3,
    repeats: int = 1,
) -> Case:
    """Distinct values in each group of `source`, which is all that follows FROM."""
    targets = targets or both(1)

    def total(aggregate: str) -> str:
        return f"SELECT sum(n) FROM (SELECT {aggregate} AS n FROM {source}) groups"

    exact = total(f"count(DISTINCT {value})")
    yardsticks = {"count(*)": total("count(*)")}
    if key in ("bigint", "small-groups"):
        yardsticks["count(DISTINCT)"] = exact
    return Case(
        key,
        title,
        lambda c: total(c.count.format(value, type=value_type)),
        (source.split()[0], *(["pages"] if "JOIN" in source else [])),
        targets,
        exact=exact,
        yardsticks=yardsticks,
        sketch=lambda c: f"SELECT {c.build.format(value, type=value_type)} FROM {source} LIMIT 1",
        settings=settings,
        most_megabytes=most_megabytes,
        rounds=rounds,
        repeats=repeats,
    )


def stored(
    key: str,
    title: str,
    query: Query,
    targets: dict[str, float] | None = None,
    table: str = "rollup",
    exact: str | None = None,
) -> Case:
    """In the query, $table stands for the contender's table of sketches."""

    def on_table(contender: Contender) -> str | None:
        sql = query(contender)
        return sql and sql.replace("$table", f"{table}_{contender.label}")

    return Case(
        key,
        title,
        on_table,
        (table,),
        targets or both(1),
        FASTEST_OF_KIND,
        exact,
        sketch=lambda c: f"SELECT s FROM {table}_{c.label} LIMIT 1",
        rounds=3 if key == "sliding" else 9,
    )


def union_all(contender: Contender) -> str:
    return f"SELECT {contender.union_count.format('s')} FROM $table"


def estimates(contender: Contender) -> str:
    return f"SELECT sum({contender.estimate.format('s')}) FROM $table"


def pairs(operator: str, peer_function: str) -> Query:
    def query(contender: Contender) -> str | None:
        if contender.kind != "theta":
            return None
        result = f"a.s {operator} b.s" if contender in OURS else f"peer.{peer_function}(a.s, b.s)"
        estimate = contender.estimate.format(result)
        return f"SELECT sum({estimate}) FROM $table a JOIN $table b ON b.id = a.id + 7 AND a.id < 500"

    return query


def sliding(rows: int, with_peer: bool) -> Query:
    """DataSketches' aggregates free their state at the end of a frame, and so crash in a window."""

    def query(contender: Contender) -> str | None:
        window = f"OVER (ORDER BY id ROWS {rows - 1} PRECEDING)"
        if contender in OURS:
            count = f"{contender.union_count.format('s')} {window}"
        elif contender == PG_HLL and with_peer:
            count = contender.estimate.format(f"{contender.union_agg.format('s')} {window}")
        else:
            return None
        return f"SELECT sum(n) FROM (SELECT {count} AS n FROM $table) frames"

    return query


LARGEST = {
    "theta": "theta_count(user_id, 4194304)",
    "hll": "hll_count(user_id, 21)",
    "pg-hll": "peer.hll_cardinality(peer.hll_add_agg(peer.hll_hash_bigint(user_id), 17))",
    "ds-hll": "peer.hll_sketch_distinct(user_id, 21)",
    "ds-theta": "peer.theta_sketch_distinct(user_id, 22)",
}


def largest(contender: Contender) -> str:
    return f"SELECT {LARGEST[contender.name]} FROM events"


def foreign_union(key: str, title: str, column: str, table: str, target: float) -> Case:
    """Neither side reads a table of our own sketches, so there is no size to show."""

    def query(contender: Contender) -> str | None:
        if contender == PG_HLL:
            return union_all(contender)
        return f"SELECT hll_count({column}) FROM {table}" if contender.name == "hll" else None

    return replace(stored(key, title, query, {"hll pg-hll": target}, exact=ALL_USERS), sketch=None)


def copying(way: str, form: str) -> Case:
    """DataSketches has no binary form."""

    def statement(template: str) -> Query:
        def query(contender: Contender) -> str | None:
            if contender.extension == "datasketches" and form == "binary":
                return None
            file = f"{os.environ['PGHOST']}/{contender.label}.{form}"
            return template.format(table=f"rollup_{contender.label}", file=file, form=form)

        return query

    write = "COPY (SELECT * FROM {table} WHERE id < 500) TO '{file}' (FORMAT {form})"
    read = "BEGIN; CREATE TEMP TABLE t (LIKE {table}); COPY t FROM '{file}' (FORMAT {form}); ROLLBACK"
    query = statement(read if way == "in" else write.replace("{file}", os.devnull))
    case = stored(f"copy-{way}-{form}", f"COPY {way} of 500 sketches, {form}", query)
    return replace(case, before=statement(write))


HEADLINE = both(3) | both(1, "count(*)")
PARALLEL = "SET max_parallel_workers_per_gather = 1"
ALL_USERS = "SELECT count(DISTINCT user_id) FROM events"
IMPORT = "hll_import(peer.hll_send(s), 'postgresql-hll')"
VALUES = [("bigint", "user_id", "bigint"), ("uuid", "uid", "any"), ("text", "email", "text")]

CASES = [
    *(
        counting(
            f"{name}{suffix}",
            f"distinct {name}, 10M rows{suffix.replace('-', ', ')}",
            "events",
            value,
            value_type,
            targets=HEADLINE,
            settings=settings,
        )
        for suffix, settings in (("", ""), ("-parallel", PARALLEL))
        for name, value, value_type in VALUES
    ),
    counting(
        "where",
        "two comparisons in WHERE",
        "events WHERE day >= '2027-02-01' AND page < 500",
        targets=both(2.5),
    ),
    counting("days", "GROUP BY day, 100 groups", "events GROUP BY day", targets=both(4)),
    counting(
        "small-groups",
        "100,000 groups of 20 values",
        "small_groups GROUP BY grp",
        targets=both(3) | both(3, "count(DISTINCT)"),
        most_megabytes=64,
    ),
    counting(
        "ordinary",
        "ordinary plan, scan off",
        "events",
        targets=both(1.2),
        settings="SET sketch.enable_scan = off",
    ),
    stored(
        "union",
        "union of 2,000 stored sketches",
        union_all,
        {"theta ds-theta": 8, "hll pg-hll": 4, "hll ds-hll": 3},
        exact=ALL_USERS,
    ),
    stored("estimate", "estimates of 2,000 stored sketches", estimates, both(2, FASTEST)),
    stored("intersection", "500 intersections", pairs("&", "theta_sketch_intersection"), {"theta": 5}),
    stored("difference", "500 differences", pairs("-", "theta_sketch_a_not_b"), {"theta": 5}),
    stored("sliding", "30-row sliding union, 2,000 rows", sliding(30, True), {"hll pg-hll": 10}),
    foreign_union("import", "import and union of 2,000 pg-hll sketches", IMPORT, "rollup_pg_hll", 1),
    foreign_union("imported", "union of 2,000 imported pg-hll sketches", "s", "rollup_imported", 4),
    counting("join", "join, then 10 groups", "fresh_events JOIN pages USING (page) GROUP BY section"),
    counting("few-rows", "1,000 rows, 300 queries", "few_events", repeats=300),
    counting("wide", "last of 13 columns, 1M rows", "wide"),
    counting("unvacuumed", "unvacuumed table, 3M rows", "fresh_events"),
    counting("numeric", "numeric values, 3M rows", "visits", "account", "any"),
    counting("rows", "row values, 3M rows", "visits", "(user_id, page)", "any"),
    counting("repeats", "1,000 distinct values, 10M rows", "events", "page", "integer"),
    counting("date-trunc", "GROUP BY date_trunc, 3M rows", "visits GROUP BY date_trunc('day', created_at)"),
    counting("many-rows", "distinct bigint, 100M rows", "many_events", rounds=1),
    Case("largest", "largest sizes, 10M rows", largest, ("events",), both(1), FASTEST_OF_KIND, ALL_USERS),
    stored("tiny-union", "union of 50,000 tiny sketches", union_all, table="tiny"),
    stored("tiny-estimate", "estimates of 50,000 tiny sketches", estimates, table="tiny"),
    *(copying(way, form) for form in ("text", "binary") for way in ("out", "in")),
]
