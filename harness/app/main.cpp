// The program's entry point, which turns exceptions and interrupts into exit statuses.

#include <algorithm>

#include "commands/parser.hpp"
#include "options/earlier_outputs.hpp"
#include "reporters/output.hpp"
#include "run/refused_run.hpp"
#include "search/git_bisect.hpp"
#include "util/error.hpp"
#include "util/interrupt.hpp"
#include "util/secrets.hpp"
#include "util/variables.hpp"

namespace torchrepro {
namespace {

void print_error(const std::string& message) {
  if (!message.empty()) print_note("torchrepro: " + printable(message) + "\n");
}

// `git bisect run` would mark a commit bad on the statuses 2 and 3. This looks for --git-bisect
// without the parser, because the parser may be what failed.
bool is_for_git(const Strings& arguments) {
  return std::any_of(arguments.begin(), std::ranges::find(arguments, "--"),
                     [](const std::string& word) { return word.starts_with("--git"); });
}

void note_refusal(const Strings& arguments) {
  try {
    record_refused_command(arguments);
  } catch (const std::exception& problem) {
    print_error(std::string("warning: ") + problem.what());
  }
}

int run_command_line(const Strings& arguments) {
  try {
    watch_for_interrupts();
    for (const std::string& argument : arguments) keep_credentials_secret(argument);
    for (const auto& [name, value] : own_variables()) keep_credentials_secret(value);
    cli::remove_earlier_outputs(arguments);
    return cli::parse_and_run(arguments);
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
  const int status = torchrepro::run_command_line({argv + 1, argv + argc});
  const int interrupt = torchrepro::interrupting_signal();
  return interrupt != 0 ? 128 + interrupt : status;
}
