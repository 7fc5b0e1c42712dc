#include "judge/failure_signature.hpp"

#include <csignal>

#include "fakes/test_support.hpp"
#include "judge/evidence.hpp"
#include "judge/root_cause.hpp"
#include "logs/traceback.hpp"

namespace torchrepro {
namespace {

Result result_of(RankReport report, const std::string& errors = "",
                 const std::string& output = "") {
  blame_failed_test(report);
  add_evidence(report, errors, output);
  const Fault fault = faults_in({.ranks = {report}}).at(0);
  return {.judgement = {.outcome = fault.outcome, .failure = fault.failure}};
}

Result raised(Chain chain) {
  return result_of({.channel = {.reported_failure = true, .chain = std::move(chain)},
                    .process = {.exit = ExitStatus{.code = 1}}});
}
Result exited(int code, const std::string& log) {
  return result_of({.process = {.exit = ExitStatus{.code = code}}}, log);
}
Exception error(const std::string& message, const char* type = "RuntimeError") {
  return {.type = type, .message = message};
}

// The pattern that a report gives for `git bisect` must find its own failure, and no other.
bool same(const Result& a, const Result& b) {
  const Pattern pattern(FailureSignature(a).as_pattern());
  const bool is_seen = FailureSignature(a).is_seen_in(FailureSignature(b));
  EXPECT_TRUE(is_found_in(pattern, a, "")) << pattern.source();
  EXPECT_EQ(is_found_in(pattern, b, ""), is_seen) << pattern.source();
  return is_seen;
}
bool same(const std::string& a, const std::string& b) {
  return same(raised({error(a)}), raised({error(b)}));
}

TEST(FailureSignature, IgnoresPathsAddressesNumbersAndRankPrefixes) {
  EXPECT_TRUE(same("cannot import 'x' (/a/py3.12/m.py)", "cannot import 'x' (/other/place/m.py)"));
  EXPECT_TRUE(same("no file out/run/a.pt here", "no file /tmp/tmpab_3kq9z/b.pt here"));
  EXPECT_TRUE(same("<Mesh object at 0x7f3a> is stale", "<Mesh object at 0x55bc10> is stale"));
  EXPECT_TRUE(same("got [0.0, 1.5e-3, -2] for s0", "got [nan] for s77"));
  EXPECT_TRUE(same("\nwas false.  (Is it buf3?)", "was false. (Is it buf12?)"));
  EXPECT_TRUE(same("no 'buf3' in 'tmpab_3kq9z'", "no 'buf12' in 'tmpzz81aaaa'"));
  EXPECT_TRUE(same("[rank0]: it broke", "[rank13]: it broke"));
  EXPECT_TRUE(same("broken on 2.8.0", "broken on 2.9.1+cu128"));
  EXPECT_TRUE(same("it broke\nSet TORCH_LOGS for more", "it broke\n\nPlease report this"));
  EXPECT_TRUE(
      same("size mismatch at index 0", "Guard failed: size mismatch at index 1. Try again"));
}

TEST(FailureSignature, KeepsWhatTellsTwoBugsApart) {
  EXPECT_FALSE(
      same("argument 2 is longer than argument 1", "argument 2 is shorter than argument 1"));
  EXPECT_FALSE(
      same("got an unexpected keyword argument 'a'", "got an unexpected keyword argument 'b'"));
  EXPECT_FALSE(same("there is no operator named add", "there is no operator named addmm"));
  EXPECT_FALSE(same("backend raised:\nTypeError: one", "backend raised:\nValueError: other"));
  EXPECT_FALSE(same("no kernel for float16", "no kernel for float64"));
  EXPECT_FALSE(
      same("\nC++ compile error\n\nOutput:\n/t/a.cpp:1:9: fatal error: omp.h: No such file",
           "\nC++ compile error\n\nOutput:\nerror: no member named x"));
  EXPECT_FALSE(same("'layer1.weight'", "'layer2.weight'"));
  EXPECT_FALSE(same("use CPU/CUDA", "use read/write"));
  EXPECT_FALSE(same(raised({error("boom", "TypeError")}), raised({error("boom", "ValueError")})));
}

TEST(FailureSignature, LooksAlongTheChain) {
  const Exception cause = error("'NoneType' is not subscriptable", "TypeError");
  EXPECT_TRUE(same(raised({error("guards failed", "Old"), cause}),
                   raised({error("other words", "New"), cause})));
  EXPECT_TRUE(same(raised({error("guards failed"), cause}), raised({cause})));
  EXPECT_FALSE(same(raised({error("compile failed"), cause}),
                    raised({error("compile failed"), error("no compiler")})));
  const Exception cache_miss = {.type = "KeyError", .message = "'key'", .handled = true};
  EXPECT_FALSE(
      same(raised({error("one bug"), cache_miss}), raised({error("another"), cache_miss})));
  EXPECT_TRUE(same(
      raised(
          {error("Caught it in worker 0.\nOriginal Traceback (most recent call last):\n"
                 "  File \"d.py\", line 3, in get\nTypeError: 'NoneType' is not subscriptable\n")}),
      raised({cause})));
}

TEST(FailureSignature, AMessageThatSaysNothingIsKnownByItsPlace) {
  const auto asserted = [](const std::string& message, const char* file, int line) {
    return raised({{.type = "AssertionError",
                    .message = message,
                    .frames = {{.file = file, .line = line, .function = "f"},
                               {.file = "/s/torch/testing/_c.py", .line = 1}}}});
  };
  EXPECT_TRUE(same(asserted("", "/a/repro.py", 5), asserted("", "/a/repro.py", 5)));
  EXPECT_FALSE(same(asserted("", "/a/repro.py", 5), asserted("", "/a/repro.py", 9)));
  EXPECT_FALSE(same(asserted("Tensor-likes are not close!", "r.py", 5),
                    asserted("Tensor-likes are not close!", "r.py", 9)));
  EXPECT_TRUE(same(asserted("", "/old/torch/nn.py", 5), asserted("", "/new/torch/nn.py", 90)));
}

TEST(FailureSignature, WithoutAnExceptionItIsTheSignalOrTheStatusAndFinalLines) {
  const auto crashed = [](int signal) {
    return result_of({.process = {.exit = ExitStatus{.signal = signal}}});
  };
  EXPECT_TRUE(same(crashed(SIGSEGV), exited(139, "Fatal Python error: Segmentation fault\n")));
  EXPECT_FALSE(same(crashed(SIGSEGV), crashed(SIGABRT)));
  EXPECT_TRUE(
      same(exited(1, "off by 3\n"), exited(1, "off by 4\nx.py:1: FutureWarning: old\n  f()\n")));
  EXPECT_FALSE(same(exited(1, "off by 3\n"), exited(1, "this torch is too old\n")));
  EXPECT_FALSE(same(exited(1, ""), exited(2, "")));
}

TEST(Evidence, ComesFromSubprocessesAndTestsBeforeTheLog) {
  const Raised lost{.chain = {error("Connection closed by peer")}};
  const Raised cause{.chain = {error("boom")}};
  const Result under_torchrun =
      result_of({.channel = {.reported_failure = true,
                             .chain = {error("x.py FAILED", "ChildFailedError")},
                             .raised = {lost, cause}},
                 .process = {.exit = ExitStatus{.code = 1}}});
  EXPECT_EQ(FailureSignature(under_torchrun).text(), "RuntimeError: boom");

  const Result tests = result_of({.channel = {.raised = {{.chain = {error("first")}, .test = "t"},
                                                         {.chain = {error("boom")}, .test = "t"}}},
                                  .process = {.exit = ExitStatus{.code = 1}}});
  EXPECT_EQ(tests.judgement.failure->message, "first");
  EXPECT_TRUE(same(under_torchrun, tests));
  EXPECT_TRUE(is_found_in(Pattern("RuntimeError: boom"), tests, ""));

  RankReport passed{.channel = {.raised = {cause}}, .process = {.exit = ExitStatus{}}};
  add_evidence(passed, "Traceback (most recent call last):\nValueError: only printed\n");
  EXPECT_THAT(faults_in({.ranks = {passed}}), IsEmpty());
}

TEST(Evidence, AToleratedExceptionDoesNotHideWhyTheProcessGaveUp) {
  const std::string logged =
      "Traceback (most recent call last):\n  File \"a.py\", line 1, in f\nOSError: no cache\n";
  EXPECT_TRUE(same(exited(1, logged), exited(1, logged)));
  EXPECT_FALSE(same(exited(1, logged + "gradients are wrong\n"), exited(1, logged + "too old\n")));
  EXPECT_FALSE(FailureSignature(exited(1, logged)).is_seen_in(FailureSignature(exited(5, logged))));
  const RankReport failed{.process = {.exit = ExitStatus{.code = 1}}};
  EXPECT_FALSE(same(result_of(failed, "wrong\n", "checking\n"),
                    result_of(failed, "too old\n", "checking\n")));
  EXPECT_FALSE(same(result_of(failed, "checking\n", "wrong\n"),
                    result_of(failed, "checking\n", "too old\n")));
}

TEST(Evidence, MatchLooksAtTheLogOnlyIfNothingWasRaised) {
  EXPECT_TRUE(is_found_in(Pattern("wanted"), exited(1, ""), "the wanted line"));
  EXPECT_FALSE(is_found_in(Pattern("wanted"), raised({error("boom")}), "the wanted line"));
}

TEST(Tracebacks, AreReadAsTorchrunPrintsThem) {
  const std::vector<Chain> chains = tracebacks_in(
      "[rank1]: Traceback (most recent call last):\r\n"
      "[rank1]:   File \"/a b/x.py\", line 7, in <module>\r\n"
      "[rank1]:     f()\r\n"
      "[rank1]:     ^^^\r\n"
      "[rank1]: KeyError: 'k'\r\n"
      "[rank1]: \r\n"
      "[rank1]: The above exception was the direct cause of the following exception:\r\n\r\n"
      "[rank1]: Traceback (most recent call last):\r\n"
      "[rank1]: \x1b[35mtorch._dynamo.exc.Failed\x1b[0m: backend raised:\r\n"
      "[rank1]: KeyError: 'k'\r\n"
      "Traceback (most recent call last):\n"
      "AssertionError\n"
      "Traceback (most recent call last):");
  ASSERT_EQ(chains.size(), 2U);
  EXPECT_EQ(chains[0].at(0).module, "torch._dynamo.exc");
  EXPECT_EQ(chains[0].at(0).message, "backend raised:\nKeyError: 'k'");
  EXPECT_EQ(chains[0].at(1).frames.at(0).file, "/a b/x.py");
  EXPECT_EQ(chains[1].at(0).type, "AssertionError");
}

}  // namespace
}  // namespace torchrepro
