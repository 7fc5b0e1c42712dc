// Tests `run --shard` and `merge`. The unit tests of store/shards.cpp cover refused files.

#include <fmt/format.h>

#include "e2e/fake_torch_case.hpp"

namespace torchrepro {
namespace {

class Shards : public FakeTorchCase {
 protected:
  Shards() {
    make_venv("new", "2.10.0");
    write_python_case("ranks = [1, 2]\n[variants]\ngood = {}\nbad = {}",
                      "print('I am', VARIANT)\ntorchrepro.check('name', VARIANT == 'good')");
  }

  // The shard's store is deleted afterwards, as if it had run on another machine.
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

TEST_F(Shards, MergingThemGivesTheWholeRunWithItsLogs) {
  for (const int index : {1, 2, 3}) EXPECT_THAT(shard(index, 3).out, Not(HasSubstr("8 cells")));
  write_file(home() / "2.json",
             "\xEF\xBB\xBF" + replace_all(read_file(home() / "2.json"), "\n", "\r\n"));
  const Outputs merged =
      call_with_json({"merge", "3.json", "1.json", "2.json", "--junit", "junit.xml"});
  EXPECT_EQ(merged.status, 1) << merged;
  EXPECT_THAT(read_file(home() / "junit.xml"), HasSubstr(R"(tests="8" failures="4")"));
  EXPECT_THAT(
      torchrepro({"show", "demo", "--variant", "bad", "--torch", "2.10", "--ranks", "2"}).out,
      HasSubstr("I am bad"));
  EXPECT_EQ(matrix_in(merged), matrix_in(torchrepro({"run", "demo", "--torch", "./venv,./new"})));
}

TEST_F(Shards, AMissingShardIsAnErrorEvenIfItHadNoCells) {
  write_python_case("[variants.good]", "");
  ASSERT_EQ(shard(1, 2, "./venv").status, 77);
  ASSERT_EQ(shard(2, 2, "./venv").status, 0);
  const Outputs outputs = torchrepro({"merge", "2.json"});
  EXPECT_EQ(outputs.status, 3);
  EXPECT_THAT(outputs.err, HasSubstr("shard 1/2"));
}

TEST_F(Shards, AShardThatCannotRunRemovesOnlyAnEarlierShardsFile) {
  shard(1, 1);
  EXPECT_EQ(shard(1, 1, "./absent").status, 2);
  EXPECT_FALSE(fs::exists(home() / "1.json"));
  write_file(home() / "1.json", R"({"mine": 1})");
  shard(1, 1, "./absent");
  EXPECT_TRUE(fs::exists(home() / "1.json"));
}

TEST_F(Shards, MergeDoesNotOverwriteItsInput) {
  shard(1, 1, "./venv");
  const Outputs outputs = torchrepro({"merge", "1.json", "--json", "./1.json"});
  EXPECT_EQ(outputs.status, 2);
  EXPECT_THAT(outputs.err, HasSubstr("both read and written"));
}

}  // namespace
}  // namespace torchrepro
