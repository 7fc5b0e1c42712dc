#include "e2e/sandbox.hpp"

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

Sandbox::Sandbox() : home_(folder_.path() / "Zoë's cases") {
  make_folders(home_);
  variables_.erase("TORCHREPRO_RESULTS");
  variables_.erase("TORCHREPRO_BATCH");
  variables_.erase("NO_COLOR");
  variables_["CUDA_VISIBLE_DEVICES"] = "";  // or a run on a machine with GPUs would use them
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

Command Sandbox::command(Strings arguments) const {
  arguments.insert(arguments.begin(), TORCHREPRO_PROGRAM);
  return {.arguments = arguments, .variables = variables_, .folder = home_};
}

Outputs Sandbox::torchrepro(const Strings& arguments) const {
  const Captured captured = capture(command(arguments));
  return {.status = captured.status.signal != 0 ? -1 : captured.status.code,
          .out = captured.output,
          .err = captured.errors};
}

Outputs Sandbox::run_demo(Strings options) const {
  if (!contains(options, "--torch")) options.insert(options.end(), {"--torch", kTorch});
  options.insert(options.begin(), {"run", "demo", "--json", "out.json"});
  fs::remove(home_ / "out.json");
  Outputs outputs = torchrepro(options);
  if (fs::exists(home_ / "out.json"))
    outputs.cells = nlohmann::json::parse(read_file(home_ / "out.json")).at("cells");
  return outputs;
}

fs::path Sandbox::torch_prefix() {
  const std::string line =
      output_of({.arguments = {TORCHREPRO_PROGRAM, "env", "install", kTorch}}, "install torch");
  return trim(line.substr(line.find(' ')));
}

bool Sandbox::eventually(const std::function<bool()>& condition) {
  const double deadline = monotonic_seconds() + 300;
  while (!condition()) {
    if (monotonic_seconds() > deadline) return false;
    pause_briefly();
  }
  return true;
}

}  // namespace torchrepro
