#include "scaffold/script.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "host/files.hpp"
#include "util/error.hpp"
#include "util/pattern.hpp"
#include "util/text.hpp"
#include "util/text_decoder.hpp"

namespace torchrepro {
namespace {

// Returns the script's lines in an encoding that Python reads, which UTF-16 is not. A script with a
// declaration such as `# coding: latin-1` keeps its bytes, because its copy keeps the declaration.
Strings script_lines(const fs::path& script) {
  static const Pattern declares_encoding(R"(^(?:[ \t\r]*(?:#.*)?\n)?[ \t]*#.*coding[:=])");
  const std::string content = read_file(script);
  return lines_of(declares_encoding.found_in(valid_utf8(content)) ? content : decode_text(content));
}

std::vector<fs::path> files_imported_by(const PythonSource& source, const fs::path& root) {
  std::vector<fs::path> files;
  for (const std::string& module : source.imports) {
    const std::string name = module.substr(0, module.find('.'));
    files.push_back(root / (name + ".py"));
    // The case must use the torch under test, and not a checkout of torch beside the script.
    if (name == "torch" || !fs::is_directory(root / name)) continue;
    for (const auto& entry : fs::recursive_directory_iterator(root / name)) {
      if (entry.path().extension() == ".py") files.push_back(entry);
    }
  }
  return files;
}

// Returns the files below the folder of `file` that it needs, directly or through one another.
std::set<fs::path> local_files_needed_by(
    const fs::path& file, const std::function<std::vector<fs::path>(const fs::path&)>& needed_by) {
  const fs::path start = absolute_path(file);
  const fs::path root = start.parent_path();
  std::set<fs::path> found;
  for (std::vector<fs::path> unread = {start}; !unread.empty();) {
    const fs::path next = unread.back();
    unread.pop_back();
    for (const fs::path& needed : needed_by(next)) {
      const fs::path relative = needed.lexically_normal().lexically_relative(root);
      std::error_code unreadable;
      const bool is_local = !relative.empty() && *relative.begin() != ".." &&
                            root / relative != start && fs::is_regular_file(needed, unreadable);
      if (is_local && found.insert(relative).second) unread.push_back(root / relative);
    }
  }
  return found;
}

}  // namespace

std::string with_variant(const fs::path& script, PythonParser& parser) {
  Strings lines = script_lines(script);
  const size_t head = std::min(parser.parse(join(lines, "\n")).header_lines, lines.size());
  // The argument is removed, because the script may read arguments of its own.
  const Strings prelude = {
      "import os",
      "import sys",
      "",
      R"(if __name__ == "__main__":  # a spawned worker imports this file again, without the argument)",
      R"(    os.environ["CASE_VARIANT"] = sys.argv.pop(1))",
      R"(VARIANT = os.environ["CASE_VARIANT"]  # as in case.toml)",
      ""};
  const auto place = lines.insert(lines.begin() + static_cast<std::ptrdiff_t>(head),
                                  prelude.begin(), prelude.end());
  if (head > 0 && !trim(lines[head - 1]).empty()) lines.insert(place, "");
  return join(lines, "\n") + "\n";
}

std::set<fs::path> local_modules_of(const fs::path& script, PythonParser& parser, Strings& notes) {
  const fs::path root = absolute_path(script).parent_path();
  return local_files_needed_by(script, [&](const fs::path& file) {
    const PythonSource source = parser.parse(join(script_lines(file), "\n"));
    // The syntax may only be too new for this Python, and the case will run on another.
    if (!source.syntax_error.empty()) {
      notes.push_back(
          fmt::format("{} cannot parse {} ({}). If it imports your own modules below that line, "
                      "copy them yourself.",
                      parser.interpreter().string(), file.lexically_relative(root).string(),
                      source.syntax_error));
    }
    return files_imported_by(source, root);
  });
}

std::set<fs::path> local_headers_of(const fs::path& program) {
  return local_files_needed_by(program, [](const fs::path& file) {
    static const Pattern include(R"re((?m)^\s*#\s*include\s*"([^"]+)")re");
    std::vector<fs::path> headers;
    for (const std::string& header : include.all_in(join(lines_of(read_text(file)), "\n")))
      headers.push_back(file.parent_path() / header);
    return headers;
  });
}

}  // namespace torchrepro
