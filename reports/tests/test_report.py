"""What `torchrepro report` takes for the last run and for a change, and what it may write."""

import re
import shutil

from markdown_it import MarkdownIt
from sandbox import HOSTILE, Sandbox


class Runs(Sandbox):
    def test_a_change_is_announced_once(self):
        self.run_demo()
        self.assertIn("no earlier run", self.summary())
        self.write("trouble", "oops")
        self.run_demo(status=1)
        self.assertEqual(self.headline(), "4 turned red")
        self.run_demo(status=1)
        self.assertEqual(self.headline(), "4 still red")
        (self.home / "trouble").unlink()
        self.run_demo()
        self.assertEqual(self.headline(), "all as expected, 4 turned green")

    def test_reused_cells_belong_to_the_run_and_are_no_news(self):
        self.write("trouble", "oops")
        self.run_demo(status=1)
        (self.home / "trouble").unlink()
        self.run_demo()
        self.run_demo("--reuse")
        self.assertEqual(self.headline("--last-run"), "all as expected")
        self.assertRegex(self.summary("--last-run"), "has 8 cells.* Reused from earlier runs: 8")

    def test_a_smaller_run_neither_hides_nor_repeats_an_older_red_cell(self):
        self.write("trouble", "oops")
        self.run_demo(status=1)
        self.run_demo("--variant", "broken")
        self.assertEqual(self.headline(), "all as expected, 4 red before and not tried again")
        self.assertIn("Red in an earlier run, and not tried in this one: 4", self.summary())
        self.assertNotIn("Red in", self.summary("--last-run"))

    def test_a_batch_is_one_run(self):
        self.run_demo()
        self.variables["TORCHREPRO_BATCH"] = "pipeline 7"
        self.write("trouble", "oops")
        self.run_demo("--variant", "fixed", status=1)
        self.run_demo("--variant", "broken")
        self.assertEqual(self.headline(), "4 turned red")
        self.assertIn("has 8 cells", self.summary())
        (self.home / "trouble").unlink()
        self.run_demo()
        self.assertEqual(self.headline(), "4 turned red")
        del self.variables["TORCHREPRO_BATCH"]
        self.run_demo()
        self.assertEqual(self.headline(), "all as expected, 4 turned green")

    def test_a_run_that_could_not_start_does_not_show_the_green_before_it(self):
        for options in (["--no-such-option"], ["--torch", "./gone"], ["--variant", "misspelt"]):
            self.run_demo()
            self.run_demo(*options, status=2)
            self.assertEqual(self.headline(), "the run is unfinished")

    def test_a_namesake_has_no_past_and_a_moved_checkout_keeps_its_own(self):
        self.write("trouble", "oops")
        self.run_demo(status=1)
        for folder, news in ((f"job/{self.home.name}/demo", ", 4 turned green"), ("b/demo", "")):
            shutil.copytree(self.home / "demo", self.home / folder)
            self.run_demo(status=1)
            self.call("run", folder, "--torch", "./old,./new")
            self.assertEqual(self.headline(), "all as expected" + news)

    def test_a_run_that_was_cut_short_is_not_green_and_announces_nothing(self):
        self.run_demo()
        self.write("trouble", "oops")
        for lost, headline in (("regressed", ""), ("passed", ", 4 turned red")):
            self.run_demo(status=1)
            with self.store() as database:
                database.execute(
                    "DELETE FROM cells WHERE verdict = ? AND run = (SELECT max(id) FROM runs)",
                    [lost],
                )
            self.assertEqual(self.headline(), "the run is unfinished" + headline)
        self.run_demo(status=1)
        self.assertEqual(self.headline(), "4 turned red")

    def test_shards_count_once_they_are_merged_and_a_lost_one_shows(self):
        self.run_demo()
        self.write("trouble", "oops")
        for shard in (1, 2):
            self.run_demo("--shard", f"{shard}/2", "--json", f"{shard}.json", status=1)
        self.call("merge", "1.json", status=3)
        self.assertRegex(self.headline(), "unfinished.*could not run")
        self.call("merge", "1.json", "2.json", status=1)
        self.assertEqual(self.headline(), "4 turned red")

    def test_skips_and_errors_are_not_green(self):
        self.run_demo()
        self.run_demo("--variant", "fixed")
        self.write(
            "demo/case.toml", 'unsupported = { reason = "no" }\n' + self.read("demo/case.toml")
        )
        self.run_demo(status=77)
        self.assertEqual(self.headline(), "every cell was skipped, 8 no longer run")
        self.run_demo(status=77)
        self.assertEqual(self.headline(), "every cell was skipped")
        self.write("demo/case.toml", "[variants.fixed]")
        shutil.rmtree(self.home / "new/lib")
        self.run_demo(status=3)
        self.assertEqual(self.headline(), "1 could not run")

    def test_a_bisections_probes_are_no_matrix(self):
        self.run_demo()
        self.call("bisect", "demo", "--good", "./old", "--bad", "./new", "--torch", "./old,./new")
        self.assertIn("has 8 cells", self.summary())
        self.assertIn("| Broke after 2.8.0, by 2.9.1 |", self.summary())

    def test_a_bisections_page_shows_its_proof(self):
        for name, result in (("old", "1"), ("new", "1 / 0")):
            torch = next((self.home / name).glob("lib/*/site-packages/torch"))
            (torch / "ops.py").write_text(f"def one():\n    return {result}\n")
        self.write("one.py", "import torch.ops\ntorch.ops.one()\n")
        self.call("bisect", "one.py", "--good", "./old", "--bad", "./new", "--torch", "./old,./new")
        self.call("report", "--html", "site")
        page = self.read("site/bisections/1.html")
        self.assertIn("proved: one in torch/ops.py", page)
        self.assertIn("-    return 1 / 0", page)

    def test_another_jobs_results_can_be_the_earlier_run(self):
        self.run_demo("--json", "main.json")
        shutil.rmtree(self.home / ".torchrepro")
        self.write("trouble", "oops")
        self.run_demo(status=1)
        self.assertEqual(self.headline(), "4 red")
        (self.home / "saved.json").write_text(self.read("main.json"), "utf-16")
        self.assertEqual(self.headline("--against", "saved.json"), "4 turned red")
        for file, cause in (("demo/case.py", "is not JSON"), ("gone.json", "No such file")):
            self.assertIn(cause, self.call("report", "--html", "site", "--against", file, status=2))

    def test_a_store_from_before_plans_opens(self):
        self.run_demo()
        with self.store() as database:
            database.executescript("DROP TABLE plans; DROP TABLE reuses")
        self.assertIn("has 8 cells", self.summary())
        self.write("trouble", "oops")
        self.run_demo(status=1)
        self.assertEqual(self.headline(), "4 turned red")


