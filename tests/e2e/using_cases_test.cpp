// Tests `new`, `upgrade`, `match` and a manifest's dependencies on two fake versions of torch.

#include "e2e/fake_torch.hpp"

namespace torchrepro {
namespace {

constexpr const char* kFailsOnNew = R"py(
import argparse, torch, helper
argparse.ArgumentParser().parse_args()
helper.step(torch.__version__ == "2.9.0")
)py";

class UsingCases : public FakeTorch {
 protected:
  UsingCases() {
    make_venv("old", "2.8.0");
    make_venv("new", "2.9.0");
    write_file(home() / "repro.py", kFailsOnNew);
    write_file(home() / "helper.py",
               "def step(fails):\n  if fails: raise ValueError(\"it's 3 short\")");
  }

  Outputs upgrade(Strings targets) {
    targets.insert(targets.begin(),
                   {"upgrade", "--from", "./old", "--to", "./new", "--no-catalogue"});
    return call_with_json(targets);
  }
};

TEST_F(UsingCases, EachCellGetsTheDependenciesOfItsVariantAndTorch) {
  for (const char* version : {"1", "2"})
    publish_wheel("lib", version, std::string("version = ") + version);
  publish_wheel("kernels", "8", "", "Requires-Dist: absent\n");
  write_case(R"(
    dependencies = [{ torch = "<2.9", packages = ["kernels"], alone = true }]
    [variants.broken]
    dependencies = ["lib==1"]
    [variants.fixed]
    dependencies = "lib==2"
    [variants.elsewhere]
    unsupported = [{ reason = "nothing is installed for it" }]
    dependencies = ["absent"])",
             "import sys, lib\nassert lib.version == {'broken': 1, 'fixed': 2}[sys.argv[1]]");
  const Outputs outputs = call_with_json({"run", "demo", "--torch", "./old,./new"});
  ASSERT_EQ(outputs.status, 0) << outputs;
  Strings packages;
  for (const nlohmann::json& cell : outputs.cells)
    packages.push_back(cell["env"]["packages"].dump());
  EXPECT_THAT(packages, ElementsAre(R"({"kernels":"8","lib":"1"})", R"({"lib":"1"})",
                                    R"({"kernels":"8","lib":"2"})", R"({"lib":"2"})", "{}", "{}"));
  edit("case.toml", ", alone = true", "");
  EXPECT_EQ(run_demo({"--torch", "./old", "--variant", "fixed"}).ending("fixed"), "error");
}

TEST_F(UsingCases, ASpawnedWorkerKnowsTheVariant) {
  write_file(home() / "spawns.py", R"py(
import multiprocessing
def work():
    raise KeyError("in " + VARIANT)
if __name__ == "__main__":
    multiprocessing.get_context("spawn").Pool(1).apply(work)
)py");
  const Outputs made = torchrepro({"new", "demo", "--from", "spawns.py", "--torch", "./old"});
  EXPECT_THAT(read_file(home() / "demo/case.toml"), HasSubstr("in broken")) << made;
}

TEST_F(UsingCases, NewFromAPythonScriptSaysThatItNeedsAPython) {
  set_variable("PATH", home() / "empty");
  unset_variable("TORCHREPRO_PYTHON");
  const Outputs refused = torchrepro({"new", "demo", "--from", "repro.py"});
  EXPECT_THAT(refused.err, HasSubstr("put python3 on PATH, or set TORCHREPRO_PYTHON")) << refused;
  EXPECT_FALSE(fs::exists(home() / "demo"));
  write_file(home() / "repro.cpp", "int main() {}");
  EXPECT_EQ(torchrepro({"new", "demo", "--from", "repro.cpp"}).status, 0);
}

TEST_F(UsingCases, FillKeepsTheEntriesOfVersionsThatItDidNotRun) {
  const std::string manifest = "[variants.broken]\nfails = [{ torch = '<2.7', check = 'old' }]\n";
  write_case(manifest, "raise ValueError('now this')");
  const Outputs outputs = torchrepro({"new", "demo", "--fill", "--torch", "./old"});
  EXPECT_EQ(outputs.status, 1);
  EXPECT_THAT(outputs.out, HasSubstr("message = 'now this'"));
  EXPECT_EQ(read_file(home() / "demo/case.toml"), manifest);
}

TEST_F(UsingCases, AReportOverwritesNoOtherFileAndAPytestFileGetsAWarning) {
  const std::string tests = "# tests\ndef test_a(): assert False\n";
  write_file(home() / "test_a.py", tests);
  write_file(home() / "log", "step 1");
  for (const char* file : {"test_a.py", "log"})
    EXPECT_EQ(torchrepro({"run", "repro.py", "--torch", "./old", "--junit", file}).status, 2);
  EXPECT_EQ(read_file(home() / "test_a.py"), tests);
  EXPECT_THAT(upgrade({"test_a.py"}).err, HasSubstr("-- pytest test_a.py"));
}

