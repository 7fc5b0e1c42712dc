"""The site in headless Chromium, opened from its files."""

import json
import math
import os
import shutil
import unittest
from pathlib import Path
from urllib.parse import unquote, urlsplit

from playwright.sync_api import expect, sync_playwright
from sandbox import HOSTILE, Sandbox

BROWSER = next(
    filter(None, map(shutil.which, ["google-chrome", "chromium", "chromium-browser"])), ""
)

# The least contrast of any text with what lies behind it, as WCAG measures it.
LEAST_CONTRAST = """() => {
  const channels = (colour) => colour.match(/[\\d.]+/g).map(Number);
  const light = (colour) => channels(colour).slice(0, 3).map((c) => c / 255)
    .map((c) => (c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4))
    .reduce((sum, c, i) => sum + c * [0.2126, 0.7152, 0.0722][i], 0.05);
  const behind = (each) => {
    const colour = getComputedStyle(each).backgroundColor;
    return channels(colour)[3] === 0 ? behind(each.parentElement) : colour;
  };
  return Math.min(...[...document.querySelectorAll("body *")].filter((each) => each.textContent)
    .map((each) => light(getComputedStyle(each).color) / light(behind(each)))
    .map((ratio) => Math.max(ratio, 1 / ratio)));
}"""


@unittest.skipUnless(BROWSER or os.environ.get("TORCHREPRO_TEST_NEEDS_BROWSER"), "no Chromium")
class Site(Sandbox):
    @classmethod
    def setUpClass(cls):
        playwright = sync_playwright().start()
        cls.addClassCleanup(playwright.stop)
        cls.browser = playwright.chromium.launch(executable_path=BROWSER or "chromium")
        cls.addClassCleanup(cls.browser.close)

    def open(self, **settings):
        """The site is moved first, as an artefact is, and may load nothing from elsewhere."""
        self.call("report", "--html", "made")
        shutil.rmtree(self.home / "site", ignore_errors=True)
        self.site = (self.home / "made").rename(self.home / "site")
        context = self.browser.new_context(offline=True, **settings)
        self.addCleanup(context.close)
        context.set_default_timeout(120_000)
        expect.set_options(timeout=60_000)
        page = context.new_page()
        faults = []
        page.on("pageerror", faults.append)
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda each: "/site/" in each.url or faults.append(each.url))
        self.addCleanup(lambda: self.assertEqual(faults, []))
        page.goto((self.site / "index.html").as_uri())
        return page

    def turn_red(self, trouble="oops"):
        self.run_demo()
        self.write("trouble", trouble)
        self.run_demo(status=1)

    def measure(self, times):
        """Store a history of a benchmark, and a comparison of two versions."""
        self.call("report", "--markdown", "-")  # makes the tables
        side = {"label": "2.8.0", "variant": "fixed", "torch": "2.8.0"}
        usual = {"name": "step", "case": "demo", "device": "cpu", "ranks": 1}
        usual["machine"] = {"name": "a machine"}
        slower = {"ratio": 1.5, "interval": [1.4, 1.6], "verdict": "slower", "tolerance": 0.03}
        readings = [
            ("alone", time, {"value": time, "interval": [time * 0.98, time * 1.02]}, [side])
            for time in times
        ]
        readings.append(("pair", 1.5, slower, [side, {**side, "label": "2.9.1"}]))
        with self.store() as database:
            for series, value, reading, sides in readings:
                summary = {"title": series, "benchmark": "step", "machine": "a machine"}
                summary |= {"source": "s", "torch": "2.8.0", "is_ratio": len(sides) > 1}
                summary["tolerance"] = 0.03
                summary["values"] = {"time": {"logarithm": math.log(value), "base": 1}}
                result = {**usual, **reading, "measures": {"time": reading}, "sides": sides}
                database.execute(
                    "INSERT INTO measurements SELECT NULL, max(id), 'demo', ?, ?, ? FROM runs",
                    [series, json.dumps(summary), json.dumps(result)],
                )

    def pages(self, page):
        files = [file for file in self.site.rglob("*.html") if file.parent.name != "cells"]
        cells = sorted(self.site.glob("cells/*.html"), key=lambda file: file.stat().st_size)
        for file in [*files, cells[0], cells[-1]]:
            page.goto(file.as_uri())
            yield file.name

    def test_a_change_leads_to_its_cause_and_its_fix_without_a_script(self):
        self.write("demo/README.md", "\ufeff# demo\r\n\r\n## Fix\r\n\r\n```diff\r\n-a\r\n+b\r\n```")
        self.turn_red()
        page = self.open(java_script_enabled=False)
        expect(page.locator("h1")).to_contain_text("4 turned red")
        expect(page.locator("#filters")).to_be_hidden()
        page.locator("#changes").get_by_role("link", name="2.9.1, 2 CPU ranks").click()
        for text in ("Before, it was passed", "Root cause, on rank 0", "KeyError", "case.py:8"):
            expect(page.locator("main")).to_contain_text(text)
        expect(page.get_by_text("the log of rank 0")).to_be_visible()
        page.get_by_text("Rank 1").first.click()
        expect(page.get_by_text("the log of rank 1")).to_be_visible()
        expect(page.locator(".command")).to_contain_text("case.py' fixed")
        page.locator("h1 a").click()
        expect(page.locator("article h2")).to_have_text("Fix")
        expect(page.locator("article ins")).to_have_text("+b")

    def test_boundaries_are_marked_and_filters_survive_going_back(self):
        self.turn_red()
        page = self.open()
        rows = page.locator(".matrix tbody tr:not([hidden])")
        expect(page.locator("td.boundary")).to_have_text(["fails, unlike 2.8.0"] * 2)
        page.get_by_label("Rows with").select_option("red")
        expect(rows.locator("th span")).to_have_text(["fixed"] * 2)
        page.locator("[name=place]").select_option("2 CPU ranks")
        page.locator("[name=torch]").select_option("2.9.1")
        rows.locator("td:not([hidden]) a").click()
        expect(page.locator("h1")).to_contain_text("torch 2.9.1, 2 CPU ranks")
        page.go_back()
        expect(page.locator("output")).to_have_text("1 of 4 rows")
        page.get_by_label("Case or variant").fill("DEMO broken")
        expect(page.locator("output")).to_have_text("0 of 4 rows")

    def test_the_keyboard_reaches_every_cell_and_tab_passes_over_the_rest(self):
        self.run_demo()
        page = self.open()
        page.locator(".part h3 a").focus()
        for key in ("Tab", "ArrowDown", "ArrowDown", "ArrowRight", "ArrowRight"):
            page.keyboard.press(key)
        expect(page.locator('.matrix a[tabindex="0"]')).to_have_count(1)
        page.keyboard.press("Enter")
        expect(page.locator("h1")).to_have_text("demo fixed torch 2.9.1, 1 CPU rank")

    def test_text_stays_text_on_every_page(self):
        links = ["javascript:window.ran=1", HOSTILE]
        about = json.dumps(HOSTILE)
        manifest = f"title = {about}\nlinks = {json.dumps(links)}\n{self.read('demo/case.toml')}"
        self.write("demo/case.toml", f"{manifest}about = {about}")
        unsafe = "[a](javascript:window.ran=1) ![b](http://127.0.0.1:9/c) [d](../../e)"
        self.write("demo/README.md", f"{HOSTILE}\n\n{unsafe}\n\n```diff\n+{HOSTILE}\n```")
        self.turn_red(HOSTILE)
        self.add_cells([{"case": f"../{HOSTILE}", "variant": HOSTILE, "torch": HOSTILE}])
        self.call("bisect", "demo", "--good", "./old", "--bad", "./new", "--torch", "./old,./new")
        page = self.open()
        expect(page.locator("#changes")).to_contain_text(HOSTILE)
        for name in self.pages(page):
            self.assertEqual(page.locator("body script, img").count(), 0, name)
            for address in page.eval_on_selector_all("a", "all => all.map((each) => each.href)"):
                if address.startswith("file:"):
                    file = Path(unquote(urlsplit(address).path))
                    self.assertTrue(file.is_file() and file.is_relative_to(self.site), address)
                else:
                    self.assertRegex(address, "^http://")

    def test_every_page_can_be_read_in_light_and_dark_on_a_phone(self):
        self.turn_red("x" * 500)
        self.measure([0.01] * 12)
        self.call("bisect", "demo", "--good", "./old", "--bad", "./new", "--torch", "./old,./new")
        backgrounds = set()
        for scheme in ("light", "dark"):
            page = self.open(color_scheme=scheme, viewport={"width": 320, "height": 640})
            backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
            for name in self.pages(page):
                self.assertEqual(page.evaluate("document.documentElement.scrollWidth"), 320, name)
                self.assertGreaterEqual(page.evaluate(LEAST_CONTRAST), 4.5, (scheme, name))
        self.assertEqual(len(backgrounds), 2)

    def test_plots_put_intervals_and_a_shift_where_they_belong(self):
        self.run_demo()
        self.measure([0.01] * 12 + [0.02] * 8)
        page = self.open()
        expect(page.locator(".bad h1")).to_contain_text("2 benchmarks costing more")
        expect(page.locator("#changes")).to_contain_text("20 ms, above its baseline of 10 ms")
        expect(page.locator("#changes")).to_contain_text("on 2.9.1: time 1.5")
        page.get_by_role("link", name="Performance").click()

        def at(selector, attribute):
            marks = page.locator(selector).all()
            return [float(each.get_attribute(attribute).rstrip("%")) for each in marks]

        across, down = at(".history circle", "cx"), at(".history circle", "cy")
        (shift,) = at(".history .shift", "x1")
        self.assertTrue(across[11] < shift < across[12])
        self.assertEqual(at(".history .level", "y1"), [down[0], down[-1]])
        self.assertTrue(at(".history .interval", "y2")[0] < down[0] > down[-1])
        marks = [(".shift", "x1"), (".interval", "x1"), ("circle", "cx"), (".interval", "x2")]
        one, low, ratio, high = (at(f".ratios {mark}", name)[0] for mark, name in marks)
        self.assertTrue(0 < one < low < ratio < high < 100)

    def test_a_cause_leads_to_its_traceback_and_its_tests_and_they_stay_text(self):
        self.write("trouble", HOSTILE)
        self.variables["ODD_NAME"] = "1"
        self.upgrade_suite()
        for scheme in ("light", "dark"):
            page = self.open(color_scheme=scheme, viewport={"width": 320, "height": 640})
            for name in self.pages(page):
                self.assertEqual(page.locator("body script, img").count(), 0, name)
                self.assertEqual(page.evaluate("document.documentElement.scrollWidth"), 320, name)
                self.assertGreaterEqual(page.evaluate(LEAST_CONTRAST), 4.5, (scheme, name))
        page = self.open()
        expect(page.locator(".bad h1")).to_contain_text("starts failing: 4 tests")
        for text in ("loss", "3.5 against 7.0", "FutureWarning", f"{HOSTILE} is deprecated"):
            expect(page.locator("#tests")).to_contain_text(text)
        page.get_by_role("link", name="Cause 1").click()
        cause = page.locator("#cause-1")
        expect(cause).to_contain_text("3 tests at suite.py:6, in test_a")
        cause.get_by_text("traceback").click()
        expect(cause.locator("details pre").last).to_contain_text("suite.py:6 in test_a")
        cause.get_by_text("List its tests").click()
        shown = page.locator(".tests tbody tr:not([hidden]) th")
        expect(shown).to_have_text([f"__main__.T.test_{name}" for name in (HOSTILE, "a", "b")])

    def test_a_diff_on_real_torch_turns_the_report_red_and_leads_to_its_line(self):
        self.run_demo()
        self.variables["TORCHREPRO_CACHE"] = os.environ.get("TORCHREPRO_CACHE", "")
        script = "<img src=x>.py"
        self.write(script, "import torch\ntorch.zeros(2, requires_grad=True).clamp(0, 1)")
        self.call("diff", script, "--torch", "2.10.0,2.14.1", status=1)
        self.assertIn("1 difference in the calls of", self.headline())
        self.assertIn("clamp has another gradient", self.summary())
        page = self.open(viewport={"width": 320, "height": 640})
        expect(page.locator(".verdict.bad")).to_be_visible()
        page.locator("#numbers a").click()
        expect(page.locator(".news")).to_contain_text(f"has another gradient at {script}:2")
        self.assertEqual(page.locator("img").count(), 0)
        self.assertEqual(page.evaluate("document.documentElement.scrollWidth"), 320)

        self.variables["TORCHREPRO_CACHE"] = str(self.home.parent / "cache")
        self.run_demo()
        self.assertEqual(self.headline(), "all as expected")

    def test_of_twenty_thousand_tests_each_is_there_and_those_in_view_are_laid_out(self):
        self.variables["MORE_TESTS"] = "19995"
        self.upgrade_suite()
        page = self.open()
        page.locator("#tests h3 a").click()
        expect(page.locator(".lead")).to_contain_text("Of 20,000 tests, starts failing: 3;")
        page.wait_for_load_state()
        self.assertEqual(page.locator(".tests tbody tr").count(), 20_000)
        laid_out = (
            "all => all.filter((a) => a.checkVisibility({contentVisibilityAuto: true})).length"
        )
        page.screenshot()
        self.assertIn(page.eval_on_selector_all(".tests tbody tr", laid_out), range(1, 2500))
        shown = page.locator(".tests tbody tr:not([hidden])")
        page.locator("[name=text]").fill("MORE_19994")
        expect(shown).to_have_text(["__main__.T.test_more_19994passpassunaffected"])
        shown.scroll_into_view_if_needed()
        expect(shown).to_be_in_viewport()
        page.locator("[name=text]").fill("")
        page.locator("[name=kind]").select_option("stops running")
        page.reload()
        expect(page.locator("output")).to_have_text("1 of 20000 tests")
        expect(shown).to_contain_text("test_skips")

    def test_of_ten_thousand_cells_only_those_in_view_are_laid_out(self):
        self.run_demo("--torch", "./old", "--variant", "fixed", "--ranks", "1")
        self.add_cells({"variant": f"v{n // 10}", "torch": f"2.{n % 10}.0"} for n in range(9999))
        page = self.open()
        expect(page.locator(".matrix td a")).to_have_count(10_000)
        laid_out = (
            "all => all.filter((a) => a.checkVisibility({contentVisibilityAuto: true})).length"
        )
        page.screenshot()
        self.assertIn(page.eval_on_selector_all(".matrix td a", laid_out), range(1, 2500))
        page.get_by_label("Case or variant").fill("v998")
        page.locator("tr:not([hidden]) td a").last.click()
        expect(page.locator("h1")).to_contain_text("v998 torch 2.9.0")
