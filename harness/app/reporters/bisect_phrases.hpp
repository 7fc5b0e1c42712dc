// The sentences that the terminal and the Markdown report share. All are plain text.
#pragma once

#include "types/bisect_result.hpp"

namespace torchrepro {

// "broke after 2.10.0, by 2.12.1". The finding has a boundary.
std::string boundary_phrase(const BisectResult& result);

// Each is a label and what it says: what was not tried, what else differs, how sure it is.
std::vector<Strings> boundary_facts(const BisectResult& result);

// Oldest first, without a heading: version, source, Python, answer, runs and reason.
std::vector<Strings> probe_rows(const BisectResult& result);

// "torch/optim/lr_scheduler.py:273 in LRScheduler._update_lr".
std::string hunk_title(const Hunk& hunk);

}  // namespace torchrepro
