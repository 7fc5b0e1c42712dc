// Tests ranks that hang, crash or flood their logs, and faults of the machine such as a full disk.

#include <fmt/format.h>
#include <sqlite3.h>
#include <unistd.h>

#include <pugixml.hpp>

#include "e2e/fake_torch_case.hpp"
#include "host/find_program.hpp"

namespace torchrepro {
namespace {

using RealFaults = Sandbox;
using Faults = FakeTorchCase;
// The kernel counts out-of-memory kills for the whole machine. One would turn the timeout of a
// concurrent test into an error, so CTest runs this suite alone.
using SerialFaults = FakeTorchCase;

TEST_F(RealFaults, ADeadlockShowsWhichRankWaitsWhere) {
  write_case(R"(ranks = [2]
    variants.broken.fails = [{ waits_in = "all_reduce" }])",
             R"py(
import signal, time, torch, torch.distributed as dist
signal.signal(signal.SIGTERM, lambda *_: print("asked to stop"))
def load_data(): time.sleep(600)
dist.init_process_group("gloo")
dist.all_reduce(torch.ones(1)) if dist.get_rank() == 0 else load_data()
)py");
  const Outputs run = run_demo({"--timeout", "6"});
  ASSERT_EQ(run.ending("broken"), "timed-out reproduced") << run;
  const nlohmann::json& waiting = run.cell("broken")["failure"]["waiting"];
  EXPECT_EQ(waiting[1]["stack"].back()["function"], "load_data");
  EXPECT_THAT(waiting[0]["native_stack"].dump(), HasSubstr("c10d::Work::wait"));
  EXPECT_THAT(torchrepro({"show"}).out,
              AllOf(HasSubstr("Rank 1 was stopped in"), HasSubstr("native stack"),
                    HasSubstr("asked to stop")));
}

TEST_F(Faults, AHangIsReportedWithWhereEachRanksMainThreadWaits) {
  write_python_case("ranks = [3]\nvariants.broken.fails = [{ waits_in = 'in_background' }]", R"py(
def send(): time.sleep(600)
def receive(): time.sleep(600)
def in_background(): time.sleep(600)
import threading
threading.Thread(target=in_background, daemon=True).start()
receive() if os.environ["RANK"] == "1" else send()
)py");
  const Outputs ran = run({"--timeout", "2"});
  EXPECT_EQ(ran.ending("broken"), "timed-out different-failure");
  EXPECT_THAT(ran.out, AllOf(HasSubstr("ranks 0, 2 wait in send (case.py:4)"),
                             HasSubstr("rank 1 waits in receive (case.py:5)")));
}

TEST_F(Faults, ACrashGivesItsSignalAndBothStacks) {
  write_python_case("[variants.fixed]",
                    "import ctypes\ndef crash(): ctypes.CDLL(None).abort()\ncrash()");
  for (const char* mode : {"--jobs=1", "--fresh"}) {
    const nlohmann::json failure = run({mode}).cell("fixed")["failure"];
    EXPECT_EQ(failure["signal"], "SIGABRT");
    EXPECT_EQ(failure["stack"].back()["function"], "crash");
    EXPECT_THAT(failure["native_stack"].dump(), HasSubstr("\"abort\""));
  }
}

TEST_F(Faults, AHugeBinaryLogKeepsItsHeadAndTailAndEveryReportStaysValid) {
  const std::string flood = R"py(
os.write(1, b"the head\n")
for _ in range(2048): os.write(2, b"\xff\xfe\x00\x1b[2J\x07]]>\xef\xbf\xbe\xed\xa0" * 65536)
os.write(1, b"\nthe tail\n")
raise ValueError("\x1b]0;title\x07 \udc80 \x00")
)py";
  write_python_case("[variants.fixed]", flood);
  write_file(home() / "script.py", "import os" + flood);
  const Outputs ran =
      call_with_json({"run", "demo", "script.py", "--torch", "./venv", "--junit", "out.xml"});
  ASSERT_EQ(ran.status, 1) << ran;
  for (const nlohmann::json& cell : ran.cells) {
    EXPECT_EQ(cell["failure"]["type"], "ValueError");
    const std::string log = read_file(home() / ".torchrepro" / cell["logs"][0].get<std::string>());
    EXPECT_LT(log.size(), 3U << 20U);
    EXPECT_TRUE(log.starts_with("the head"));
    EXPECT_NE(log.find("\n[torchrepro left out 214"), std::string::npos);
    EXPECT_NE(log.find("\nthe tail\n"), std::string::npos);
  }
  EXPECT_TRUE(pugi::xml_document().load_file((home() / "out.xml").c_str()));
  for (const std::string& shown :
       {read_file(home() / "out.xml"), ran.out, ran.err, torchrepro({"show", "demo"}).out}) {
    EXPECT_TRUE(shown == printable(shown));
  }
}

