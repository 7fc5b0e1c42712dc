// How `run`, `merge` and `upgrade` end: the files, the matrix and the exit status.
#pragma once

#include "commands/run_setup.hpp"
#include "reporters/sweep_report.hpp"

namespace torchrepro::cli {

struct Destinations {
  std::string json;
  std::string junit;

  [[nodiscard]] bool take_the_output() const { return json == "-" || junit == "-"; }
};

// Returns what went wrong. A file that cannot be written must not cost the other, or the matrix.
Strings write_documents(const Matrix& matrix, const Destinations& files,
                        const Json& more_fields = Json::object());

// The command that bisects the one target of `options` between two of its results.
std::string bisect_command(TargetOptions options, const Result& good, const Result& bad,
                           bool with_ranks);

// Returns the exit status, or throws Error once all that can be shown has been.
int conclude(const Matrix& matrix, const Destinations& files, const BisectHint& hint);

}  // namespace torchrepro::cli
