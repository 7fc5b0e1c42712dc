#include "catalog/plain_target.hpp"

#include <fmt/format.h>

#include "catalog/toml_table.hpp"
#include "envs/requirements.hpp"
#include "host/files.hpp"
#include "util/contains.hpp"
#include "util/secrets.hpp"

namespace torchrepro {
namespace {

bool is_inside_block(const std::string& line) { return line == "#" || line.starts_with("# "); }

// Returns the TOML in the `# /// script` block. Leading empty lines keep the script's line numbers.
std::string script_block(const fs::path& script) {
  Strings lines = lines_of(read_user_file(script));
  for (std::string& line : lines) line.erase(line.find_last_not_of(" \t") + 1);
  std::string block;
  for (size_t start = 0; start < lines.size(); ++start) {
    if (lines[start] != "# /// script") continue;
    const std::string location = fmt::format("{}:{}: ", script.string(), start + 1);
    if (!block.empty())
      throw UsageError(location + "a script may have only one `# /// script` block");
    size_t end = start;
    for (size_t i = start + 1; i < lines.size() && is_inside_block(lines[i]); ++i) {
      if (lines[i] == "# ///") end = i;
    }
    // PEP 723 ignores an unclosed block, but the script would then fail without its packages.
    if (end == start)
      throw UsageError(location + "no line `# ///` closes this `# /// script` block");
    block.assign(start + 1, '\n');
    while (++start < end) block += lines[start].substr(1) + "\n";
  }
  return block;
}

Dependencies dependencies_of(const fs::path& script) {
  const TomlTable block = TomlTable::parse(script_block(script), script);
  block.allow_only({"dependencies", "requires-python", "tool"});
  Dependencies dependencies;
  for (const std::string& requirement : block.texts("dependencies")) {
    try {
      add_requirement(dependencies, requirement);
    } catch (const UsageError& problem) {
      block.reject("dependencies", problem.what());
    }
  }
  if (block.has("requires-python")) {
    dependencies.python = block.parsed<VersionRange>("requires-python");
  }
  return dependencies;
}

}  // namespace

bool is_plain_file(const fs::path& path) {
  return is_notebook(path) ||
         contains(Strings{".py", ".cpp", ".cc", ".cxx"}, path.extension().string());
}

bool is_notebook(const fs::path& path) { return path.extension() == ".ipynb"; }

Case file_target(const fs::path& path) {
  const bool python = path.extension() == ".py";
  Case target = command_target({path.string().starts_with('-') ? "." / path : path});
  target.name = path.filename();
  target.source = fs::absolute(path);
  target.folder = absolute_path(path).parent_path();
  target.language = python || is_notebook(path) ? Language::kPython : Language::kCpp;
  if (is_notebook(path)) add_requirement_list(target.dependencies, "nbformat>=5,ipython>=8");
  if (python) target.dependencies = dependencies_of(path);
  return target;
}

Case command_target(const Strings& words) {
  static const Pattern python(R"(^python[\d.]*$)");
  const bool runs_a_script = words.size() > 1 && python.found_in(words[0]) &&
                             words[1].ends_with(".py") && fs::is_regular_file(words[1]);
  return {.name = redacted(shell_words(words)),
          .folder = fs::current_path(),
          .language = Language::kCommand,
          .traits = kPlainTarget,
          .variants = std::vector<Variant>(1),
          .dependencies = runs_a_script ? dependencies_of(words[1]) : Dependencies(),
          .command = words,
          .under_torchrun = false};
}

}  // namespace torchrepro
