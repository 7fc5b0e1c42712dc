#include "reporters/output.hpp"

#include <fcntl.h>

#include <cerrno>
#include <cstdio>
#include <fstream>

#include "catalog/plain_target.hpp"
#include "host/files.hpp"
#include "util/error.hpp"

namespace torchrepro {
namespace {

// As when the file's name was forgotten, and the option took the target or the log.
void require_no_input(const fs::path& file) {
  constexpr std::string_view kOpenings = "{<#";  // of JSON, XML and Markdown
  const bool is_a_stream =
      file.string().starts_with("/dev/") || file.string().starts_with("/proc/");
  if (is_a_stream || !fs::is_regular_file(file)) return;
  char first = 0;
  if (!(std::ifstream(file) >> first)) return;
  const bool is_source = is_plain_file(file) || file.extension() == ".toml";
  if (is_source || kOpenings.find(first) == std::string::npos)
    throw UsageError(file.string() + " holds no earlier output; name another file, or remove it");
}

}  // namespace

void deliver(const std::string& destination, const std::string& document) {
  if (destination != "-") {
    write_file(destination, document);
    return;
  }
  const bool written =
      std::fwrite(document.data(), 1, document.size(), stdout) == document.size() &&
      std::fflush(stdout) == 0;
  // A reader such as `head` that has seen enough is no failure.
  if (!written && errno != EPIPE) throw_errno("write to standard output");
}

void require_writable(const std::string& destination) {
  if (destination.empty() || destination == "-" || fs::is_other(destination)) return;
  require_no_input(destination);
  try {
    const bool existed = fs::exists(fs::symlink_status(destination));
    make_folders(absolute_path(destination).parent_path());
    const Descriptor opened(destination, O_WRONLY | O_CREAT);
    if (!existed) fs::remove(destination);
  } catch (const Error& problem) {
    throw UsageError(problem.what());
  }
}

void Terminal::print(const std::string& text) const {
  if (uses_stderr_) {
    print_note(text);
  } else {
    deliver("-", text);
  }
}

void print_note(const std::string& text) { std::fputs(text.c_str(), stderr); }

}  // namespace torchrepro
