// Scores the changes in torch's source by what a failure says about them.
#pragma once

#include "explain/suspects.hpp"
#include "proof/change_index.hpp"
#include "types/failure.hpp"

namespace torchrepro {

class Clues {
 public:
  // A changed value or cost has no failure. `own_line` is the target's line that failed. This loads
  // the files that the failure points to.
  Clues(const std::optional<Failure>& failure, const std::string& own_line, ChangeIndex& index);

  // New code cannot be reverted, but the call to it can. So if the message hints at a function that
  // only the bad version has, this counts its callers as if they were on the traceback.
  void suspect_callers_of_new_code();

  // Returns how strongly the traceback and the message point to the change. 1 is a real hint. The
  // lines of a change that `is_applied` are not those of the bad version.
  [[nodiscard]] double evidence_for(const SourceChange& change, bool is_applied = false) const;

  // Returns the changes that took part in either run, with the likeliest cause first.
  [[nodiscard]] Changes candidates() const;

  // Returns the other changes that take effect while torch is imported, in the same order.
  [[nodiscard]] Changes import_time_candidates() const;

  // Returns the changes outside `applied` that the failure hints at, with the strongest hint first.
  [[nodiscard]] Changes implicated(const Changes& applied) const;

  // Returns the change of `applied` that the failure hints at most, or null.
  [[nodiscard]] const SourceChange* blamed(const Changes& applied) const;

  // Whether a trial with these changes came past the place of this failure, and then failed too.
  [[nodiscard]] bool is_passed_by(const std::optional<Failure>& later,
                                  const Changes& applied) const;

 private:
  struct WeightedFrame {
    Frame frame;
    double weight = 0;
  };

  void add_frames(const std::vector<Frame>& frames, double weight);
  void add_modules_named_in(const std::string& message);
  [[nodiscard]] double share_of_message(const SourceChange& change) const;
  [[nodiscard]] bool is_named(const SourceChange& change) const;
  [[nodiscard]] bool is_used(const SourceChange& change) const;
  [[nodiscard]] bool takes_part(const SourceChange& change) const;
  [[nodiscard]] double nearness_of(const SourceChange& change) const;
  [[nodiscard]] Changes ranked(const Changes& changes) const;

  ChangeIndex* index_;
  std::vector<Frame> traceback_;       // This has every frame, and the outermost comes first.
  std::vector<WeightedFrame> frames_;  // These are torch's, and the innermost comes first.
  WordWeights words_;
  std::set<std::string> names_;
  Changes missing_modules_;
};

}  // namespace torchrepro