// A control group below this process's own. Its limit applies only to processes that join it.
class MemoryLimit {
 public:
  explicit MemoryLimit(size_t bytes) {
    for (const std::string& line : lines_of(read_file("/proc/self/cgroup"))) {
      const Strings fields = split(line, ':');
      if (!folder_.empty() || (fields.at(1) != "memory" && !fields.at(1).empty())) continue;
      const fs::path folder =
          fmt::format("/sys/fs/cgroup/{}{}/torchrepro-test-{}", fields[1], fields.at(2), getpid());
      const fs::path limit = folder / (fields[1].empty() ? "memory.max" : "memory.limit_in_bytes");
      std::error_code refused;
      if (fs::exists(folder.parent_path() / "cgroup.procs") &&
          fs::create_directory(folder, refused) && fs::exists(limit)) {
        folder_ = folder;
        append_to_file(limit, std::to_string(bytes));
      } else {
        fs::remove(folder, refused);
      }
    }
  }
  MemoryLimit(const MemoryLimit&) = delete;
  MemoryLimit& operator=(const MemoryLimit&) = delete;
  ~MemoryLimit() { rmdir(folder_.c_str()); }

  [[nodiscard]] const fs::path& folder() const { return folder_; }

 private:
  fs::path folder_;
};

TEST_F(SerialFaults, OnlyAnOutOfMemoryKillIsReportedAsOne) {
  write_python_case("[variants.fixed]", "os.kill(os.getpid(), 9)");
  EXPECT_THAT(run().out,
              AllOf(HasSubstr("SIGKILL"), HasSubstr("1 error"), Not(HasSubstr("memory"))));

  const MemoryLimit limit(100U << 20U);
  if (limit.folder().empty() || lines_of(read_file("/proc/swaps")).size() > 1)
    GTEST_SKIP() << "it needs a memory control group of its own, and no swap";
  set_variable("GROUP", limit.folder() / "cgroup.procs");
  write_python_case("[variants.fixed]",
                    "pathlib.Path(os.environ['GROUP']).write_text('0')\nb'x' * (1 << 30)");
  const Outputs ran = run();
  EXPECT_EQ(ran.ending("fixed"), "error");
  EXPECT_THAT(ran.out, HasSubstr("out of memory: the kernel killed rank 0"));
}

TEST_F(Faults, AFullDiskIsAnErrorAndLosesNoFinishedResult) {
  make_folders(home() / "small");
  const auto on_a_small_disk = [](const Command& inner) {
    return capture(wrapped_in({"unshare", "--map-root-user", "--mount", "sh", "-c",
                               R"(mount -t tmpfs -o size=2m none small && "$@")", "sh"},
                              inner));
  };
  if (!find_program("unshare") || !on_a_small_disk(command_of("true", {})).status.ok())
    GTEST_SKIP() << "it needs a mount namespace";
  write_python_case("[variants]\nfirst = {}\nfills = {}", R"py(
if VARIANT == "fills":
    try: open(HOME / "small/ballast", "ab", 0).write(b"x" * (4 << 20))
    except OSError: pass
    try: torchrepro.check("loss", False, "x" * 9000)
    except AssertionError: pass
)py");
  for (const char* variable : {"TORCHREPRO_RESULTS", "TMPDIR"}) {
    Command inner =
        command({"run", "demo", "--torch", "./venv", "-j", "1", "--fresh", "--json", "-"});
    inner.variables[variable] = home() / "small";
    const Captured ran = on_a_small_disk(inner);
    EXPECT_EQ(ran.status.code, 3) << ran.errors;
    const Outputs written{.cells = nlohmann::json::parse(ran.output)["cells"]};
    EXPECT_EQ(written.ending("first"), "passed passed");
    EXPECT_EQ(written.ending("fills"), "error");
    EXPECT_THAT(ran.errors, testing::ContainsRegex("No space left|is full"));
  }
}

TEST_F(Faults, ADamagedStoreIsReportedAndLeftAsItIs) {
  write_python_case("[variants.fixed]", "");
  ASSERT_EQ(run().status, 0);
  const fs::path file = home() / ".torchrepro/results.sqlite";
  sqlite3* database = nullptr;
  sqlite3_open(file.c_str(), &database);
  const char* truncate = "UPDATE cells SET result = substr(result, 1, 99)";
  EXPECT_EQ(sqlite3_exec(database, truncate, nullptr, nullptr, nullptr), SQLITE_OK);
  sqlite3_close(database);
  EXPECT_THAT(torchrepro({"show"}).err, HasSubstr("damaged"));
  EXPECT_EQ(run({"--reuse"}).cell("fixed")["cached"], false);
  EXPECT_EQ(torchrepro({"show"}).status, 0);

  write_file(file, std::string(8192, 'x'));
  const Outputs damaged = run();
  EXPECT_EQ(damaged.status, 3);
  EXPECT_THAT(damaged.err, HasSubstr("move it aside"));
  EXPECT_EQ(read_file(file), std::string(8192, 'x'));
}

TEST_F(Faults, TwoRunsShareACacheAndAStore) {
  write_python_case("[variants]\na = {}\nb = {}\nc = {}", R"py(
(HOME / os.environ["OWN"]).touch()
while not (HOME / "first").exists() or not (HOME / "second").exists(): time.sleep(0.01)
)py");
  const auto start = [this](const std::string& name) {
    return Child(command({"run", "demo", "--torch", "./venv", "--env", "OWN=" + name}),
                 home() / "log");
  };
  Child first = start("first");
  Child second = start("second");
  EXPECT_TRUE(wait_for_exit(first).ok() && wait_for_exit(second).ok()) << read_file(home() / "log");
  for (int cell = 1; cell <= 6; ++cell) {
    EXPECT_THAT(torchrepro({"show", "--cell", std::to_string(cell)}).out,
                AllOf(HasSubstr("passed"), Not(HasSubstr("is gone"))));
  }
}

}  // namespace
}  // namespace torchrepro
