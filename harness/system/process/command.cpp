#include "process/command.hpp"

#include <fmt/format.h>

#include "host/files.hpp"
#include "process/child.hpp"
#include "util/interrupt.hpp"
#include "util/secrets.hpp"

namespace torchrepro {
namespace {

void pass_on_new_lines(const Command& command, const fs::path& file, size_t& offset) {
  if (!command.on_line) return;
  const std::string text = read_file(file, offset);
  const size_t whole = text.rfind('\n') + 1;
  for (const std::string& line : lines_of(text.substr(0, whole))) command.on_line(line);
  offset += whole;
}

}  // namespace

std::string Captured::describe_failure() const {
  const std::string said = last_lines(redacted(trim(errors).empty() ? output : errors), 12);
  return status.describe() + (said.empty() ? "" : ":\n" + indent(said, 2));
}

Captured capture(const Command& command, double timeout) {
  const TempFolder scratch;
  const double deadline = monotonic_seconds() + timeout;
  Child child(command, scratch.path() / "output", scratch.path() / "errors");
  size_t output_read = 0;
  size_t errors_read = 0;
  while (monotonic_seconds() < deadline) {
    const std::optional<ExitStatus> status = child.poll();
    pass_on_new_lines(command, scratch.path() / "output", output_read);
    pass_on_new_lines(command, scratch.path() / "errors", errors_read);
    if (status) {
      return {.status = *status,
              .output = read_file(scratch.path() / "output"),
              .errors = read_file(scratch.path() / "errors")};
    }
    Child::pause_for({&child});
  }
  throw Error(fmt::format("{} did not finish in {} s", shell_words(command.arguments), timeout));
}

std::string output_of(const Command& command, const std::string& purpose, double timeout) {
  const Captured captured = capture(command, timeout);
  if (!captured.status.ok()) {
    throw Error(fmt::format("cannot {}: {} {}", purpose,
                            fs::path(command.arguments[0]).filename().string(),
                            captured.describe_failure()));
  }
  return captured.output;
}

}  // namespace torchrepro
