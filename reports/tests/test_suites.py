"""The Markdown summary of an upgrade, and of a suite on several versions."""

from sandbox import SUITE, Sandbox

from torchrepro_reports.summary import MOST_BYTES


class SuiteSummary(Sandbox):
    def test_an_upgrade_has_each_cause_largest_first_and_each_test(self):
        self.upgrade_suite()
        summary = self.summary()
        self.assertEqual(
            self.headline(),
            "from 2.8.0 to 2.9.1, starts failing: 3 tests; stops running: 1 test; "
            "new failures: 2 causes; changed: 1 value",
        )
        self.assertRegex(summary, r"(?s)Cause 1: 2 tests.*KeyError.*Cause 2: 1 test.*other cause")
        for text in (
            "At suite.py:6",
            "T.test_b (passed, failed; cause 1)",
            "T.test_skips (passed, skipped; gone)",
            "T.test_warns (passed, passed)\n",
            "changes values: 1",
            "3.5 against 7.0 (rtol 1e-05, atol 1e-08)",
            "suite.py:14: FutureWarning: gone is deprecated",
        ):
            self.assertIn(text, summary)

    def test_the_upgrade_decides_the_colour_and_not_its_cells(self):
        self.upgrade_suite("--accept", "*", status=0)
        self.call("report", "--html", "site")
        self.assertIn('class="verdict good"', self.read("site/index.html"))
        self.assertIn("accepted: 4 tests", self.headline())

        call = ["upgrade", "--from", "./old", "--to", "./new", "--no-catalogue", "--"]
        self.call(*call, "python", "suite.py", "T.test_warns", status=1)
        self.call("report", "--html", "site")
        self.assertIn('class="verdict bad"', self.read("site/index.html"))
        self.assertEqual(self.headline(), "from 2.8.0 to 2.9.1, changed: 1 value")

        self.run_demo()
        self.assertEqual(self.headline(), "all as expected")

    def test_a_run_has_its_tests_by_version(self):
        self.write("suite.py", SUITE)
        self.call("run", "suite.py", "--torch", "./old,./new", status=1)
        summary = self.summary()
        for text in (
            "Of 5 tests, differs: 4; passed: 1.",
            "- On 2.9.1",
            "T.test_a (passed, failed",
        ):
            self.assertIn(text, summary)

    def test_tests_that_do_not_fit_are_counted_and_changes_come_first(self):
        self.variables["MORE_TESTS"] = "5000"
        self.upgrade_suite()
        summary = self.summary()
        self.assertLessEqual(len(summary.encode()), MOST_BYTES)
        self.assertIn("T.test_skips (passed, skipped", summary)
        self.assertIn(f"has {5000 - summary.count('T.test_more_'):,} more tests", summary)
