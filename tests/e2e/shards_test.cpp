#include <fmt/format.h>

#include "commands/commands.hpp"
#include "e2e/quick_cases.hpp"

namespace torchrepro {
namespace {

class Shards : public QuickCases {
 protected:
  Shards() {
    make_venv("new", "2.10.0");
    write_quick_case("ranks = [1, 2]\n[variants]\ngood = {}\nbad = {}",
                     "print('I am', VARIANT)\ntorchrepro.check('name', VARIANT == 'good')");
  }

  // As on a machine of its own, which is gone afterwards.
  Outputs shard(int index, int count, const char* torch = "./venv,./new") {
    set_variable("TORCHREPRO_RESULTS", home() / "elsewhere");
    Outputs outputs =
        torchrepro({"run", "demo", "--torch", torch, "--shard", fmt::format("{}/{}", index, count),
                    "--json", fmt::format("{}.json", index)});
    fs::remove_all(home() / "elsewhere");
    unset_variable("TORCHREPRO_RESULTS");
    return outputs;
  }

  static std::string matrix_in(const Outputs& outputs) {
    return outputs.out.substr(0, outputs.out.find("see:"));
  }
};

TEST_F(Shards, MergedTheyAreTheWholeRunWithItsLogs) {
  for (const int index : {1, 2, 3}) EXPECT_THAT(shard(index, 3).out, Not(HasSubstr("8 cells")));
  write_file(home() / "2.json",
             "\xEF\xBB\xBF" + replace_all(read_file(home() / "2.json"), "\n", "\r\n"));
  const Outputs merged = with_json({"merge", "3.json", "1.json", "2.json", "--junit", "junit.xml"});
  EXPECT_EQ(merged.status, 1) << merged;
  EXPECT_THAT(read_file(home() / "junit.xml"), HasSubstr(R"(tests="8" failures="4")"));
  EXPECT_THAT(
      torchrepro({"show", "demo", "--variant", "bad", "--torch", "2.10", "--ranks", "2"}).out,
      HasSubstr("I am bad"));
  EXPECT_EQ(matrix_in(merged), matrix_in(torchrepro({"run", "demo", "--torch", "./venv,./new"})));
}

TEST_F(Shards, AMissingOneIsAnErrorEvenIfItHadNoCells) {
  Strings all = {"merge"};
  int empty = 0;
  for (int index = 1; index <= 6; ++index) {
    if (shard(index, 6, "./venv").status == 77) empty = index;
    all.push_back(fmt::format("{}.json", index));
  }
  EXPECT_EQ(torchrepro(all).status, 1);
  const Outputs one = with_json({"merge", fmt::format("{}.json", empty)});
  EXPECT_EQ(one.status, 3);
  EXPECT_THAT(one.cell("good")["reason"], HasSubstr("/6 is missing"));
  all.erase(all.begin() + empty);
  const Outputs outputs = torchrepro(all);
  EXPECT_EQ(outputs.status, 3);
  EXPECT_THAT(outputs.err, HasSubstr(fmt::format("shard {}/6", empty)));
}

TEST_F(Shards, OnePathThatHeldTwoTorchesIsNotOneColumn) {
  shard(1, 2, "./venv");
  write_file(torch() / "__init__.py", torch_module("2.9.1", "def0"));
  shard(2, 2, "./venv");
  const Outputs outputs = torchrepro({"merge", "1.json", "2.json"});
  EXPECT_EQ(outputs.status, 2);
  EXPECT_THAT(outputs.err, HasSubstr("2.9.1 at abc for one, and 2.9.1 at def0"));
}

TEST_F(Shards, OneThatCannotRunLeavesNoEarlierFileBehind) {
  shard(1, 1);
  EXPECT_EQ(shard(1, 1, "./absent").status, 2);
  EXPECT_FALSE(fs::exists(home() / "1.json"));
  write_file(home() / "1.json", R"({"mine": 1})");
  shard(1, 1, "./absent");
  EXPECT_TRUE(fs::exists(home() / "1.json"));
}

TEST_F(Shards, FilesThatDoNotBelongTogetherAreRefused) {
  shard(1, 2);
  shard(3, 3);
  ASSERT_EQ(run().status, 1);
  append_to_file(home() / "demo/case.py", "\npass");
  shard(2, 2);
  const std::string first = read_file(home() / "1.json");
  write_file(home() / "cut.json", first.substr(0, first.size() / 2));
  nlohmann::json thinned = nlohmann::json::parse(first);
  thinned["cells"].back()["device"] = "cuda";
  write_file(home() / "edited.json", thinned.dump());
  thinned["cells"].erase(thinned["cells"].size() - 1);
  write_file(home() / "thin.json", thinned.dump());
  const std::vector<std::pair<Strings, std::string>> calls = {
      {{"merge", "1.json", "2.json"}, "not of one run"},
      {{"merge", "1.json", "3.json"}, "the number of shards"},
      {{"merge", "1.json", "./1.json"}, "both shard 1/2"},
      {{"merge", "out.json"}, "out.json is no shard"},
      {{"merge", "cut.json"}, "not a whole JSON document"},
      {{"merge", "edited.json"}, "a cell that the run does not have"},
      {{"merge", "thin.json"}, "does not hold all of its cells"},
      {{"merge", "1.json", "--json", "./1.json"}, "both read and written"}};
  for (const auto& [arguments, complaint] : calls) {
    const Outputs outputs = torchrepro(arguments);
    EXPECT_EQ(outputs.status, 2) << shell_words(arguments);
    EXPECT_THAT(outputs.err, HasSubstr(complaint));
  }
}

}  // namespace
}  // namespace torchrepro
