// What makes a run bad, as learnt from the two ends. It starts no process.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "judge/failure_signature.hpp"
#include "search/values.hpp"
#include "types/probe_counts.hpp"

namespace torchrepro {

// How a candidate that passes compares with the good end.
struct Cost {
  Answer answer = Answer::kUnusable;
  std::string reason;
};

// One run of one candidate.
struct Sample {
  Result result;
  std::string log;  // of the rank that failed
  Strings outputs;  // each rank's standard output, if it passed
  bool resumed = false;
  std::optional<Cost> cost;  // if that is what the search is about

  [[nodiscard]] bool passed() const { return result.judgement.outcome == Outcome::kPassed; }
};

enum class ValueSource { kAuto, kRecords, kOutput, kNone };

struct CriterionSettings {
  std::optional<Pattern> match;
  ValueSource values = ValueSource::kAuto;
  Tolerance tolerance;
  int repeat = 0;
};

struct Criterion {
  // One of these, unless the samples have a cost.
  std::optional<Pattern> match;
  std::optional<FailureSignature> signature;
  std::optional<ValueChange> change;

  std::string test;  // that failed at the bad end; a pass that skips it says nothing
  ValueSource source = ValueSource::kNone;  // of the change

  [[nodiscard]] Values values_of(const Sample& sample) const;
  [[nodiscard]] Answer answer(const Sample& sample) const;

  // Why the run is not good, in one line; "" if it is.
  [[nodiscard]] std::string reason(const Sample& sample) const;
};

// An end's run, counted from 0.
using EndRuns = std::function<const Sample&(int)>;

struct Ends {
  enum class Kind {
    kDiffer,
    kBadEndDidNotRun,
    kBadEndFailsOtherwise,  // than `match` says
    kBothFail,
    kReversed,
    kBadEndPasses,  // and the good end is unusable
    kBothPass
  };

  Kind kind = Kind::kDiffer;
  Criterion criterion;  // tells the ends apart only for kDiffer
  bool values_are_noisy = false;
};

// A good end that is unusable does not stop the search: a version further in may pass.
Ends examine_ends(const EndRuns& good, const EndRuns& bad, const CriterionSettings& settings);

}  // namespace torchrepro
