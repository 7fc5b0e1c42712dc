// Measures the speed of `torchrepro run`. docs/contributing.md has the method and the figures.
//
//   runner_benchmark [matrix] [ctest] [reuse] [repeat] [scale] [disk] [--torch LIST]

#include <fmt/format.h>

#include <algorithm>
#include <iostream>

#include "catalog/catalog.hpp"
#include "config.hpp"
#include "host/files.hpp"
#include "host/locations.hpp"
#include "host/machine.hpp"
#include "process/child.hpp"
#include "util/contains.hpp"
#include "util/interrupt.hpp"
#include "util/json.hpp"

namespace torchrepro {
namespace {

class Benchmark {
 public:
  explicit Benchmark(std::string torch) : torch_(std::move(torch)) {}

  void matrix() const {
    Strings arguments = {"--env", "TORCHINDUCTOR_CACHE_DIR=" + (folder() / "kernels").string()};
    for (const Case& each : find_cases({}, catalog_folder())) {
      if (each.language == Language::kPython) arguments.push_back(each.name);
    }
    // This untimed run installs torch, and fills the kernel cache that the timed runs share.
    seconds_of(run_command(arguments));
    const double own = seconds_of(run_command(arguments));
    const Json ran = cells();
    double cpu = 0;
    for (const Json& cell : ran) cpu += cell.at("cpu_seconds").get<double>();
    const double lower_bound = cpu / usable_cores();
    fmt::print("{} Python cells on {} cores\ntorchrepro run: {:.1f} s\nlower bound: {:.1f} s\n",
               ran.size(), usable_cores(), own, lower_bound);
    std::fflush(stdout);
    const double separate = seconds_of(ctest_command(ran));
    fmt::print("a process for each test: {:.1f} s ({:.1f} times torchrepro run)\n", separate,
               separate / own);
    fmt::print("torchrepro run over the lower bound: {:.2f}\n", own / lower_bound);
  }

  // The build's own tests always run on the versions that it was configured with.
  void ctest() const {
    const Command run = run_command({"--no-project", "--require-checks"}, config::kDefaultTorch);
    seconds_of(run);  // This builds the C++ cases and fills the kernel caches.
    const double own = seconds_of(run);
    const double separate = seconds_of(
        {.arguments = {TORCHREPRO_CTEST, "-L", "cases", "-j", std::to_string(usable_cores())},
         .folder = TORCHREPRO_BUILD});
    fmt::print("{} cells\ntorchrepro run: {:.1f} s\nctest -L cases: {:.1f} s ({:.2f} times)\n",
               cells().size(), own, separate, separate / own);
  }

  void repeat() const {
    for (const char* name : {"forward.py", "train.py"}) {
      const fs::path script = fs::path(config::kRoot) / "tools/runner_benchmark" / name;
      const Command own = run_command({"--no-project", script, "--repeat", "20"}, newest_torch());
      Command fresh = own;
      fresh.arguments.emplace_back("--fresh");
      seconds_of(own);
      const double fresh_seconds = seconds_of(fresh);
      const double own_seconds = seconds_of(own);
      fmt::print("{} 20 times: {:.1f} s, and {:.1f} s in new processes ({:.1f} times)\n", name,
                 own_seconds, fresh_seconds, fresh_seconds / own_seconds);
    }
  }

  // uv is told to copy, as pip does, so that its own links into its cache hide nothing.
  void disk() const {
    const fs::path cache = folder() / "cache";
    double before = 0;
    for (const char* torch : {"pip:2.9.1", "pip:2.10.0"}) {
      Command install{
          .arguments = {beside_the_harness("torchrepro"), "env", "install", "--no-project", torch}};
      set_all(install.variables, {{"TORCHREPRO_CACHE", cache}, {"UV_LINK_MODE", "copy"}});
      seconds_of(install);
      const auto gigabytes = [&cache](Strings words) {
        for (const fs::path& each : fs::directory_iterator(cache / "envs")) {
          if (each.filename().string().starts_with("pip-")) words.push_back(each);
        }
        return std::stod(last_lines(output_of({.arguments = words}, "measure the disk"), 1)) / 1e9;
      };
      const double now = gigabytes({"du", "-scB1"});
      fmt::print("{} adds {:.1f} GB; as copies, all so far would take {:.1f} GB\n", torch,
                 now - std::exchange(before, now), gigabytes({"du", "-scB1", "--count-links"}));
    }
  }

  void reuse() const {
    Command again = run_command({"--reuse"});
    again.arguments.front() = fs::path(config::kRoot) / "torchrepro";
    seconds_of(again);
    const fs::path python = fs::path(cells().back().at("env").at("path")) / "bin/python";
    std::vector<double> ratios;
    for (int round = 0; round < 7; ++round) {
      const double reusing = seconds_of(again);
      ratios.push_back(reusing / seconds_of({.arguments = {python, "-c", "import torch"}}));
    }
    for (const Json& cell : cells()) {
      if (cell.at("cached") != true) throw Error("a cell was not reused: " + dump_line(cell));
    }
    std::ranges::sort(ratios);
    fmt::print("--reuse of {} cells over one import of torch: {:.2f} (from {:.2f} to {:.2f})\n",
               cells().size(), ratios[3], ratios.front(), ratios.back());
  }

