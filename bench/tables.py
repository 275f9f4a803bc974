"""The tables that the cases read. Their values come from hashes of row numbers: every run has the same."""

from bench.contenders import Contender

USERS = 2_800_000


def number(salt: int, below: int, of: str = "i") -> str:
    return f"(hashint8extended({of}, {salt}) >> 1 & 9223372036854775807) % {below}"


def events(rows: int) -> str:
    """Days are interleaved, which is the harder case for grouping."""
    return f"""
        SELECT user_id, date '2027-01-01' + ({number(2, 100)})::int AS day,
               ({number(3, 1000)})::int AS page, md5(user_id::text)::uuid AS uid,
               'user' || user_id || '@example.com' AS email
        FROM generate_series(1, {rows}) i, LATERAL (SELECT {number(1, USERS)} AS user_id) u"""


WIDE_COLUMNS = ", ".join(f"nullif(md5((i + {n})::text), '') AS c{n}" for n in range(12))

RAW = {
    "events": events(10_000_000),
    "few_events": events(1000),
    "fresh_events": events(3_000_000),
    "many_events": f"""SELECT {number(1, 10 * USERS, "a * 10000 + b")} AS user_id
        FROM generate_series(1::bigint, 10000) a, generate_series(1, 10000) b""",
    "small_groups": f"""SELECT (i % 100000)::int AS grp, {number(1, USERS)} AS user_id
        FROM generate_series(1, 2000000) i""",
    "visits": f"""SELECT {number(1, USERS)} AS user_id, ({number(1, USERS)})::numeric AS account,
        ({number(3, 1000)})::int AS page,
        timestamptz '2027-01-01' + i * interval '2 seconds' AS created_at
        FROM generate_series(1, 3000000) i""",
    "wide": f"SELECT {WIDE_COLUMNS}, {number(1, USERS)} AS user_id FROM generate_series(1, 1000000) i",
    "pages": "SELECT i AS page, i % 10 AS section FROM generate_series(0, 999) i",
}


def stored_sketches(name: str, contender: Contender) -> str:
    """The query for a table of (id, s), which each contender fills with its own sketches."""
    build = contender.build.format("user_id", type="bigint")
    if name == "tiny":
        return f"""SELECT grp AS id, {build} AS s FROM small_groups
            WHERE user_id % 4 = 0 AND grp < 50000 GROUP BY grp"""
    # 500 different sketches of 98,000 users each, stored four times over.
    groupings = " UNION ALL ".join(
        f"""SELECT {100 * n} + {number(n, 100, "user_id * 1000 + page")} AS id, {build} AS s
            FROM events GROUP BY 1"""
        for n in range(5)
    )
    return f"""SELECT (500 * copy + id)::int AS id, s
        FROM ({groupings}) built, generate_series(0, 3) copy ORDER BY 1"""


SOURCE_OF_STORED = {"tiny": "small_groups", "rollup": "events"}
