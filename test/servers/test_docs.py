"""Runs the SQL of the manual. A text block right after a block of SQL is its output."""

import os
import subprocess

from common import DatabaseTest, code_blocks, scratch

from scripts.harness import ROOT, run


def psql_output(database, sql):
    done = subprocess.run(
        ["psql", "-Xq", "-d", database], input=sql, text=True, capture_output=True, check=True
    )
    lines = (done.stdout + done.stderr).rstrip().splitlines()
    return "".join(line.rstrip() + "\n" for line in lines if not line.endswith((" rows)", " row)")))


class Docs(DatabaseTest):
    def check_page(self, page, database=None):
        blocks = code_blocks(page)
        for (language, sql), (following, shown) in zip(blocks, [*blocks[1:], ("", "")], strict=True):
            if language != "sql":
                continue
            output = psql_output(database or self.database, sql)
            if following == "text" and os.environ.get("UPDATE_DOCS"):
                text = (ROOT / page).read_text()
                pair = f"{sql}```\n\n```text\n"
                (ROOT / page).write_text(text.replace(f"{pair}{shown}```", f"{pair}{output}```"))
            else:
                self.assertEqual(output, shown if following == "text" else "", sql)

    def test_readme(self):
        self.check_page("README.md", self.new_database())

    def test_reference(self):
        self.check_page("docs/reference.md")

    def test_performance(self):
        self.check_page("docs/performance.md")

    def test_other_systems(self):
        self.need_extension("hll")
        self.check_page("docs/other-systems.md")

    def test_cookbook(self):
        self.check_page("docs/cookbook.md")

    def test_cookbook_writers_neither_wait_nor_deadlock(self):
        recipes = [sql for language, sql in code_blocks("docs/cookbook.md") if language == "sql"]
        psql_output(self.database, "".join(recipes[:-2]))
        first, second = self.connect(), self.connect()
        insert = "INSERT INTO events VALUES ('2027-02-{}', {}, 'view', 'NZ')"
        for writer in (first, second, self.sql):
            writer("SET lock_timeout = '5s'; BEGIN")
        # The same two days in opposite orders, while the job holds both of their rows.
        self.sql(f"{insert.format(1, -1)}; {insert.format(2, -1)}; CALL fold_pending()")
        for writer, day, user in ((first, 1, -2), (second, 2, -3), (first, 2, -2), (second, 1, -3)):
            writer(insert.format(day, user))
        for writer in (first, second, self.sql):
            writer("COMMIT")
        rebuilt = "SELECT at::date, theta_agg(user_id) FROM events GROUP BY 1"
        self.assertEqual(self.sql(f"TABLE daily_now EXCEPT {rebuilt}"), "")
        self.sql("CALL fold_pending()")
        self.assertEqual(self.sql(f"{rebuilt} EXCEPT TABLE daily"), "")

    def test_node_postgres(self):
        blocks = code_blocks("docs/reference.md")
        place = [language for language, _ in blocks].index("js")
        project = scratch()
        run("npm", "install", "--silent", "--prefix", project, "pg@8")
        (project / "example.mjs").write_text(f"""import pg from 'pg';
            const client = new pg.Client();
            await client.connect();
            {blocks[place][1]}
            await client.end();""")
        output = run("node", project / "example.mjs", env={"PGDATABASE": self.database})
        self.assertEqual(output, blocks[place + 1][1])
