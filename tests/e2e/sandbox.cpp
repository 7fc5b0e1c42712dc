#include "e2e/sandbox.hpp"

#include <fmt/format.h>

#include "config.hpp"
#include "host/locations.hpp"
#include "util/contains.hpp"
#include "util/interrupt.hpp"

namespace torchrepro {

const nlohmann::json& Outputs::cell(const std::string& variant) const {
  for (const nlohmann::json& each : cells) {
    if (each.at("variant") == variant) return each;
  }
  throw Error("no cell of " + variant + " in:\n" + out + err);
}

std::string Outputs::ending(const std::string& variant) const {
  const nlohmann::json& outcome = cell(variant).at("outcome");
  return (outcome.is_null() ? "" : outcome.get<std::string>() + " ") +
         cell(variant).at("verdict").get<std::string>();
}

std::ostream& operator<<(std::ostream& stream, const Outputs& outputs) {
  return stream << outputs.err << outputs.out;
}

Command wrapped_in(const Strings& wrapper, Command inner) {
  inner.arguments.insert(inner.arguments.begin(), wrapper.begin(), wrapper.end());
  return inner;
}

void write_program(const fs::path& file, const std::string& text) {
  write_file(file, text);
  fs::permissions(file, fs::perms::owner_all);
}

bool wait_until(const std::function<bool()>& condition) {
  const double deadline = monotonic_seconds() + 300;
  while (!condition()) {
    if (monotonic_seconds() > deadline) return false;
    pause_briefly();
  }
  return true;
}

ExitStatus wait_for_exit(Child& child) {
  std::optional<ExitStatus> status;
  wait_until([&] { return (status = child.poll()).has_value(); });
  if (!status) throw Error("the child process is still running");
  return *status;
}

Sandbox::Sandbox() : home_(folder_.path() / "Zoë's cases") {
  make_folders(home_);
  variables_.erase("TORCHREPRO_RESULTS");
  variables_.erase("TORCHREPRO_BATCH");
  variables_.erase("NO_COLOR");
  variables_["CUDA_VISIBLE_DEVICES"] = "";  // This keeps a run from using the machine's GPUs.
}

void Sandbox::write_case(const std::string& manifest, const std::string& source,
                         const std::string& file) const {
  write_file(home_ / "demo/case.toml", manifest);
  write_file(home_ / "demo" / file, source);
}

void Sandbox::copy_case(const std::string& name) const {
  fs::copy(catalog_folder() / name, home_ / "demo");
}

void Sandbox::edit(const std::string& file, const std::string& from, const std::string& to) const {
  std::string text = read_file(home_ / "demo" / file);
  const size_t at = text.find(from);
  if (at == std::string::npos) throw Error(file + " does not hold " + from);
  write_file(home_ / "demo" / file, text.replace(at, from.size(), to));
}

void Sandbox::write_case_tests(const fs::path& program, const std::string& torch) const {
  write_file(home_ / "CTestTestfile.cmake",
             fmt::format("set(torchrepro [[{}]])\nset(results results)\n"
                         "set(test_root [[{}]])\nset(torch_list [[{}]])\n"
                         "include([[{}/ci/case_tests.cmake]])\n",
                         program.string(), home_.string(), torch, config::kRoot));
}

Command Sandbox::command_of(const std::string& program, Strings arguments) const {
  arguments.insert(arguments.begin(), program);
  return {.arguments = arguments, .variables = variables_, .folder = home_};
}

Outputs Sandbox::torchrepro(const Strings& arguments) const {
  const Captured captured = capture(command(arguments));
  return {.status = captured.status.signal != 0 ? -1 : captured.status.code,
          .out = captured.output,
          .err = captured.errors};
}

Outputs Sandbox::call_with_json(Strings arguments) {
  arguments.insert(arguments.begin() + 1, {"--json", "out.json"});
  fs::remove(home_ / "out.json");
  Outputs outputs = torchrepro(arguments);
  document = nullptr;
  if (fs::exists(home_ / "out.json"))
    document = nlohmann::json::parse(read_file(home_ / "out.json"));
  if (document.contains("cells")) outputs.cells = document["cells"];
  return outputs;
}

Outputs Sandbox::run_demo(Strings options) {
  if (!contains(options, "--torch")) append(options, {"--torch", kTorch});
  options.insert(options.begin(), {"run", "demo"});
  return call_with_json(options);
}

bool Sandbox::wait_for_file(const std::string& file) const {
  return wait_until([&] { return fs::exists(home_ / file); });
}

bool Sandbox::wait_for_text(const std::string& file, const std::string& text) const {
  return wait_until([&] { return read_file(home_ / file).find(text) != std::string::npos; });
}

fs::path Sandbox::torch_prefix(const std::string& version) {
  const std::string line =
      output_of({.arguments = {TORCHREPRO_PROGRAM, "env", "install", version}}, "install torch");
  return trim(line.substr(line.find(' ')));
}

}  // namespace torchrepro
