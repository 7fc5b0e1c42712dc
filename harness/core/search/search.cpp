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

Search::Answers Search::answers_along(const CandidateOrder& order) const {
  Answers answers(order.size());
  for (size_t i = 0; i < order.size(); ++i) {
    if (counts_.contains(order[i])) answers[i] = counts_.at(order[i]).answer();
  }
  return answers;
}

// Halves the longest untried stretch. Unusable versions tend to be consecutive, so stepping
// outwards from one would try them all even if the boundary is elsewhere.
std::optional<size_t> Search::pick(const CandidateOrder& order, const Answers& answers) const {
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
    return std::pair(runner_->cost(order[place]), std::max(place - from, to - place));
  };
  size_t best = to - reach;
  for (size_t place = best + 1; place <= from + reach; ++place) {
    if (rank(place) < rank(best)) best = place;
  }
  return best;
}

std::optional<size_t> Search::first_pick(const CandidateOrder& order) const {
  const std::optional<size_t> place = pick(order, Answers(order.size()));
  return place ? std::optional(order[*place]) : std::nullopt;
}

void Search::announce(const CandidateOrder& order, Answers answers, size_t place) {
  CandidateOrder next;
  for (const Answer answer : {Answer::kGood, Answer::kBad}) {
    answers[place] = answer;
    if (const std::optional<size_t> then = pick(order, answers)) next.push_back(order[*then]);
  }
  runner_->expect(order[place], next);
}

FailureCounts Search::evidence() const {
  FailureCounts evidence;
  for (const auto& [candidate, tally] : counts_) {
    if (tally.answer() != Answer::kBad) continue;
    evidence.failures += tally.failures;
    evidence.passes += tally.passes;
  }
  return evidence;
}

int Search::passes_to_trust() const {
  if (retry_policy_.repeat > 0) return retry_policy_.repeat;
  // Each probe has its own chance of a lucky streak, so the allowed risk is divided among them.
  constexpr double kProbes = 4;
  return is_flaky()
             ? passes_needed(evidence(), (1 - retry_policy_.confidence) / kProbes, kMostPasses)
             : 1;
}

void Search::run_once(size_t candidate) {
  ProbeCounts& tally = counts_[candidate];
  do {
    tally.count(runner_->run(candidate, tally.runs()));
  } while (tally.runs() < runner_->runs_so_far(candidate));
}

void Search::probe(size_t candidate, int passes) {
  const auto is_open = [&] {
    const auto found = counts_.find(candidate);
    return found == counts_.end() ||
           (found->second.answer() == Answer::kGood && found->second.passes < passes);
  };
  if (!is_open()) return;
  while (is_open()) run_once(candidate);
  runner_->answered(candidate, counts_[candidate]);
}

void Search::measure(size_t bad_end) {
  const ProbeCounts& tally = counts_[bad_end];
  const auto is_enough = [&] {
    if (tally.failures == 0) return false;
    if (retry_policy_.repeat > 0) return tally.runs() >= retry_policy_.repeat;
    if (!is_flaky()) return tally.runs() >= kSteadyRuns;
    return tally.failures >= kFailuresForARate || tally.runs() >= kMostRunsForARate;
  };
  if (is_enough()) return;
  while (!is_enough()) run_once(bad_end);
  runner_->answered(bad_end, tally);
}

double Search::confidence(const CandidateOrder& order, size_t last_good) const {
  std::vector<int> passes;
  for (size_t place = last_good + 1; place-- > 0;) {
    passes.push_back(counts_.contains(order[place]) ? counts_.at(order[place]).passes : 0);
  }
  return confidence_in(evidence(), passes);
}

// A bad answer is certain, so the boundary is wrong only if the last good version was lucky.
bool Search::is_settled(const CandidateOrder& order, size_t last_good) const {
  const int passes = counts_.at(order[last_good]).passes;
  if (retry_policy_.repeat > 0 || passes >= kMostPasses) return true;
  return passes >= kSteadyRuns &&
         (!is_flaky() || confidence(order, last_good) >= retry_policy_.confidence);
}

Boundary Search::narrow(const CandidateOrder& order) {
  while (true) {
    measure(order.back());  // This runs more if the failure has turned out to be flaky.
    if (!counts_.contains(order.front())) probe(order.front(), passes_to_trust());
    const Answers answers = answers_along(order);
    if (const std::optional<size_t> place = pick(order, answers)) {
      announce(order, answers, *place);
      probe(order[*place], passes_to_trust());
      continue;
    }
    const Boundary boundary = boundary_in(answers);
    if (!boundary.last_good || is_settled(order, *boundary.last_good)) return boundary;
    const size_t last_good = order[*boundary.last_good];
    runner_->expect(last_good, {});
    while (counts_[last_good].answer() == Answer::kGood &&
           !is_settled(order, *boundary.last_good)) {
      run_once(last_good);
    }
    runner_->answered(last_good, counts_[last_good]);
  }
}

Answer Search::check(size_t candidate) {
  probe(candidate, passes_to_trust());
  return counts_[candidate].answer();
}

}  // namespace torchrepro
