"""The JSON Schemas say what the harness reads and writes."""

import json

import tomli
from jsonschema import Draft202012Validator
from sandbox import ROOT, SUITE, Sandbox

from torchrepro_reports import libraries


def closed(schema):
    """The same, but with no room for a field that it does not name."""
    if not isinstance(schema, dict):
        return schema
    inner = {key: closed(value) for key, value in schema.items()}
    return {**inner, "additionalProperties": False} if "required" in schema else inner


class Schemas(Sandbox):
    def schema(self, name):
        schema = json.loads(self.call("schema", name))
        Draft202012Validator.check_schema(schema)
        return schema

    def test_every_manifest_in_the_repository_is_valid(self):
        for name, pattern in (("case", "case.toml"), ("project", "torchrepro.toml")):
            files = [file for top in ("cases", "docs") for file in (ROOT / top).rglob(pattern)]
            self.assertTrue(files)
            for file in files:
                Draft202012Validator(self.schema(name)).validate(tomli.loads(file.read_text()))

    def test_they_know_the_same_keys_as_the_harness(self):
        case, project = self.schema("case"), self.schema("project")
        for file, text, schema in (
            ("demo/case.toml", "{}", case),
            ("demo/case.toml", "[variants.a]\n{}", case["$defs"]["variant"]),
            ("demo/case.toml", "[[variants.a.fails]]\n{}", case["$defs"]["failure"]),
            ("demo/case.toml", "[[unsupported]]\n{}", case["$defs"]["skip"]),
            ("demo/case.toml", "[[dependencies]]\n{}", case["$defs"]["dependency"]["anyOf"][1]),
            ("demo/case.toml", "[same_across]\n{}", case["$defs"]["same_across"]),
            ("torchrepro.toml", "{}", project),
            ("torchrepro.toml", "[[accepted]]\n{}", project["$defs"]["accepted"]["anyOf"][1]),
        ):
            self.write(file, text.format("qqqqqqqqqq = 1"))
            known = self.call("list", "demo", status=2).partition("choose from ")[2]
            self.assertCountEqual(known.strip().split(", "), schema["properties"])

    def test_both_refuse_a_wrong_manifest(self):
        validator = Draft202012Validator(self.schema("case"))
        for text in (
            'title = "no variants"',
            "ranks = [0]\n[variants.a]",
            '[variants.a]\nfails = { type = "E" }',
            '[variants.a]\nfails = [{ check = "c", signal = "SIGSEGV" }]',
            '[variants.a]\ndevices = "tpu"',
        ):
            self.write("demo/case.toml", text)
            self.call("list", "demo", status=2)
            self.assertFalse(validator.is_valid(tomli.loads(text)), text)

    def test_results_have_the_fields_of_theirs_and_no_other(self):
        validator = Draft202012Validator(closed(self.schema("results")))
        self.write("script.py", "import torch\nassert torch.__version__ < '2.9'")
        self.write("trouble", "oops")
        self.write("suite.py", SUITE)
        for options in (
            ["script.py", "--gpus", "1", "--ranks", "1,2"],
            ["--shard", "1/1"],
            ["suite.py", "--same-across", "torch"],
        ):
            call = ["run", "demo", *options, "--torch", "./old,./new", "--json", "-"]
            validator.validate(json.loads(self.call(*call, status=1)))

    def test_the_wheel_brings_the_libraries_that_a_checkout_installs(self):
        wheel = tomli.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
        self.assertEqual(wheel, list(libraries.REQUIREMENTS.values()))