TEST_F(UsingCases, NewOverwritesNothingAndNeverMarksAFixAsFailing) {
  const std::string manifest = "[variants.fixed]\n";
  write_case(manifest, "raise ValueError('x')");
  EXPECT_EQ(torchrepro({"new", "old"}).status, 2);
  EXPECT_EQ(torchrepro({"new", "demo", "--fill", "--torch", "./old"}).status, 1);
  EXPECT_EQ(read_file(home() / "demo/case.toml"), manifest);
  for (const Strings& more :
       {Strings{"--from", "gone.py"}, Strings{"--torch", "2.x"}, Strings{"--with", "torch==2.8"},
        Strings{"--fill"}, Strings{"--ranks", "0"}}) {
    Strings call = {"new", "other"};
    call.insert(call.end(), more.begin(), more.end());
    EXPECT_EQ(torchrepro(call).status, 2) << more.front();
    EXPECT_FALSE(fs::exists(home() / "other"));
  }
}

TEST_F(UsingCases, UpgradeGivesAScriptTheFixOfTheCaseThatItResembles) {
  write_case(R"(
    [variants.broken]
    fails = [{ torch = ">=2.9", type = "ValueError", message = "short" }]
    [variants.fixed])",
             "import sys, torch\nif (sys.argv[1], torch.__version__) == ('broken', '2.9.0'): raise "
             "ValueError('short')");
  write_file(
      home() / "demo/README.md",
      "\xEF\xBB\xBF# demo\r\n## Fix\r\nPad it.\r\n```\r\n# twice\r\n```\r\n## Links\r\nnone");
  const Outputs outputs = upgrade({"demo", "repro.py"});
  EXPECT_EQ(outputs.status, 1) << outputs;
  const nlohmann::json changes = document["upgrade"]["changes"];
  EXPECT_EQ(changes[0]["effect"], "starts-failing");
  EXPECT_EQ(changes[0]["fix"]["text"], "Pad it.\n```\n# twice\n```");
  EXPECT_EQ(changes[0]["fix"]["passed_on_to"], true);
  EXPECT_EQ(changes[1]["matches"][0]["case"], "demo");
  EXPECT_THAT(outputs.out, AllOf(HasSubstr("It matches the known failure demo"),
                                 HasSubstr("    Pad it.\n    # twice\n"),
                                 HasSubstr("torchrepro bisect repro.py --good")));

  const Outputs back = call_with_json(
      {"upgrade", "--from", "./new", "--to", "./old", "--no-catalogue", "demo", "repro.py"});
  EXPECT_EQ(back.status, 0) << back;
  EXPECT_EQ(document["upgrade"]["changes"][0]["effect"], "workaround-can-go");
  EXPECT_EQ(document["upgrade"]["changes"][1]["effect"], "stops-failing");
}

TEST_F(UsingCases, UpgradeTakesTwoVersionsAndComparesNothingIfOneCannotBeImported) {
  for (const char* to : {"./old", "all", "2.8,2.9"})
    EXPECT_EQ(torchrepro({"upgrade", "--from", "./old", "--to", to}).status, 2) << to;
  EXPECT_EQ(upgrade({"--", "python", "repro.py"}).status, 1);
  write_file(make_venv("new", "2.9.0") / "__init__.py", "raise OSError('no library')");
  EXPECT_EQ(upgrade({"repro.py"}).status, 3);
  EXPECT_EQ(document["upgrade"]["changes"][0]["effect"], "not-compared");
}

TEST_F(UsingCases, MatchReadsAPipeAndRefusesABlankLogOrToOverwriteItsInput) {
  write_case(
      "[variants.broken]\nfails = [{ type = 'ValueError', message = 'short', raised_in = 'step' }]",
      "");
  const Command piped = command_of(
      "sh",
      {"-c", R"(new/bin/python repro.py 2>&1 | "$0" match --cases demo)", TORCHREPRO_PROGRAM});
  const Captured found = capture(piped);
  EXPECT_TRUE(found.status.ok());
  EXPECT_THAT(found.output, HasSubstr("Fails on every version: `broken`"));

  write_file(home() / "log", "\n");
  EXPECT_EQ(torchrepro({"match", "log"}).status, 2);
  EXPECT_EQ(torchrepro({"match", "repro.py", "--json", "repro.py"}).status, 2);
  EXPECT_EQ(read_file(home() / "repro.py"), kFailsOnNew);
}

}  // namespace
}  // namespace torchrepro
