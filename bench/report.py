"""The benchmark's results, for the terminal and for docs/performance.md."""

from bench import charts, pages
from bench.contenders import OURS, PEERS
from bench.measure import Figures, Result, Verdict

CHARTED = ["bigint", "text", "where", "days", "small-groups", "union", "estimate", "upsert"]


def blank_or(value: float | None, form: str) -> str:
    return "" if value is None else format(value, form)


def milliseconds(figures: Figures | None) -> str:
    if figures is None or figures.milliseconds == 0:
        return ""
    return f"{figures.milliseconds:,.{0 if figures.milliseconds >= 100 else 1}f}"


def outcome(verdict: Verdict) -> str:
    if verdict.at_most:
        text = f"{verdict.measured:.3g} {verdict.against} (at most {verdict.target:g})"
    else:
        text = f"{verdict.measured:#.3g}x {verdict.against} ({verdict.target:g}x)"
    return text if verdict.met else f"{text} MISSED"


def as_text(result: Result) -> str:
    lines = [f"\n{result.title:<44}{'ms':>9}{'error':>9}{'bytes':>10}{'peak MB':>9}  ratio (target)"]
    for name, figures in result.figures.items():
        megabytes = None if figures.memory is None else figures.memory / 1e6
        lines.append(
            f"  {name:<42}{milliseconds(figures):>9}{blank_or(figures.error, '+.2%'):>9}"
            f"{blank_or(figures.stored_bytes, ','):>10}{blank_or(megabytes, '.1f'):>9}  "
            + ", ".join(outcome(verdict) for verdict in result.verdicts if verdict.kind == name)
        )
    others = [verdict for verdict in result.verdicts if verdict.kind not in result.figures]
    return "\n".join(lines + [f"  {verdict.kind}: {outcome(verdict)}" for verdict in others])


def write_docs(results: list[Result], machine: str) -> None:
    names = [contender.name for contender in OURS + PEERS]
    by_key = {result.key: result for result in results}

    def outcomes(result: Result, kind: str) -> str:
        return "<br>".join(outcome(verdict) for verdict in result.verdicts if verdict.kind == kind)

    def size(key: str, name: str) -> str:
        figures = by_key[key].figures.get(name)
        return blank_or(figures.stored_bytes if figures else None, ",")

    times = pages.table(
        ["Case", *names, "count(*)", "theta (target)", "hll (target)"],
        [
            [result.title]
            + [milliseconds(result.figures.get(name)) for name in [*names, "count(*)"]]
            + [outcomes(result, kind) for kind in ("theta", "hll")]
            for result in results
        ],
    )
    sizes = pages.table(
        ["Bytes", *names],
        [
            [title] + [size(key, name) for name in names]
            for key, title in [
                ("bigint", "a sketch of 2.7M values"),
                ("union", "a sketch of 98,000 values"),
                ("small-groups", "a sketch of 20 values"),
                ("disk", "disk for a sketch of 98,000 values"),
                ("upsert", "WAL for an upsert"),
            ]
        ],
    )
    pages.fill("performance.md", "results", f"Measured on {machine}.\n\n{times}\n\n{sizes}")
    groups = {
        by_key[key].title.split(" (")[0]: {
            name: figures.milliseconds for name, figures in by_key[key].figures.items() if name in names
        }
        for key in CHARTED
    }
    pages.save("performance.svg", charts.bars(groups, "ms"))
