// Turns exceptions and interrupts into exit statuses.

#include <algorithm>
#include <iostream>

#include "commands/parser.hpp"
#include "commands/refusal.hpp"
#include "search/git_bisect.hpp"
#include "util/error.hpp"
#include "util/interrupt.hpp"

namespace {

int complain(const std::exception& problem, int status) {
  if (*problem.what() != '\0') {
    std::cerr << "torchrepro: " << torchrepro::printable(problem.what()) << '\n';
  }
  return status;
}

// git would take 2 and 3 for a bad commit. The parser cannot tell: it may be what failed.
bool is_for_git(int argc, char** argv) {
  for (int i = 1; i < argc && std::string_view(argv[i]) != "--"; ++i) {
    if (std::string_view(argv[i]).starts_with("--git")) return true;
  }
  return false;
}

}  // namespace

int main(int argc, char** argv) {
  const bool for_git = is_for_git(argc, argv);
  int status = 0;
  try {
    torchrepro::watch_for_interrupts();
    status = torchrepro::cli::parse_and_act(argc, argv);
  } catch (const torchrepro::UsageError& problem) {
    status = complain(problem, for_git ? torchrepro::kGitAbort : torchrepro::kExitUsage);
    torchrepro::cli::note_refusal({argv, argv + argc});
  } catch (const std::exception& problem) {
    status = complain(problem, for_git ? torchrepro::kGitAbort : torchrepro::kExitError);
  }
  const int interrupt = torchrepro::interrupting_signal();
  return interrupt != 0 ? 128 + interrupt : status;
}
