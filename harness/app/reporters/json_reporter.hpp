// Writes the JSON document of `run`, `merge` and `upgrade`.
#pragma once

#include <functional>
#include <string>

#include "types/reporter.hpp"
#include "util/json.hpp"

namespace torchrepro {

class JsonReporter : public Reporter {
 public:
  using MoreFields = std::function<Json(const Matrix&)>;

  explicit JsonReporter(std::string destination, MoreFields more_fields = {})
      : destination_(std::move(destination)), more_fields_(std::move(more_fields)) {}

  void run_finished(const FinishedRun& run) override;

 private:
  std::string destination_;
  MoreFields more_fields_;
};

}  // namespace torchrepro
