// The search itself. It knows candidates only by number, and starts no process.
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
using Line = std::vector<size_t>;

class ProbeRunner {
 public:
  virtual ~ProbeRunner() = default;

  // The answer of a candidate's run, counted from 0.
  virtual Answer run(size_t candidate, int number) = 0;

  // How many runs it has had already. Each of them counts.
  virtual int runs_so_far(size_t candidate) = 0;

  // Among candidates that cost no extra probe, the lowest is taken.
  virtual int cost(size_t candidate) = 0;

  // `now` is about to be probed, and then one of `next`.
  virtual void expect(size_t now, const Line& next) = 0;

  virtual void answered(size_t candidate, const ProbeCounts& tally) = 0;
};

// A failure is taken as steady once the bad end has failed this often in a row, and the last good
// version has passed as often.
constexpr int kSteadyRuns = 4;

// With a very rare failure the search stops here, and states the confidence that it has reached.
constexpr int kMostPasses = 300;

struct RetryPolicy {
  int repeat = 0;  // passes that make a version good; 0 is as many as needed
  double confidence = 0.99;
};

// Places in a Line.
struct Boundary {
  std::optional<size_t> last_good;
  size_t first_bad = 0;
};

class Search {
 public:
  Search(ProbeRunner& trials, RetryPolicy retry_policy)
      : trials_(&trials), retry_policy_(retry_policy) {}

  // The bad end must be known to fail sooner or later. All that stands between the two places is
  // unusable. May be called again with more candidates in the line; none is probed twice.
  Boundary narrow(const Line& line);

  // What `narrow` would probe first, if the ends are as they are said to be.
  [[nodiscard]] std::optional<size_t> first_pick(const Line& line) const;

  // For answers that carry their own confidence.
  void trust_one_run() { retry_policy_.repeat = 1; }

  // Probes one candidate outside any line.
  Answer check(size_t candidate);

  [[nodiscard]] const std::map<size_t, ProbeCounts>& tallies() const { return tallies_; }
  [[nodiscard]] bool is_flaky() const { return evidence().passes > 0; }
  [[nodiscard]] double confidence(const Line& line, size_t last_good) const;

 private:
  using Answers = std::vector<std::optional<Answer>>;

  [[nodiscard]] Answers answers_along(const Line& line) const;
  [[nodiscard]] std::optional<size_t> pick(const Line& line, const Answers& answers) const;
  [[nodiscard]] FailureCounts evidence() const;
  [[nodiscard]] int passes_to_trust() const;
  [[nodiscard]] bool is_settled(const Line& line, size_t last_good) const;
  void announce(const Line& line, Answers answers, size_t place);
  void run_once(size_t candidate);
  void probe(size_t candidate, int passes);
  void measure(size_t bad_end);

  ProbeRunner* trials_;
  RetryPolicy retry_policy_;
  std::map<size_t, ProbeCounts> tallies_;
};

}  // namespace torchrepro
