import json
import unittest

from sandbox import ROOT

from torchrepro_reports import markdown

# The harness's own escapers are tested with the same examples.
EXAMPLES = json.loads((ROOT / "tests/markdown_escapes.json").read_bytes())


class Escapes(unittest.TestCase):
    def test_each_example_as_a_line_of_text(self):
        for example in EXAMPLES:
            with self.subTest(example["about"]):
                self.assertEqual(markdown.text(example["text"]), example["escaped"])

    def test_each_example_as_a_code_block(self):
        for example in EXAMPLES:
            with self.subTest(example["about"]):
                self.assertEqual(markdown.block(example["text"]), example["block"])
