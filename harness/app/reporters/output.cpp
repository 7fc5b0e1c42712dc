#include "reporters/output.hpp"

#include <fcntl.h>

#include <cerrno>
#include <cstdio>
#include <fstream>

#include "catalog/plain_target.hpp"
#include "host/files.hpp"
#include "util/error.hpp"
#include "util/secrets.hpp"

namespace torchrepro {
namespace {

// Protects sources and logs. If the output's name is forgotten, the option takes the next word.
void require_safe_to_overwrite(const fs::path& file) {
  constexpr std::string_view kOpenings = "{<#";  // JSON, XML and Markdown start with these.
  const bool is_a_stream =
      file.string().starts_with("/dev/") || file.string().starts_with("/proc/");
  if (is_a_stream || !fs::is_regular_file(file)) return;
  char first = 0;
  if (!(std::ifstream(file) >> first)) return;
  const bool is_source = is_plain_file(file) || file.extension() == ".toml";
  if (is_source || kOpenings.find(first) == std::string::npos)
    throw UsageError(file.string() +
                     " is not an earlier output, so it will not be overwritten; name another file, "
                     "or remove it");
}

}  // namespace

void write_output(const std::string& destination, const std::string& document) {
  if (destination == "-") {
    print_output(document);
  } else {
    write_file(destination, document);
  }
}

void write_json(const std::string& destination, const Json& document) {
  if (!destination.empty()) write_output(destination, dump_document(document));
}

void print_output(const std::string& text) {
  const bool written =
      std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0;
  // It is not an error if a reader such as `head` closes the pipe early.
  if (!written && errno != EPIPE) throw_errno("write to standard output");
}

void require_writable(const std::string& destination) {
  if (destination.empty() || destination == "-" || fs::is_other(destination)) return;
  require_safe_to_overwrite(destination);
  try {
    const bool existed = fs::exists(fs::symlink_status(destination));
    make_folders(absolute_path(destination).parent_path());
    const Descriptor opened(destination, O_WRONLY | O_CREAT);
    if (!existed) fs::remove(destination);
  } catch (const Error& problem) {
    throw UsageError(problem.what());
  }
}

void require_not_an_input(const std::string& destination, const Strings& inputs) {
  for (const std::string& file : inputs) {
    if (std::error_code absent; fs::equivalent(file, destination, absent))
      throw UsageError(file + " is both read and written; give the output another name");
  }
}

fs::path path_to_show(const fs::path& path) {
  const fs::path relative = path.lexically_proximate(fs::current_path());
  return relative.string().starts_with("..") ? path : relative;
}

void Terminal::print(const std::string& text) const {
  if (uses_stderr_) {
    print_note(text);
  } else {
    print_output(text);
  }
}

void print_note(const std::string& text) { std::fputs(redacted(text).c_str(), stderr); }

}  // namespace torchrepro
