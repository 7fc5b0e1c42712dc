// Searches a log for the failures that cases document, while the log is being read.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "logs/log.hpp"
#include "match/lookup.hpp"
#include "util/pattern_set.hpp"

namespace torchrepro {

// It refers to the cases, which must outlive it and its results.
class LogSearch : private LogListener {
 public:
  explicit LogSearch(const std::vector<Case>& cases);
  LogSearch(const LogSearch&) = delete;
  LogSearch& operator=(const LogSearch&) = delete;

  // Takes the next piece of the log, in UTF-8.
  void add(std::string_view text) { reader_.add(text); }

  // Returns the confirmed matches and then the unconfirmed ones, each in the order of the log.
  std::vector<KnownFailure> finish();

 private:
  // What the log has shown so far of one documented failure.
  struct Seen {
    std::optional<Occurrence> confirmed;
    std::optional<Occurrence> possible;
    bool was_raised_elsewhere = false;
  };

  // Regular expressions without repeats, each with the documented failures that use it.
  struct Index {
    std::vector<std::vector<const ExpectedFailure*>> users;
    PatternSet patterns;
  };

  static Index index_of(const std::vector<Case>& cases,
                        const Pattern* (*pattern_of)(const FailurePattern&));
  void saw_line(size_t number, const std::string& text) override;
  void saw_exception(const LoggedException& logged) override;

  const std::vector<Case>* cases_;
  Index messages_;
  Index lines_;
  std::map<const ExpectedFailure*, Seen> seen_;
  LogReader reader_;
};

}  // namespace torchrepro
