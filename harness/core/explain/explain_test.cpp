// These tests compare two small folders of Python files in place of two versions of torch.

#include "explain/explain.hpp"

#include "envs/installed_source_tree.hpp"
#include "fakes/test_support.hpp"
#include "host/files.hpp"

namespace torchrepro {
namespace {

class Explain : public testing::Test {
 protected:
  void old_file(const char* name, const std::string& text) {
    write_file(older_.path() / name, text);
  }
  void new_file(const char* name, const std::string& text) {
    write_file(newer_.path() / name, text);
  }
  [[nodiscard]] Frame at(const char* name, int line, const char* function = "") const {
    return {
        .file = (finds_fix ? older_ : newer_).path() / name, .line = line, .function = function};
  }

  Explanation of(const std::optional<Exception>& exception) {
    Result failed;
    if (exception) failed.judgement.failure = {.chain = {*exception}};
    const TorchSource older{
        .label = "2.1",
        .tree = std::make_shared<InstalledSourceTree>(older_.path(), python_for_parsing())};
    const TorchSource newer{
        .label = "2.2",
        .tree = std::make_shared<InstalledSourceTree>(newer_.path(), python_for_parsing())};
    return explain({.good = finds_fix ? newer : older,
                    .bad = finds_fix ? older : newer,
                    .bad_is_older = finds_fix,
                    .failed = &failed,
                    .calls_on = [this](bool) { return calls; }});
  }

  static std::string first_diff(const Explanation& explanation) {
    return join(explanation.hunks.at(0).lines, "\n");
  }

  bool finds_fix = false;
  std::vector<Call> calls;

 private:
  TempFolder older_;
  TempFolder newer_;
};

TEST_F(Explain, TheHunkAtTheFailingLineComesFirstAndAlwaysRunsForwards) {
  old_file("a.py", "def f(x):\n  log(1)\n  a = 1\n  b = 2\n  return zip(a, b)\n");
  new_file("a.py", "def f(x: int):\n  log(2)\n  a = 1\n  b = 2\n  return zip(a, b, strict=True)\n");
  for (const bool fix : {false, true}) {
    finds_fix = fix;
    const Explanation found = of(Exception{
        .message = "too short", .frames = {{.file = "/my.py", .line = 1}, at("a.py", 5)}});
    EXPECT_EQ(first_diff(found), "  b = 2\n- return zip(a, b)\n+ return zip(a, b, strict=True)");
    EXPECT_EQ(found.hunks[0].file + ":" + std::to_string(found.hunks[0].line), "torch/a.py:5");
  }
}

TEST_F(Explain, AFunctionThatOnlyTheMessageNamesIsFound) {
  old_file("a.py",
           "class B:\n  def __init__(self, v): pass\nclass A:\n  def __init__(\n    self,\n    "
           "loud=1,\n  ): pass\n");
  new_file(
      "a.py",
      "class B:\n  def __init__(self, w): pass\nclass A:\n  def __init__(\n    self,\n  ): pass\n");
  const Explanation found =
      of(Exception{.message = "A.__init__() got an unexpected keyword argument 'loud'"});
  EXPECT_THAT(first_diff(found), HasSubstr("-   loud=1,"));
  EXPECT_EQ(found.hunks.size(), 1U);
}

TEST_F(Explain, FollowsAFunctionOrAStatementThatMoved) {
  old_file("a.py",
           "def whole(g):\n  prepare(g)\n  return config.partition_fn(graph, inputs, outputs=n)\n");
  new_file("b.py",
           "def whole(g):\n  prepare(g)\n  return config.partition_fn(graph, inputs, outputs=n, "
           "extra=1)\n");
  new_file("c.py",
           "def part():\n  x()\n  y()\n  z = config.partition_fn(graph, inputs, outputs=n, "
           "extra=1)\n  while z: z = w(z, z)\n");
  for (const Frame& frame : {at("b.py", 3), at("c.py", 4)}) {
    const Explanation found = of(Exception{.message = "boom", .frames = {frame}});
    EXPECT_THAT(first_diff(found), AllOf(HasSubstr("outputs=n)"), HasSubstr("extra=1)")));
    EXPECT_EQ(found.hunks[0].moved_from, "torch/a.py in whole");
  }
}

TEST_F(Explain, SaysWhereANameWentOrThatItHasNoCounterpart) {
  old_file("m.py", "def _scale(x):\n  return x * 2\ndef _gone():\n  return unique(thing)\n");
  new_file("m.py", "");
  new_file("inner/m.py", "def _scale(x):\n  return x * 2\n");
  EXPECT_THAT(of(Exception{.message = "cannot import name '_scale' from 'torch.m'"}).remarks,
              ElementsAre("_scale moved from torch/m.py to torch/inner/m.py."));
  EXPECT_THAT(of(Exception{.message = "module 'torch.m' has no attribute '_gone'"}).remarks,
              ElementsAre("_gone is in torch/m.py of 2.1, and has no counterpart in 2.2."));
}

TEST_F(Explain, AFileWithASyntaxErrorIsNamedAndNotTakenForRemoved) {
  old_file("a.py", "def f():\n  return compute_total(first, second) +\n");
  new_file("a.py", "def f():\n  return compute_total(first, second)\n");
  const Explanation found = of(Exception{.message = "boom", .frames = {at("a.py", 2)}});
  EXPECT_THAT(found.hunks, IsEmpty());
  EXPECT_THAT(found.remarks,
              testing::Contains(HasSubstr("torch/a.py of 2.1 is not valid Python (line 2: ")));
  EXPECT_THAT(join(found.remarks, "\n"), Not(HasSubstr("no counterpart")));
}

TEST_F(Explain, AChangedValueIsLookedForInWhatWasCalled) {
  old_file("a.py", "def used():\n  return 1\ndef unused():\n  return 1\ndef same():\n  return 1\n");
  new_file("a.py", "def used():\n  return 2\ndef unused():\n  return 2\ndef same():\n  return 1\n");
  calls = {{.function = at("a.py", 1, "used"), .depth = 1}};
  const Explanation found = of(std::nullopt);
  ASSERT_EQ(found.hunks.size(), 1U);
  EXPECT_EQ(found.hunks[0].function, "used");

  calls = {{.function = at("a.py", 5, "same"), .depth = 1}};
  EXPECT_THAT(of(std::nullopt).hunks, IsEmpty());
}

}  // namespace
}  // namespace torchrepro
