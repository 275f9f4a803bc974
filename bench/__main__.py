"""Runs the named cases, or all of them and then rewrites the figures in the docs."""

import sys
from collections.abc import Callable
from functools import partial

from bench import report
from bench.cases import CASES
from bench.measure import Bench, Result
from scripts.harness import Connection


def main(chosen: list[str]) -> int:
    with Connection() as sql:
        bench = Bench(sql)
        jobs: dict[str, Callable[[], Result]] = {c.key: partial(bench.run_case, c) for c in CASES}
        jobs |= {"frames": bench.frames, "upsert": bench.upsert, "disk": bench.disk}
        if unknown := set(chosen) - jobs.keys():
            print(f"No such case: {', '.join(unknown)}. There are: {', '.join(jobs)}.")
            return 2
        print(bench.describe())
        results = []
        for key in chosen or jobs:
            results.append(jobs[key]())
            print(report.as_text(results[-1]), flush=True)
        verdicts = [verdict for result in results for verdict in result.verdicts]
        print(f"\n{sum(verdict.met for verdict in verdicts)} of {len(verdicts)} targets met")
        if not chosen:
            report.write_docs(results, bench.describe())
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
