// An embedding table evicts ids between two forward passes that share one backward pass.

#include "torchrepro/case.hpp"

#include <ATen/core/grad_mode.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "shard.hpp"
#include "torchrepro/process_group.hpp"
#include "training.hpp"

namespace {

// The graph does not record this write, but it bumps the version of the table that autograd saved.
void write_without_grad(const at::Tensor& table, int64_t row, const at::Tensor& value) {
  const at::NoGradGuard no_grad;
  table[row].copy_(value);
}

// This is TorchRec's fix. variable_data(), which is Python's `.data`, has its own version counter.
// Autograd no longer sees the write, so it is correct only if the first pass did not read this row.
void write_through_data(const at::Tensor& table, int64_t row, const at::Tensor& value) {
  table.variable_data()[row].copy_(value);
}

Eviction eviction_of(const std::string& variant) {
  if (variant == "broken") return {.write = write_without_grad, .spare_rows = 0};
  if (variant == "never_evicts") {
    return {.write = write_through_data, .spare_rows = 0, .has_room_for_all = true};
  }
  // This is always correct: a new id gets a spare row, and evicted rows are reused after backward.
  if (variant == "fixed" || variant.starts_with("deferred_reuse")) {
    return {.write = write_through_data, .spare_rows = kEvictedEachStep};
  }
  return {.write = write_through_data, .spare_rows = 0};
}

std::vector<Result> train(const torchrepro::ProcessGroup& group, Eviction eviction,
                          bool evicted_ids_were_used) {
  ShardedTable table(group, eviction);
  std::vector<Result> results(kSteps);
  for (int64_t step = 0; step < kSteps; ++step) {
    results[step] = train_step(table, passes_of(step, evicted_ids_were_used));
  }
  return results;
}

void check_against_reference(const std::vector<Result>& results, bool evicted_ids_were_used) {
  WholeTable reference;
  for (int64_t step = 0; step < kSteps && !testing::Test::HasFailure(); ++step) {
    const Result& actual = results[step];
    const Result wanted = train_step(reference, passes_of(step, evicted_ids_were_used));
    torchrepro::check_close("loss", actual.loss, wanted.loss);
    torchrepro::check_close("sample-weight gradient", actual.sample_weight_gradient,
                            wanted.sample_weight_gradient);
    torchrepro::check_close("table gradient", actual.table_gradient, wanted.table_gradient);
  }
}

TEST(InplaceEviction, MatchesATableThatNeverEvicts) {
  const std::string variant =
      torchrepro::variant({"broken", "fixed", "data_write", "data_write_used", "deferred_reuse",
                           "deferred_reuse_used", "never_evicts"});
  const bool evicted_ids_were_used = variant.ends_with("_used");
  const Eviction eviction = eviction_of(variant);

  const torchrepro::ProcessGroup group;
  std::vector<Result> results;
  torchrepro::bench("three steps",
                    [&] { results = train(group, eviction, evicted_ids_were_used); });
  check_against_reference(results, evicted_ids_were_used);
  if (variant == "fixed") check_against_reference(train(group, eviction, true), true);
}

}  // namespace