class Output(Sandbox):
    def test_markdown_keeps_text_as_text_and_fits_a_comment(self):
        self.run_demo("--ranks", "1")
        self.add_cells(
            {"case": f"{HOSTILE} {'é' * 300} {n}", "verdict": "regressed", "reason": HOSTILE * 9}
            for n in range(3000)
        )
        summary = self.summary()
        self.assertLess(len(summary.encode()), 65_536)
        html = MarkdownIt().enable("table").render(summary)
        self.assertIn("&lt;script&gt;window.ran=1", html)
        self.assertLessEqual(
            set(re.findall(r"<(\w+)", html)),
            {"h1", "h2", "p", "code", "table", "thead", "tbody", "tr", "th", "td"},
        )
        self.assertNotRegex(html, "@me|http://")

    def test_a_site_replaces_only_its_own_files(self):
        self.assertIn("nothing is stored", self.call("report", "--html", "site", status=2))
        self.run_demo()
        self.write("site/index.html", "mine")
        self.assertIn("is not a report's", self.call("report", "--html", "site", status=2))
        (self.home / "site/index.html").rename(self.home / "site/mine.html")
        self.call("report", "--html", "site")
        listing = self.read("site/torchrepro-files.txt")
        self.write("site/torchrepro-files.txt", listing + "../demo/case.py\n")
        self.run_demo()
        self.call("report", "--html", "site")
        self.assertEqual(len(list((self.home / "site/cells").iterdir())), 8)
        self.assertEqual(self.read("site/mine.html"), "mine")
        self.assertTrue((self.home / "demo/case.py").exists())

    def test_a_long_log_is_whole_beside_its_page_and_no_other_file_is_taken_for_one(self):
        self.write("trouble", "line\n" * 20_000)
        self.run_demo("--torch", "./new", "--ranks", "1", "--variant", "fixed", status=1)
        self.write("secret", "hunter2")
        self.add_cells([{"ranks": 2, "logs": ["../secret", str(self.home / "secret")]}])
        self.call("report", "--html", "site")
        self.assertIn('href="../logs/1-rank0.txt"', self.read("site/cells/1.html"))
        self.assertTrue(self.read("site/logs/1-rank0.txt").startswith("the log of rank 0"))
        self.assertNotIn("hunter2", self.read("site/cells/2.html"))