  void scale() const {
    const double few = trivial_cells(1'000);
    fmt::print("10,000 cells over 1,000: {:.1f}\n", trivial_cells(10'000) / few);
  }

 private:
  [[nodiscard]] const fs::path& folder() const { return folder_.path(); }
  [[nodiscard]] std::string newest_torch() const { return split(torch_, ',').back(); }

  [[nodiscard]] Command run_command(const Strings& arguments, const std::string& torch = "") const {
    Command command{.arguments = {beside_the_harness("torchrepro"), "run", "--torch",
                                  torch.empty() ? torch_ : torch, "--json",
                                  folder() / "cells.json"}};
    append(command.arguments, arguments);
    command.variables["TORCHREPRO_RESULTS"] = folder() / "results";
    return command;
  }

  // Returns the cells that the last run did not skip.
  [[nodiscard]] Json cells() const {
    const Json document = Json::parse(read_file(folder() / "cells.json"));
    Json ran = Json::array();
    for (const Json& cell : document.at("cells")) {
      if (cell.at("verdict") != "skipped") ran.push_back(cell);
    }
    return ran;
  }

  // Throws if the command fails, because the time of a red run would mean nothing.
  static double seconds_of(const Command& command) {
    const double began = monotonic_seconds();
    const Captured ran = capture(command);
    if (!ran.status.ok())
      throw Error(last_lines(ran.output, 40) + "\nit " + ran.describe_failure());
    return monotonic_seconds() - began;
  }

  // Makes CTest run each cell's own command as a new process, under torchrun for several ranks.
  [[nodiscard]] Command ctest_command(const Json& ran) const {
    std::string tests;
    for (int number = 0; const Json& cell : ran) {
      tests += fmt::format(
          "add_test(cell{0} sh -c [=====[{1}]=====])\n"
          "set_tests_properties(cell{0} PROPERTIES PROCESSORS {2} WILL_FAIL {3})\n",
          ++number, cell.at("command").get<std::string>(), cell.at("ranks").get<int>(),
          cell.at("outcome") != "passed");
    }
    write_file(folder() / "usual/CTestTestfile.cmake", tests);
    Command ctest{.arguments = {TORCHREPRO_CTEST, "-j", std::to_string(usable_cores())},
                  .folder = folder() / "usual"};
    ctest.variables["TMPDIR"] = folder() / "usual";
    return ctest;
  }

  [[nodiscard]] double trivial_cells(int count) const {
    constexpr int kVariants = 100;
    const fs::path cases = folder() / fmt::format("trivial-{}", count);
    std::string manifest;
    for (int i = 0; i < kVariants; ++i) manifest += fmt::format("[variants.v{}]\n", i);
    for (int i = 0; i < count / kVariants; ++i) {
      write_file(cases / fmt::format("case{}/case.toml", i), manifest);
      write_file(cases / fmt::format("case{}/case.py", i), "import torch\n");
    }
    // The shell records its pid and execs the harness, so that only the harness's memory is read.
    Command command = run_command({cases, "--junit", cases / "junit.xml"}, newest_torch());
    command.arguments.insert(command.arguments.begin(),
                             {"sh", "-c", R"(echo $$ >"$0"; exec "$@")", cases / "pid"});
    static const Pattern peak_memory(R"(VmHWM:\s*(\d+))");
    double peak = 0;
    const double began = monotonic_seconds();
    Child harness(command, cases / "log");
    while (!harness.poll()) {
      try {
        const std::string status = read_file("/proc/" + trim(read_file(cases / "pid")) + "/status");
        for (const std::string& kibibytes : peak_memory.all_in(status))
          peak = std::stod(kibibytes) * 1024;
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it is not running
      }
      Child::pause_for({&harness});
    }
    const double seconds = monotonic_seconds() - began;
    if (!harness.poll().value().ok()) throw Error(read_tail(cases / "log", 2000));
    fmt::print("{} trivial cells: {:.1f} s, harness {:.0f} MB\n", count, seconds, peak / 1e6);
    return seconds;
  }

  std::string torch_;
  TempFolder folder_;
};

void measure(Strings parts) {
  std::string torch = config::kDefaultTorch;
  if (parts.size() > 1 && parts[parts.size() - 2] == "--torch") {
    torch = parts.back();
    parts.resize(parts.size() - 2);
  }
  const Strings known = {"matrix", "ctest", "reuse", "repeat", "scale", "disk"};
  for (const std::string& part : parts) {
    if (!contains(known, part)) throw Error("there is no part " + part + suggestion(part, known));
  }
  const Benchmark benchmark(torch);
  for (const std::string& part : parts.empty() ? known : parts) {
    if (part == "matrix") benchmark.matrix();
    if (part == "ctest") benchmark.ctest();
    if (part == "reuse") benchmark.reuse();
    if (part == "repeat") benchmark.repeat();
    if (part == "disk") benchmark.disk();
    if (part == "scale") benchmark.scale();
    std::fflush(stdout);
  }
}

}  // namespace
}  // namespace torchrepro

int main(int argc, char** argv) {
  try {
    torchrepro::watch_for_interrupts();
    torchrepro::measure({argv + 1, argv + argc});
  } catch (const std::exception& problem) {
    std::cerr << "runner_benchmark: " << problem.what() << '\n';
    return 1;
  }
}
