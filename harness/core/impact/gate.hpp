// Decides which of an upgrade's findings fail the command.
#pragma once

#include <optional>
#include <vector>

#include "impact/findings.hpp"

namespace torchrepro {

// A failure or a change that the team knows of. Every field that is set must match.
struct AcceptedFailure {
  // This is a test's id, a group of tests, a target's name or a recorded value's. * is any text.
  std::string name;
  std::optional<Pattern> error;
  std::string reason;
};

struct Gate {
  // These effects on the user's own targets are red. By default, any failure of a script or a
  // command on the new version is, and so is a test that stops running or a changed value.
  std::optional<std::set<Effect>> fail_on;
  std::vector<AcceptedFailure> accepted;
};

// Reads the names of effects. `changes` stands for every effect that makes a target worse. Throws
// UsageError.
std::set<Effect> effects_to_fail_on(const Strings& names);

// Marks each change as accepted or red, and sets the status. `own` are the user's own targets.
void apply_gate(const Gate& gate, const std::vector<Case>& own, const Matrix& matrix,
                UpgradeFindings& findings);

}  // namespace torchrepro
