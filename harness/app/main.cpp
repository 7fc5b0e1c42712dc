// Turns exceptions and interrupts into exit statuses.

#include <algorithm>

#include "commands/parser.hpp"
#include "reporters/output.hpp"
#include "run/refused_run.hpp"
#include "search/git_bisect.hpp"
#include "util/error.hpp"
#include "util/interrupt.hpp"

namespace torchrepro {
namespace {

void print_error(const std::string& message) {
  if (!message.empty()) print_note("torchrepro: " + printable(message) + "\n");
}

// git would take the statuses 2 and 3 for a bad commit. This does not ask the parser, because the
// parser may be what failed.
bool is_for_git(const Strings& arguments) {
  return std::any_of(arguments.begin(), std::ranges::find(arguments, "--"),
                     [](const std::string& word) { return word.starts_with("--git"); });
}

void note_refusal(const Strings& arguments) {
  try {
    note_refused_call(arguments);
  } catch (const std::exception& problem) {
    print_error(std::string("warning: ") + problem.what());
  }
}

int exit_status_of_call(const Strings& arguments) {
  try {
    watch_for_interrupts();
    return cli::parse_and_act(arguments);
  } catch (const UsageError& problem) {
    print_error(problem.what());
    note_refusal(arguments);
    return is_for_git(arguments) ? kGitAbort : kExitUsage;
  } catch (const std::exception& problem) {
    print_error(problem.what());
    return is_for_git(arguments) ? kGitAbort : kExitError;
  }
}

}  // namespace

}  // namespace torchrepro

int main(int argc, char** argv) {
  const int status = torchrepro::exit_status_of_call({argv + 1, argv + argc});
  const int interrupt = torchrepro::interrupting_signal();
  return interrupt != 0 ? 128 + interrupt : status;
}
