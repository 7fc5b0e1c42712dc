// Tests that no process outlives its cell. Every process of the case holds a shared lock, so the
// lock is free only once all of them have ended.

#include <fmt/format.h>

#include <csignal>

#include "e2e/fake_torch_case.hpp"
#include "util/contains.hpp"

namespace torchrepro {
namespace {

class Leftovers : public FakeTorchCase, public testing::WithParamInterface<bool> {
 protected:
  Leftovers() {
    write_python_case("[variants]\nends = {}\nhangs = {}\nkills_parent = {}", R"py(
import fcntl, signal
signal.signal(signal.SIGTERM, signal.SIG_IGN)
fcntl.flock(lock := open(HOME / "lock", "w"), fcntl.LOCK_SH)
if (child := os.fork()) == 0:  # The child starts a daemon, which starts another.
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

  // The shell keeps running. Otherwise the test's own supervisor would kill the leftover processes,
  // and hide that the harness had not.
  static Command in_a_shell(const Command& inner) {
    return wrapped_in({"sh", "-c", R"("$@" & echo $! >pid; wait; : >ended; sleep 600)", "sh"},
                      inner);
  }

  [[nodiscard]] Command harness(const std::string& variant, const Strings& more = {}) const {
    const char* start = GetParam() ? "--jobs=1" : "--fresh";
    Strings arguments = {"run", "demo", "--torch", "./venv", "--variant", variant, start};
    append(arguments, more);
    return command(arguments);
  }

  [[nodiscard]] bool all_are_gone() const {
    return FileLock::try_acquire(home() / "lock", FileLock::Mode::kExclusive).has_value();
  }

  // Waits for the harness to end, expects that no process is left, and returns its output.
  std::string output_without_leftovers(const Command& inner) {
    const Child shell(in_a_shell(inner), home() / "log");
    EXPECT_TRUE(wait_for_file("began") && wait_for_file("ended"));
    EXPECT_TRUE(all_are_gone());
    return read_file(home() / "log");
  }
};

TEST_P(Leftovers, NoneRemainAfterAPass) {
  EXPECT_THAT(output_without_leftovers(harness("ends")), HasSubstr("1 passed"));
}

TEST_P(Leftovers, NoneRemainAfterATimeoutThoughSigtermIsIgnored) {
  EXPECT_THAT(output_without_leftovers(harness("hangs", {"--timeout", "2"})),
              HasSubstr("still running after 2 s"));
}

TEST_P(Leftovers, NoneRemainAfterARankKillsItsSupervisorWhichIsAnError) {
  EXPECT_THAT(output_without_leftovers(harness("kills_parent")),
              AllOf(HasSubstr("a rank was lost"), HasSubstr("1 error")));
}

TEST_P(Leftovers, NoneRemainAfterTheHarnessIsInterruptedOrKilledAndNoBystanderIsHurt) {
  Child bystander({.arguments = {"sleep", "600"}}, home() / "bystander");
  for (const int signal_number : {SIGINT, SIGKILL}) {
    for (const char* file : {"began", "ended", "pid"}) fs::remove(home() / file);
    Child shell(in_a_shell(harness("hangs")), home() / "log");
    ASSERT_TRUE(wait_for_file("began"));
    EXPECT_FALSE(all_are_gone());
    kill(std::stoi(read_file(home() / "pid")), signal_number);
    ASSERT_TRUE(wait_for_file("ended"));
    EXPECT_TRUE(wait_until([this] { return all_are_gone(); })) << signal_number;
    EXPECT_FALSE(shell.poll() || bystander.poll());
  }
}

TEST_P(Leftovers, NoneRemainAfterCTestTimesOut) {
  Command inner = harness("hangs");
  write_file(home() / "CTestTestfile.cmake",
             fmt::format("add_test(hangs [=[{}]=])", join(inner.arguments, "]=] [=[")));
  inner.arguments = {TORCHREPRO_CTEST, "--timeout", "6"};
  const Child shell(in_a_shell(inner), home() / "log");
  ASSERT_TRUE(wait_for_file("began") && wait_for_file("ended"));
  EXPECT_THAT(read_file(home() / "log"), HasSubstr("Timeout"));
  EXPECT_TRUE(wait_until([this] { return all_are_gone(); }));
}

INSTANTIATE_TEST_SUITE_P(Started, Leftovers, testing::Bool(),
                         [](const auto& mode) { return mode.param ? "forked" : "fresh"; });

}  // namespace
}  // namespace torchrepro
