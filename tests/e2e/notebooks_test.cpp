// Tests notebooks as targets, with the real nbformat and IPython, which `ci/test` installs.

#include "e2e/sandbox.hpp"

namespace torchrepro {
namespace {

class Notebooks : public Sandbox {
 protected:
  // The notebook has a Markdown cell, and then a code cell for each of `sources`.
  void write_notebook(const Strings& sources) const {
    using nlohmann::json;
    json cells = {{{"cell_type", "markdown"}, {"metadata", json::object()}, {"source", "# Café"}}};
    for (const std::string& source : sources) {
      cells.push_back({{"cell_type", "code"},
                       {"metadata", json::object()},
                       {"execution_count", nullptr},
                       {"outputs", json::array()},
                       {"source", source}});
    }
    const json notebook = {
        {"cells", cells}, {"metadata", json::object()}, {"nbformat", 4}, {"nbformat_minor", 4}};
    write_file(home() / "sub/repro.ipynb", "\xEF\xBB\xBF" + notebook.dump());
  }

  Outputs run() { return call_with_json({"run", "--torch", kTorch, "sub/repro.ipynb"}); }
};

TEST_F(Notebooks, TheFailedCellIsNamed) {
  write_notebook({"import torch", "%%capture\ntorch.ones(2, 3) @ torch.ones(2, 3)", "1 / 0"});
  const Outputs outputs = run();
  ASSERT_EQ(outputs.ending(""), "failed regressed") << outputs;
  EXPECT_EQ(outputs.cell("")["failure"]["test"], "cell 3");
  EXPECT_THAT(outputs.out, AllOf(HasSubstr("in cell 3"), HasSubstr("cannot be multiplied")));
}

TEST_F(Notebooks, AScriptThatACellRunsCanFailIt) {
  write_notebook(
      {"%%writefile r.py\nraise KeyError('inner')", "!pip install x 2>&1 && python r.py"});
  const Outputs outputs = run();
  ASSERT_EQ(outputs.ending(""), "failed regressed") << outputs;
  EXPECT_THAT(outputs.out, HasSubstr("KeyError: 'inner'"));
}

TEST_F(Notebooks, MagicsAndShellCommandsRunInItsFolderButInstallNothing) {
  write_notebook({"!pip install -q torch==1.0\n%pip install absent", "!touch made\n%time x = 2",
                  "import asyncio, os\nawait asyncio.sleep(0)\nassert x == 2 and os.stat('made')"});
  const Outputs outputs = run();
  ASSERT_EQ(outputs.status, 0) << outputs;
  EXPECT_TRUE(fs::exists(home() / "sub/made"));
  EXPECT_EQ(outputs.cell("")["caveats"].size(), 2U);
  EXPECT_THAT(outputs.out, HasSubstr("`pip install -q torch==1.0` was not run"));
}

TEST_F(Notebooks, OneThatRunsNothingIsAnError) {
  write_notebook({"def test_sum(): assert 1 + 1 == 3"});
  EXPECT_THAT(run().cell("")["reason"], HasSubstr("only defines tests"));
  write_notebook({});
  EXPECT_THAT(run().cell("")["reason"], HasSubstr("nothing ran"));
  EXPECT_THAT(torchrepro({"run", "--torch", kTorch, "--", "python", "sub/repro.ipynb"}).out,
              HasSubstr("write `torchrepro run sub/repro.ipynb`"));
  write_file(home() / "sub/repro.ipynb", "<html>");
  EXPECT_THAT(run().cell("")["reason"], HasSubstr("repro.ipynb is not a notebook"));
}

}  // namespace
}  // namespace torchrepro
