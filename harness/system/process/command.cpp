#include "process/command.hpp"

#include <fmt/format.h>

#include "host/files.hpp"
#include "process/child.hpp"
#include "util/interrupt.hpp"
#include "util/secrets.hpp"

namespace torchrepro {

std::string Captured::describe_failure() const {
  const std::string said = last_lines(redacted(trim(errors).empty() ? output : errors), 12);
  return status.describe() + (said.empty() ? "" : ":\n" + indent(said, 2));
}

Captured capture(const Command& command, double timeout) {
  const TempFolder scratch;
  const double deadline = monotonic_seconds() + timeout;
  Child child(command, scratch.path() / "output", scratch.path() / "errors");
  while (monotonic_seconds() < deadline) {
    if (const std::optional<ExitStatus> status = child.poll()) {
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
