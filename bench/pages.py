"""Writing measured figures into the docs."""

import re

from scripts.harness import ROOT


def table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(cells).replace("*", r"\*") + " |" for cells in lines)


def save(name: str, text: str) -> None:
    (ROOT / "docs" / name).write_text(text)


def fill(page: str, part: str, text: str) -> None:
    """Replaces what stands between the part's two marks."""
    marks = f"<!-- {part} -->", f"<!-- end of {part} -->"
    before, _, after = re.split("|".join(marks), (ROOT / "docs" / page).read_text())
    save(page, f"{before}{marks[0]}\n{text}\n{marks[1]}{after}")
