// No process outlives its cell. Each process of a case holds a lock, which is free once all are
// gone.

#include <fmt/format.h>

#include <csignal>

#include "e2e/quick_cases.hpp"

namespace torchrepro {
namespace {

class Leftovers : public QuickCases, public testing::WithParamInterface<bool> {
 protected:
  Leftovers() {
    write_quick_case("[variants]\nends = {}\nhangs = {}\nkills_parent = {}", R"py(
import fcntl, signal
signal.signal(signal.SIGTERM, signal.SIG_IGN)
fcntl.flock(lock := open(HOME / "lock", "w"), fcntl.LOCK_SH)
if (child := os.fork()) == 0:  # a daemon, and beneath it another
    for _ in range(2):
        os.setsid()
        if os.fork() == 0: continue
        if _ == 0: os._exit(0)
        break
    (HOME / "began").touch()
    time.sleep(600)
os.waitpid(child, 0)
while not (HOME / "began").exists(): time.sleep(0.01)
if VARIANT == "kills_parent": os.kill(os.getppid(), 9)
if VARIANT != "ends": time.sleep(600)
)py");
  }

  static Strings options(const std::string& variant) {
    return {"--variant", variant, GetParam() ? "--jobs=1" : "--fresh"};
  }

  // The shell stays, so that the test's own keeper does not do the harness's work for it.
  static Command in_a_shell(Command inner) {
    inner.arguments.insert(inner.arguments.begin(),
                           {"sh", "-c", R"("$@" & echo $! >pid; wait; : >ended; sleep 600)", "sh"});
    return inner;
  }

  [[nodiscard]] Command harness(const std::string& variant, const Strings& more = {}) const {
    Strings words = {"run", "demo", "--torch", "./venv"};
    for (const Strings& list : {options(variant), more})
      words.insert(words.end(), list.begin(), list.end());
    return command(words);
  }

  [[nodiscard]] bool all_are_gone() const {
    return FileLock::try_acquire(home() / "lock", FileLock::Mode::kExclusive).has_value();
  }

  // After the harness has ended by itself.
  std::string output_without_leftovers(const Command& inner) {
    const Child shell(in_a_shell(inner), home() / "log");
    EXPECT_TRUE(appears("began") && appears("ended"));
    EXPECT_TRUE(all_are_gone());
    return read_file(home() / "log");
  }
};

TEST_P(Leftovers, NoneAfterAPass) {
  EXPECT_THAT(output_without_leftovers(harness("ends")), HasSubstr("1 passed"));
}

TEST_P(Leftovers, NoneAfterATimeoutThoughSigtermIsIgnored) {
  EXPECT_THAT(output_without_leftovers(harness("hangs", {"--timeout", "2"})),
              HasSubstr("still running after 2 s"));
}

TEST_P(Leftovers, NoneAndNoVerdictAfterARankKillsItsKeeper) {
  EXPECT_THAT(output_without_leftovers(harness("kills_parent")),
              AllOf(HasSubstr("a rank was lost"), HasSubstr("1 error")));
}

TEST_P(Leftovers, NoneAfterTheHarnessIsInterruptedOrKilledAndNoBystanderIsHurt) {
  Child bystander({.arguments = {"sleep", "600"}}, home() / "bystander");
  for (const int signal_number : {SIGINT, SIGKILL}) {
    for (const char* file : {"began", "ended", "pid"}) fs::remove(home() / file);
    Child shell(in_a_shell(harness("hangs")), home() / "log");
    ASSERT_TRUE(appears("began"));
    EXPECT_FALSE(all_are_gone());
    kill(std::stoi(read_file(home() / "pid")), signal_number);
    ASSERT_TRUE(appears("ended"));
    EXPECT_TRUE(eventually([this] { return all_are_gone(); })) << signal_number;
    EXPECT_FALSE(shell.poll() || bystander.poll());
  }
}

TEST_P(Leftovers, NoneAfterCTestTimesOut) {
  Command inner = harness("hangs");
  write_file(home() / "CTestTestfile.cmake",
             fmt::format("add_test(hangs [=[{}]=])", join(inner.arguments, "]=] [=[")));
  inner.arguments = {TORCHREPRO_CTEST, "--timeout", "6"};
  const Child shell(in_a_shell(inner), home() / "log");
  ASSERT_TRUE(appears("began") && appears("ended"));
  EXPECT_THAT(read_file(home() / "log"), HasSubstr("Timeout"));
  EXPECT_TRUE(eventually([this] { return all_are_gone(); }));
}

INSTANTIATE_TEST_SUITE_P(Started, Leftovers, testing::Bool(),
                         [](const auto& mode) { return mode.param ? "forked" : "fresh"; });

}  // namespace
}  // namespace torchrepro
