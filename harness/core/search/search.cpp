#include "search/search.hpp"

#include <algorithm>
#include <bit>
#include <tuple>

namespace torchrepro {
namespace {

constexpr int kFailuresForARate = 10;
constexpr int kMostRunsForARate = 100;

Boundary boundary_in(const std::vector<std::optional<Answer>>& answers) {
  Boundary boundary;
  for (; boundary.first_bad + 1 < answers.size(); ++boundary.first_bad) {
    if (answers[boundary.first_bad] == Answer::kBad) break;
    if (answers[boundary.first_bad] == Answer::kGood) boundary.last_good = boundary.first_bad;
  }
  return boundary;
}

}  // namespace

Search::Answers Search::answers_along(const Line& line) const {
  Answers answers(line.size());
  for (size_t i = 0; i < line.size(); ++i) {
    if (tallies_.contains(line[i])) answers[i] = tallies_.at(line[i]).answer();
  }
  return answers;
}

// Halves the longest untried stretch. Unusable versions come in runs, and walking outwards from
// one would try them all even where the boundary is elsewhere.
std::optional<size_t> Search::pick(const Line& line, const Answers& answers) const {
  const Boundary boundary = boundary_in(answers);
  size_t from = 0;
  size_t to = 0;
  for (size_t start = boundary.last_good.value_or(0), i = start + 1; i <= boundary.first_bad; ++i) {
    if (!answers[i] && i < boundary.first_bad) continue;
    if (i - start > to - from) std::tie(from, to) = std::pair(start, i);
    start = i;
  }
  if (to - from < 2) return std::nullopt;
  // Any place that leaves at most this many gaps on each side needs no more probes than the middle.
  const size_t reach = std::bit_ceil(to - from) / 2;
  const auto rank = [&](size_t place) {
    return std::pair(trials_->cost(line[place]), std::max(place - from, to - place));
  };
  size_t best = to - reach;
  for (size_t place = best + 1; place <= from + reach; ++place) {
    if (rank(place) < rank(best)) best = place;
  }
  return best;
}

std::optional<size_t> Search::first_pick(const Line& line) const {
  const std::optional<size_t> place = pick(line, Answers(line.size()));
  return place ? std::optional(line[*place]) : std::nullopt;
}

void Search::announce(const Line& line, Answers answers, size_t place) {
  Line next;
  for (const Answer answer : {Answer::kGood, Answer::kBad}) {
    answers[place] = answer;
    if (const std::optional<size_t> then = pick(line, answers)) next.push_back(line[*then]);
  }
  trials_->expect(line[place], next);
}

FailureCounts Search::evidence() const {
  FailureCounts evidence;
  for (const auto& [candidate, tally] : tallies_) {
    if (tally.answer() != Answer::kBad) continue;
    evidence.failures += tally.failures;
    evidence.passes += tally.passes;
  }
  return evidence;
}

int Search::passes_to_trust() const {
  if (retry_policy_.repeat > 0) return retry_policy_.repeat;
  // Each probe on the way has its own chance of a lucky streak.
  constexpr double kProbes = 4;
  return is_flaky()
             ? passes_needed(evidence(), (1 - retry_policy_.confidence) / kProbes, kMostPasses)
             : 1;
}

void Search::run_once(size_t candidate) {
  ProbeCounts& tally = tallies_[candidate];
  do {
    tally.count(trials_->run(candidate, tally.runs()));
  } while (tally.runs() < trials_->runs_so_far(candidate));
}

void Search::probe(size_t candidate, int passes) {
  const auto is_open = [&] {
    const auto found = tallies_.find(candidate);
    return found == tallies_.end() ||
           (found->second.answer() == Answer::kGood && found->second.passes < passes);
  };
  if (!is_open()) return;
  while (is_open()) run_once(candidate);
  trials_->answered(candidate, tallies_[candidate]);
}

void Search::measure(size_t bad_end) {
  const ProbeCounts& tally = tallies_[bad_end];
  const auto is_enough = [&] {
    if (tally.failures == 0) return false;
    if (retry_policy_.repeat > 0) return tally.runs() >= retry_policy_.repeat;
    if (!is_flaky()) return tally.runs() >= kSteadyRuns;
    return tally.failures >= kFailuresForARate || tally.runs() >= kMostRunsForARate;
  };
  if (is_enough()) return;
  while (!is_enough()) run_once(bad_end);
  trials_->answered(bad_end, tally);
}

double Search::confidence(const Line& line, size_t last_good) const {
  std::vector<int> passes;
  for (size_t place = last_good + 1; place-- > 0;) {
    passes.push_back(tallies_.contains(line[place]) ? tallies_.at(line[place]).passes : 0);
  }
  return confidence_in(evidence(), passes);
}

// A bad answer is certain, so the boundary is wrong only if the last good version was lucky.
bool Search::is_settled(const Line& line, size_t last_good) const {
  const int passes = tallies_.at(line[last_good]).passes;
  if (retry_policy_.repeat > 0 || passes >= kMostPasses) return true;
  return passes >= kSteadyRuns &&
         (!is_flaky() || confidence(line, last_good) >= retry_policy_.confidence);
}

Boundary Search::narrow(const Line& line) {
  while (true) {
    measure(line.back());  // again if the failure has since turned out to be flaky
    if (!tallies_.contains(line.front())) probe(line.front(), passes_to_trust());
    const Answers answers = answers_along(line);
    if (const std::optional<size_t> place = pick(line, answers)) {
      announce(line, answers, *place);
      probe(line[*place], passes_to_trust());
      continue;
    }
    const Boundary boundary = boundary_in(answers);
    if (!boundary.last_good || is_settled(line, *boundary.last_good)) return boundary;
    const size_t last_good = line[*boundary.last_good];
    trials_->expect(last_good, {});
    while (tallies_[last_good].answer() == Answer::kGood &&
           !is_settled(line, *boundary.last_good)) {
      run_once(last_good);
    }
    trials_->answered(last_good, tallies_[last_good]);
  }
}

Answer Search::check(size_t candidate) {
  probe(candidate, passes_to_trust());
  return tallies_[candidate].answer();
}

}  // namespace torchrepro
