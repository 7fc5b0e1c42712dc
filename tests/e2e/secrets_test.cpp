// Tests that passwords and the caller's variables are neither shown nor stored, and that no other
// host can reach a cell.

#include "e2e/fake_torch_case.hpp"

namespace torchrepro {
namespace {

constexpr const char* kSecret = "hunter2-hunter2";

class KeptSecret : public FakeTorchCase {
 protected:
  // Runs the command with every kind of output, and returns the places that have the secret.
  Strings leaks_of(Strings words) {
    words.insert(words.begin() + 1,
                 {"--torch", "./venv", "--json", "out/run.json", "--junit", "out/run.xml"});
    set_variable("TORCHREPRO_RESULTS", home() / "out/store");
    last = torchrepro(words);
    Strings leaks;
    if ((last.out + last.err).find(kSecret) != std::string::npos)
      leaks.emplace_back("the terminal");
    for (const auto& entry : fs::recursive_directory_iterator(home() / "out")) {
      const std::string content = entry.is_regular_file() ? read_file(entry) : "";
      if ((entry.path().string() + content).find(kSecret) != std::string::npos)
        leaks.push_back(entry.path());
    }
    return leaks;
  }

  Outputs last;
};

using Rendezvous = Sandbox;

TEST_F(KeptSecret, AVariableThatIsPassedOnReachesTheTargetAndNothingElse) {
  set_variable("MY_VALUE", kSecret);
  write_python_case("variants.broken.fails = [{ type = 'KeyError', message = 'hunter.-hunter' }]",
                    R"py(
value = os.environ["MY_VALUE"]
for part in (value[:5], value[5:]): print(part, end="", flush=True); time.sleep(0.1)
torchrepro.record("settings", {"value": value})
raise KeyError(value)
)py");
  EXPECT_THAT(leaks_of({"run", "demo", "--env", "MY_VALUE"}), IsEmpty());
  EXPECT_EQ(last.status, 0) << last;
  const auto cell = nlohmann::json::parse(read_file(home() / "out/run.json"))["cells"][0];
  EXPECT_THAT(cell["command"], HasSubstr(R"(MY_VALUE="$MY_VALUE")"));
  EXPECT_THAT(capture(command_of("sh", {"-c", cell["command"]})).output, HasSubstr(kSecret));

  const std::string assignment = std::string("HF_TOKEN=") + kSecret;
  EXPECT_THAT(leaks_of({"run", "--env", assignment, "--", "sh", "-c",
                        std::string("echo ") + kSecret + "; false"}),
              IsEmpty());
  EXPECT_EQ(last.status, 1) << last;
}

TEST_F(KeptSecret, APasswordInAUrlIsRedactedWhereverTheUrlCameFrom) {
  const std::string url = std::string("file://me:") + kSecret + "@localhost/x.whl";
  write_file(home() / "script.py", "");
  write_file(home() / "needs.txt", "x @ " + url);
  EXPECT_THAT(leaks_of({"run", "script.py", "--with", "x @ " + url}), IsEmpty());
  EXPECT_THAT(last.out, HasSubstr("cannot install x @ file://localhost/x.whl"));
  EXPECT_THAT(leaks_of({"run", "script.py", "--with-requirements", "needs.txt"}), IsEmpty());
  EXPECT_EQ(last.status, 3);
  EXPECT_THAT(leaks_of({"run", "script.py", "--no-such-option=" + url}), IsEmpty());
  EXPECT_EQ(last.status, 2);
  set_variable("DATA_URL", url);
  EXPECT_THAT(leaks_of({"run", "--", "sh", "-c", "echo $DATA_URL; false"}), IsEmpty());
  EXPECT_EQ(last.status, 1);
}

TEST_F(Rendezvous, ListensOnLoopbackOnly) {
  const std::string source = R"py(
import os, torch.distributed as dist, torchrepro
dist.init_process_group("gloo")
port = f":{int(os.environ['MASTER_PORT']):04X}"
sockets = [line.split() for table in ("tcp", "tcp6") if os.path.exists(f"/proc/net/{table}")
           for line in open(f"/proc/net/{table}")]
listening = [each[1] for each in sockets if each[3] == "0A" and each[1].endswith(port)]
torchrepro.check("only loopback", listening == ["0100007F" + port], str(listening))
dist.barrier()
dist.destroy_process_group()
)py";
  write_case("ranks = [2]\n[variants.fixed]", source);
  write_file(home() / "script.py", source);
  const Outputs outputs = torchrepro(
      {"run", "demo", "script.py", "--torch", "2.7.1,2.14.1", "--ranks", "2", "--require-checks"});
  EXPECT_THAT(outputs.out, HasSubstr("4 passed")) << outputs;
}

}  // namespace
}  // namespace torchrepro
