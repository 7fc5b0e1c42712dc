// The bisection algorithm. It knows candidates only by number, and runs them through ProbeRunner.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "search/flakiness.hpp"
#include "types/probe_counts.hpp"

namespace torchrepro {

// Candidates in order, from the good end to the bad one.
using CandidateOrder = std::vector<size_t>;

class ProbeRunner {
 public:
  virtual ~ProbeRunner() = default;

  // Returns the answer of one of a candidate's runs. `number` counts from 0.
  virtual Answer run(size_t candidate, int number) = 0;

  // Returns how many runs the candidate has already had. The search counts all of them.
  virtual int runs_so_far(size_t candidate) = 0;

  // Among candidates that need equally many probes, the search picks the one of lowest cost.
  virtual int cost(size_t candidate) = 0;

  // Announces that `now` is about to be probed, and then one of `next`.
  virtual void expect(size_t now, const CandidateOrder& next) = 0;

  virtual void answered(size_t candidate, const ProbeCounts& tally) = 0;
};

// A failure is taken as steady once the bad end has failed this often in a row, and the last good
// version has passed as often.
constexpr int kSteadyRuns = 4;

// For a very rare failure, the search stops at this many passes and states its confidence.
constexpr int kMostPasses = 300;

struct RetryPolicy {
  int repeat = 0;  // This many passes make a version good. With 0, `confidence` decides.
  double confidence = 0.99;
};

// A boundary, as indexes into a CandidateOrder.
struct Boundary {
  std::optional<size_t> last_good;
  size_t first_bad = 0;
};

class Search {
 public:
  Search(ProbeRunner& runner, RetryPolicy retry_policy)
      : runner_(&runner), retry_policy_(retry_policy) {}

  // Finds the boundary. The bad end must be known to fail sooner or later. Every candidate between
  // the two returned places is unusable. A later call with more candidates probes none twice.
  Boundary narrow(const CandidateOrder& order);

  // Returns what `narrow` would probe first, if the ends turn out to be good and bad.
  [[nodiscard]] std::optional<size_t> first_pick(const CandidateOrder& order) const;

  // Turns repeats off, for answers that carry their own confidence.
  void trust_one_run() { retry_policy_.repeat = 1; }

  // Probes one candidate outside any search.
  Answer check(size_t candidate);

  // Returns how many passes in a row make a version good.
  [[nodiscard]] int passes_to_trust() const;

  [[nodiscard]] bool is_flaky() const { return evidence().passes > 0; }
  [[nodiscard]] double confidence(const CandidateOrder& order, size_t last_good) const;

 private:
  using Answers = std::vector<std::optional<Answer>>;

  [[nodiscard]] Answers answers_along(const CandidateOrder& order) const;
  [[nodiscard]] std::optional<size_t> pick(const CandidateOrder& order,
                                           const Answers& answers) const;
  [[nodiscard]] FailureCounts evidence() const;
  [[nodiscard]] bool is_settled(const CandidateOrder& order, size_t last_good) const;
  void announce(const CandidateOrder& order, Answers answers, size_t place);
  void run_once(size_t candidate);
  void probe(size_t candidate, int passes);
  void measure(size_t bad_end);

  ProbeRunner* runner_;
  RetryPolicy retry_policy_;
  std::map<size_t, ProbeCounts> counts_;
};

}  // namespace torchrepro
