// Runs one training step, on the table that is sharded by row or on a reference that never evicts.
#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/embedding_bag.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros.h>

#include <array>
#include <cstdint>
#include <vector>

#include "shard.hpp"
#include "torchrepro/process_group.hpp"

constexpr int64_t kSteps = 3;
constexpr int64_t kCapacity = 16;  // This is the total over all ranks.
constexpr int64_t kEvictedEachStep = 8;
constexpr int64_t kAllIds = kCapacity + (kSteps * kEvictedEachStep);
constexpr int64_t kBagSize = 4;  // A bag has consecutive ids, so it spans every rank.

// One forward pass looks up the ids from `first` up to `end`.
struct Pass {
  int64_t first;
  int64_t end;
};
using Passes = std::array<Pass, 2>;

// The second pass brings new ids, which evict the oldest. The first pass may use those.
inline Passes passes_of(int64_t step, bool use_evicted_ids) {
  const int64_t oldest = step * kEvictedEachStep;
  const int64_t survivors = oldest + kEvictedEachStep;
  return {{{.first = use_evicted_ids ? oldest : survivors, .end = oldest + kCapacity},
           {.first = survivors, .end = survivors + kCapacity}}};
}

// Rank r holds the ids that equal r modulo the rank count, and sums their part of each bag.
class ShardedTable {
 public:
  ShardedTable(const torchrepro::ProcessGroup& group, Eviction eviction)
      : group_(&group),
        shard_((eviction.has_room_for_all ? kAllIds : kCapacity) / group.size(), eviction) {
    for (int64_t id = group.rank(); id < kCapacity; id += group.size()) shard_.row_of(id);
  }

  at::Tensor pool(Pass pass, const at::Tensor& sample_weights) {
    const int64_t ranks = group_->size();
    std::vector<int64_t> rows;
    for (int64_t id = pass.first + group_->rank(); id < pass.end; id += ranks) {
      rows.push_back(shard_.row_of(id));
    }
    const at::Tensor indices = at::tensor(rows, real().dtype(at::kLong));
    const at::Tensor offsets = at::arange(0, indices.size(0), kBagSize / ranks, indices.options());
    // To differentiate by the sample weights, embedding_bag saves the table.
    const at::Tensor part = std::get<0>(at::embedding_bag(
        weight(), indices, offsets, /*scale_grad_by_freq=*/false, /*mode=*/0, /*sparse=*/false,
        sample_weights.slice(0, group_->rank(), std::nullopt, ranks)));
    // The result has the value of the all-reduce, and the gradient of this rank's part.
    return part.sub(part.detach()).add(sum_over_ranks(part));
  }

  // This covers only one pass's ids, so that a larger table does no extra work in a benchmark.
  [[nodiscard]] at::Tensor gradient_by_id(Pass pass) const {
    const at::Tensor by_id = at::zeros({pass.end - pass.first, kWidth}, real());
    for (int64_t id = pass.first + group_->rank(); id < pass.end; id += group_->size()) {
      by_id[id - pass.first].copy_(weight().grad()[shard_.rows_by_id().at(id)]);
    }
    return sum_over_ranks(by_id);
  }

  [[nodiscard]] at::Tensor sum_over_ranks(const at::Tensor& t) const { return group_->sum(t); }
  [[nodiscard]] const at::Tensor& weight() const { return shard_.weight(); }
  void end_step() { shard_.release_retired_rows(); }

 private:
  const torchrepro::ProcessGroup* group_;
  Shard shard_;
};

// The reference has a row for every id in one process, and uses no embedding_bag or collective.
class WholeTable {
 public:
  WholeTable() {
    std::vector<at::Tensor> vectors;
    vectors.reserve(kAllIds);
    for (int64_t id = 0; id < kAllIds; ++id) vectors.push_back(initial_vector(id));
    weight_ = at::stack(vectors).requires_grad_();
  }

  [[nodiscard]] at::Tensor pool(Pass pass, const at::Tensor& sample_weights) const {
    const at::Tensor vectors = weight_.slice(0, pass.first, pass.end);
    return vectors.mul(sample_weights.unsqueeze(1)).view({-1, kBagSize, kWidth}).sum(1);
  }

  [[nodiscard]] at::Tensor gradient_by_id(Pass pass) const {
    return weight_.grad().slice(0, pass.first, pass.end).clone();
  }
  static at::Tensor sum_over_ranks(const at::Tensor& t) { return t; }
  [[nodiscard]] const at::Tensor& weight() const { return weight_; }
  static void end_step() {}

 private:
  at::Tensor weight_;
};

struct Result {
  at::Tensor loss;
  at::Tensor sample_weight_gradient;
  at::Tensor table_gradient;  // This covers only the second pass's ids.
};

// Runs two forward passes, one backward pass, and an SGD update.
template <typename Table>
Result train_step(Table& table, const Passes& passes) {
  at::Tensor loss = at::zeros({}, real());
  std::vector<at::Tensor> sample_weights;
  for (const Pass pass : passes) {
    sample_weights.push_back(at::arange(pass.first, pass.end, real()).sin().requires_grad_());
    loss = loss.add(table.pool(pass, sample_weights.back()).sub(1).square().sum());
  }
  loss.backward();

  const Result result{.loss = loss,
                      .sample_weight_gradient = table.sum_over_ranks(
                          at::cat({sample_weights[0].grad(), sample_weights[1].grad()})),
                      .table_gradient = table.gradient_by_id(passes[1])};
  table.weight().detach().sub_(table.weight().grad(), /*alpha=*/0.05);
  table.weight().mutable_grad().reset();
  table.end_step();
  return result;
}
