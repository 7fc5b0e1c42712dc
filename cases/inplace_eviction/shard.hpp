// A shard holds one rank's rows of an embedding table that has more ids than rows.
#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/zeros.h>

#include <cstdint>
#include <deque>
#include <map>
#include <utility>

#include "torchrepro/case.hpp"

constexpr int64_t kWidth = 4;

inline at::TensorOptions real() { return at::dtype(at::kDouble).device(torchrepro::device()); }

// An id starts from the same vector in any row, so that tables can be compared id by id.
inline at::Tensor initial_vector(int64_t id) {
  return at::arange(kWidth, real()).add(id * kWidth).cos();
}

struct Eviction {
  // Re-initialises a row for its new id.
  void (*write)(const at::Tensor& table, int64_t row, const at::Tensor& value);
  // If there are no spare rows, a new id takes the evicted id's row at once.
  int64_t spare_rows;
  // If this is true, the table has a row for every id and never evicts.
  bool has_room_for_all = false;
};

class Shard {
 public:
  Shard(int64_t capacity, Eviction eviction)
      : capacity_(capacity),
        eviction_(eviction),
        weight_(at::zeros({capacity + eviction.spare_rows, kWidth}, real()).requires_grad_()) {
    for (int64_t row = 0; row < weight_.size(0); ++row) free_.push_back(row);
  }

  // Returns the row of `id`. A full shard first evicts its oldest id, which is its lowest.
  int64_t row_of(int64_t id) {
    if (rows_.contains(id)) return rows_.at(id);
    if (std::cmp_equal(rows_.size(), capacity_)) {
      const int64_t evicted_row = rows_.extract(rows_.begin()).mapped();
      (eviction_.spare_rows > 0 ? retired_ : free_).push_back(evicted_row);
    }
    const int64_t row = free_.at(0);
    free_.pop_front();
    eviction_.write(weight_, row, initial_vector(id));
    return rows_[id] = row;
  }

  // Call this after backward, when no graph reads the evicted rows any more.
  void release_retired_rows() {
    free_.insert(free_.end(), retired_.begin(), retired_.end());
    retired_.clear();
  }

  [[nodiscard]] const at::Tensor& weight() const { return weight_; }
  [[nodiscard]] const std::map<int64_t, int64_t>& rows_by_id() const { return rows_; }

 private:
  int64_t capacity_;
  Eviction eviction_;
  at::Tensor weight_;
  std::map<int64_t, int64_t> rows_;
  std::deque<int64_t> free_;
  std::deque<int64_t> retired_;
};
