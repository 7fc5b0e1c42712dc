#include "logs/traceback.hpp"

#include "fakes/test_support.hpp"
#include "logs/log.hpp"

namespace torchrepro {
namespace {

constexpr const char* kHeadingLine = "Traceback (most recent call last):\n";

std::string frame_of(const std::string& function, const std::string& source = "run()") {
  return "  File \"/a b/x.py\", line 7, in " + function + "\n    " + source + "\n";
}

// Returns the functions that `match` sees for the last ValueError in the log.
Strings functions_in_log(const std::string& text) {
  const std::vector<LoggedException> logged = exceptions_in_log(text, {"ValueError"});
  Strings functions;
  for (const Frame& frame : logged.at(logged.size() - 1).exception.frames)
    functions.push_back(frame.function);
  return functions;
}

TEST(TracebackParser, TextBeforeTheHeadingAloneDoesNotHideWhereTheTracebackEnds) {
  const std::string text = std::string("ERROR:root:") + kHeadingLine + frame_of("send") +
                           "KeyError: 1\n" + kHeadingLine + frame_of("load") + "ValueError: x\n";
  const std::vector<Chain> chains = tracebacks_in(text);
  ASSERT_EQ(chains.size(), 2U);
  EXPECT_EQ(chains[0].at(0).type, "KeyError");
  EXPECT_EQ(chains[0].at(0).frames.at(0).line, 7);
  EXPECT_EQ(functions_in_log(text), Strings{"load"});
}

TEST(TracebackParser, ADamagedTracebackHasFramesButGivesNoChain) {
  const std::string start = kHeadingLine + frame_of("send");
  for (const std::string& text :
       {start + "step 3 of 9\nValueError: x", start + "\nValueError: x",
        "pod | " + replace_all(start, "\n", "\npod | ") + "ValueError: x"}) {
    EXPECT_THAT(tracebacks_in(text), IsEmpty()) << text;
    EXPECT_EQ(functions_in_log(text), Strings{"send"}) << text;
  }
}

TEST(TracebackParser, ALineOfSourceIsNotTakenForLayout) {
  for (const char* source : {"run()  # === step ===", "check('a.py:3: in f')",
                             "print('Traceback (most recent call last):')"}) {
    const std::vector<Chain> chains =
        tracebacks_in(kHeadingLine + frame_of("pkg.send", source) + "ValueError: x\n");
    ASSERT_EQ(chains.size(), 1U) << source;
    ASSERT_EQ(chains[0].at(0).frames.size(), 1U) << source;
    EXPECT_EQ(chains[0][0].frames[0].function, "pkg.send");
  }
}

TEST(TracebackParser, ATracebackQuotedInAMessageStartsNoChain) {
  const std::string text = kHeadingLine + frame_of("wait") + "RuntimeError: " + kHeadingLine +
                           frame_of("send") + "ValueError: x\n";
  const std::vector<Chain> chains = tracebacks_in(text);
  ASSERT_EQ(chains.size(), 1U);
  EXPECT_EQ(chains[0].at(0).type, "RuntimeError");
  EXPECT_EQ(functions_in_log(text), (Strings{"wait", "send"}));
}

}  // namespace
}  // namespace torchrepro
