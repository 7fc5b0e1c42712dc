// Decides which cells there are, which of them run, and what each is expected to do.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "catalog/case.hpp"
#include "envs/provider.hpp"

namespace torchrepro {

// What is left empty selects everything that the cases list.
struct Selection {
  Strings variants;
  std::vector<int> ranks;
  const GpuSet* gpus = nullptr;  // with them, the cells are CUDA's
};

// Points into the cases and environments that it was planned from.
struct Cell {
  const Case* owner = nullptr;
  const Variant* variant = nullptr;
  const Supplied* torch = nullptr;
  const GpuSet* gpus = nullptr;  // none for a cell on the CPU
  int ranks = 1;
  std::vector<Signature> expected;  // any one of them; none means that it must pass
  std::string skip_reason;
  std::string error;

  [[nodiscard]] std::string device() const { return gpus != nullptr ? "cuda" : "cpu"; }
  [[nodiscard]] bool runs() const { return skip_reason.empty() && error.empty(); }

  // CUDA is never forked: a process that has started it cannot hand it on, or change its GPUs.
  [[nodiscard]] bool can_fork() const {
    return owner->language == Language::kPython && !owner->plain && owner->forks && gpus == nullptr;
  }

  // These are only for a cell that runs.
  [[nodiscard]] const Environment& environment() const;
  [[nodiscard]] Dependencies dependencies() const;
};

// Ordered by case, variant, rank count and environment. Throws UsageError for a variant that no
// case has. On GPUs, a case's own rank counts are taken only as far as there are GPUs for them.
std::vector<Cell> plan(const std::vector<Case>& cases, std::span<const Supplied> environments,
                       const Selection& selection);

// Fills in `selection` so that it names one cell for each torch: the variant `broken` or the only
// one, at its fewest ranks. Throws UsageError.
Selection one_cell_of(const std::vector<Case>& cases, Selection selection);

// Of the counts that no version is excused from, if there are any.
int fewest_ranks(const Case& owner, const Variant& variant);

// The same cell on another environment.
Cell moved_to(const Cell& cell, const Supplied& torch);

}  // namespace torchrepro
