#include "judge/caveats.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "util/contains.hpp"

namespace torchrepro {
namespace {

std::string running_tests_of(const RankReport& rank) {
  std::string text;
  for (const auto& [name, run] : rank.channel.test_runs) {
    for (const TestAttempt& attempt : run.attempts)
      text += attempt.is_running ? ", in " + attempt.id : "";
  }
  return text;
}

}  // namespace

std::string why_nothing_was_tried(const Observation& observation) {
  const bool tried_something = std::ranges::any_of(observation.ranks, [](const RankReport& rank) {
    return rank.channel.ran_a_test || !rank.channel.checks.empty();
  });
  for (const RankReport& rank : observation.ranks) {
    const SuiteReport& suites = rank.channel.suites;
    if (suites.unfinished > 0)
      return "it exited in the middle of its tests, with status 0" + running_tests_of(rank);
    if (!tried_something && !suites.nothing_ran.empty())
      return "nothing ran: " + suites.nothing_ran;
  }
  return "";
}

Strings doubts_about_checks(const Observation& observation) {
  Strings doubts;
  for (const RankReport& rank : observation.ranks) {
    for (const std::string& name : rank.channel.empty_checks)
      add_once(doubts, fmt::format("nothing was compared in the check \"{}\": it is empty", name));
    const bool succeeded = rank.process.exit && rank.process.exit->ok();
    if (succeeded && rank.channel.pid != 0 && !rank.channel.reached_exit) {
      add_once(doubts, std::string("it left before its end, as by os._exit(0), and may not have "
                                   "reached all its checks"));
    }
  }
  return doubts;
}

Strings caveats_of(const Observation& observation) {
  constexpr size_t kMostCaveats = 20;
  Strings caveats = doubts_about_checks(observation);
  for (const RankReport& rank : observation.ranks) {
    for (const std::string& caveat : rank.channel.caveats) add_once(caveats, caveat);
    if (!rank.channel.suites.nothing_ran.empty())
      add_once(caveats, rank.channel.suites.nothing_ran);
  }
  caveats.resize(std::min(caveats.size(), kMostCaveats));
  return caveats;
}

}  // namespace torchrepro
