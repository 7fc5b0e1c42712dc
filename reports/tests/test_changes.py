import unittest

from torchrepro_reports.cells import Cell
from torchrepro_reports.changes import bisections, compare


def cell(torch, verdict, **fields):
    source = "nightly" if "dev" in torch else "conda"
    usual = {"case": "zip", "variant": "fixed", "device": "cpu", "ranks": 1, "folder": "/zip"}
    return Cell(torch=torch, verdict=verdict, source=source, **{**usual, **fields})


def ends(tonight, *earlier):
    planned = bisections(compare(tonight, earlier), tonight)
    return [(each[each.index("--good") + 1], each[each.index("--bad") + 1]) for each in planned]


class Changes(unittest.TestCase):
    def test_a_night_of_errors_neither_hides_nor_repeats_a_change(self):
        tonight, errors = [cell("2.9.1", "regressed")], [cell("2.9.1", "error")]
        after_green = compare(tonight, [errors, [cell("2.9.0", "passed")]])
        self.assertEqual([each.before.torch for each in after_green.turned_red], ["2.9.0"])
        after_red = compare(tonight, [errors, tonight, [cell("2.9.0", "passed")]])
        self.assertEqual((len(after_red.turned_red), len(after_red.still_red)), (0, 1))

    def test_an_error_or_a_skip_does_not_turn_a_cell_green(self):
        red = [cell("2.9.1", "regressed")]
        for verdict, count in (("error", 0), ("skipped", 0), ("passed", 1)):
            self.assertEqual(len(compare([cell("2.9.1", verdict)], [red]).turned_green), count)

    def test_two_patches_of_one_release_have_a_history_each(self):
        tonight = [cell("2.8.0", "passed"), cell("2.8.1", "regressed")]
        changes = compare(tonight, [tonight])
        self.assertEqual((changes.turned_red, changes.turned_green), ([], []))

    def test_a_nightly_is_bisected_from_the_last_green_one(self):
        tonight = [cell("2.9.1", "passed"), cell("2.10.0.dev20260304", "regressed")]
        self.assertEqual(
            ends(tonight, [cell("2.10.0.dev20260301", "passed")]),
            [("nightly:20260301", "nightly:20260304")],
        )

    def test_a_new_release_is_bisected_from_the_nearest_older_pass(self):
        tonight = [cell(f"2.{minor}.0", "passed") for minor in (8, 9, 12)]
        tonight += [
            cell(f"2.{minor}.0", "regressed", ranks=n) for minor in (11, 10) for n in (2, 1)
        ]
        self.assertEqual(ends(tonight), [("2.9.0", "2.10.0")])

    def test_a_failure_that_has_gone_is_bisected_as_a_fix(self):
        tonight = [cell("2.9.1", "reproduced"), cell("2.10.0", "not-reproduced")]
        self.assertEqual(ends(tonight), [("2.10.0", "2.9.1")])

    def test_torch_is_not_blamed_where_it_has_not_changed(self):
        tonight = [cell("2.8.0", "passed"), cell("2.9.1", "regressed")]
        self.assertEqual(ends(tonight, [cell("2.9.1", "passed")]), [])

    def test_every_case_is_bisected_once_before_any_twice(self):
        rows = [{"variant": "a"}, {"variant": "b"}, {"case": "mesh", "folder": "/mesh"}]
        tonight = [cell("2.8.0", "passed", device="cuda", **row) for row in rows]
        tonight += [cell("2.9.0", "regressed", device="cuda", **row) for row in rows]
        planned = bisections(compare(tonight, []), tonight)
        self.assertEqual([each[0] for each in planned], ["/zip", "/mesh", "/zip"])
        self.assertEqual(planned[0][-2:], ["--gpus", "1"])
