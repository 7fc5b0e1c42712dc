#include "envs/uv.hpp"

#include <fmt/format.h>

#include "envs/pip.hpp"
#include "envs/rank_variables.hpp"
#include "host/files.hpp"
#include "util/contains.hpp"
#include "util/error.hpp"
#include "util/json.hpp"
#include "util/pattern.hpp"

namespace torchrepro {

Uv::Uv(fs::path program, Variables defaults, fs::path folder, Status& status)
    : program_(std::move(program)),
      variables_(clean_variables()),
      folder_(std::move(folder)),
      status_(&status) {
  if (variables_.contains("UV_INDEX_URL")) defaults.erase("UV_DEFAULT_INDEX");
  variables_.merge(defaults);
  for (const char* name : {"UV_TORCH_BACKEND", "UV_LOCKED", "UV_FROZEN", "UV_REQUIRE_HASHES",
                           "UV_SYSTEM_PYTHON", "UV_PYTHON", "FORCE_COLOR", "CLICOLOR_FORCE"})
    variables_.erase(name);
  set_all(variables_, {{"UV_PYTHON_DOWNLOADS", "never"},
                       {"UV_NO_SOURCES_PACKAGE", "torch torchvision torchaudio torchcodec"},
                       {"UV_NO_WRAP", "1"},
                       {"NO_COLOR", "1"}});
}

Captured Uv::run(const Strings& arguments, const fs::path& python) const {
  static const Pattern building(R"(^\s*Building (\S+)==(\S+))");
  Command command{.arguments = {program_}, .variables = variables_, .folder = folder_};
  append(command.arguments, arguments);
  append(command.arguments, {"--python", python});
  command.on_line = [this](const std::string& line) {
    if (const std::optional<Strings> package = building.groups_in(line))
      status_->note(note_on_source_build(package->front(), package->back()));
  };
  return capture(command);
}

Captured Uv::require(const Strings& arguments, const fs::path& python,
                     const std::string& purpose) const {
  Captured captured = run(arguments, python);
  if (!captured.status.ok())
    throw Error(fmt::format("cannot {}: uv {}", purpose, captured.describe_failure()));
  return captured;
}

Captured Uv::compile(const Strings& requirements, const Variables& preferred,
                     const Strings& overrides, const Strings& arguments,
                     const fs::path& python) const {
  const TempFolder scratch;
  const fs::path input = scratch.path() / "requirements.in";
  const fs::path output = scratch.path() / "requirements.txt";
  write_file(input, join(requirements, "\n") + "\n");
  // uv takes its preferences from the file that it is about to replace.
  std::string pins;
  for (const auto& [name, version] : preferred) pins += fmt::format("{}=={}\n", name, version);
  write_file(output, pins);
  Strings all = {"pip", "compile", input, "--output-file", output, "--no-header", "--no-annotate"};
  append(all, arguments);
  if (!overrides.empty()) {
    // uv splits this option's value at spaces, which a URL does not have.
    write_file(scratch.path() / "overrides.txt", join(overrides, "\n"));
    append(all, {"--override", file_url(scratch.path() / "overrides.txt")});
  }
  return run(all, python);
}

std::string requirement_for_installed(const fs::path& parent, const std::string& name,
                                      const std::string& version, const Strings& requirements) {
  write_file(parent / name / "pyproject.toml",
             fmt::format("[project]\nname = {}\nversion = {}\ndependencies = {}\n", dump_line(name),
                         dump_line(version), dump_line(requirements)));
  return fmt::format("{} @ {}", name, file_url(parent / name));
}

}  // namespace torchrepro
