#include "run/dispatcher.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>

#include "host/locations.hpp"
#include "host/machine.hpp"
#include "judge/agreement.hpp"
#include "run/forking_runner.hpp"
#include "util/contains.hpp"

namespace torchrepro {
namespace {

constexpr double kWarmBytes = 600e6;  // of an interpreter that has imported a CUDA build
constexpr double kCompilerBytes = 1e9;
constexpr double kShareForWarm = 0.25;

// The runs of one cell, which may go side by side.
class Series {
 public:
  Series(Order order, int length) : order_(std::move(order)), length_(length) {}

  void add(Result run) {
    const std::scoped_lock lock(mutex_);
    const Strings logs = run.logs;
    if (std::error_code ignored; !repeats_.add(std::move(run)) && !logs.empty()) {
      fs::remove_all((results_folder() / logs.front()).parent_path(), ignored);
    }
    if (repeats_.runs() == length_) order_.finished(repeats_.result());
  }

  [[nodiscard]] const Cell& cell() const { return order_.cell; }

 private:
  Order order_;
  int length_;
  std::mutex mutex_;
  Repeats repeats_;
};

}  // namespace

Dispatcher::Dispatcher(const RunSettings& settings, Status& status)
    : settings_(&settings),
      status_(&status),
      scheduler_(settings.cores, usable_bytes() * (1 - kShareForWarm), settings.gpus),
      vacancies_(static_cast<int>(
          std::clamp(usable_bytes() * kShareForWarm / kWarmBytes, 1.0, 4.0 * settings.cores))) {}

// Repeats are not forked: forks share a hash seed and an address layout, and either may be what
// makes a cell flaky.
bool Dispatcher::may_fork(const Cell& cell) const {
  return cell.can_fork() && !settings_->fresh && settings_->repeat == 1;
}

Task Dispatcher::task_for(const Order& order, std::function<void()> work) const {
  const bool alone = order.cell.target->plain && !settings_->plain_cells_overlap;
  return {.cores = alone ? settings_->cores : order.cell.ranks,
          .gpus = order.cell.gpus != nullptr ? order.cell.ranks : 0,
          .bytes = order.bytes,
          .seconds = order.seconds,
          .work = std::move(work)};
}

void Dispatcher::add(std::vector<Order> orders) {
  std::map<std::pair<const Case*, Strings>, Group> by_build;
  std::map<std::string, Group> by_interpreter;
  for (Order& order : orders) {
    if (order.cell.target->language == Language::kCpp) {
      by_build[{order.cell.target, order.cell.variant->compile_flags}].push_back(std::move(order));
    } else if (may_fork(order.cell)) {
      const std::string key = WarmInterpreter::key_for(order.cell, settings_->executor.passed_on);
      by_interpreter[key].push_back(std::move(order));
    } else {
      add_fresh(order, nullptr);
    }
  }
  for (auto& [key, group] : by_build) {
    scheduler_.add({.bytes = kCompilerBytes,
                    .seconds = kUrgent,
                    .work = [this, cells = std::move(group)] { build_for(cells); }});
  }
  const std::scoped_lock lock(mutex_);
  for (auto& [key, group] : by_interpreter) {
    double seconds = 0;
    for (const Order& order : group) seconds += order.seconds;
    waiting_.emplace(seconds, std::make_shared<Group>(std::move(group)));
  }
  open_nurseries();
}

void Dispatcher::build_for(const Group& group) {
  const Cell& cell = group.front().cell;
  std::shared_ptr<const CppBuild> build;
  try {
    build = std::make_shared<CppBuild>(build_cpp(cell, *status_));
  } catch (const std::exception& problem) {
    for (const Order& order : group) order.finished(judge(order.cell, {.error = problem.what()}));
    return;
  }
  for (const Order& order : group) add_fresh(order, build);
}

void Dispatcher::add_fresh(const Order& order, const std::shared_ptr<const CppBuild>& build) {
  const auto series = std::make_shared<Series>(order, settings_->repeat);
  for (int number = 1; number <= settings_->repeat; ++number) {
    scheduler_.add(task_for(order, [this, series, build, number] {
      const std::string name = settings_->repeat > 1 ? fmt::format("run{}", number) : "";
      Result run = run_once(series->cell(), {.build = build.get(), .name = name}, *settings_);
      if (build) append(run.inputs.files, build->headers);
      series->add(std::move(run));
    }));
  }
}

// With the mutex held.
void Dispatcher::open_nurseries() {
  for (; vacancies_ > 0 && !waiting_.empty(); --vacancies_) {
    scheduler_.add({.seconds = kUrgent,
                    .work = [this, group = waiting_.begin()->second] { warm_up_for(group); }});
    waiting_.erase(waiting_.begin());
  }
}

void Dispatcher::warm_up_for(const std::shared_ptr<Group>& group) {
  const auto nursery = std::make_shared<ForkingRunner>(*settings_, *status_);
  try {
    nursery->warm_up(group->front().cell);
  } catch (const PreloadFailure&) {  // NOLINT(bugprone-empty-catch): each cell will say so
  }
  const auto left = std::make_shared<std::atomic<size_t>>(group->size());
  for (const Order& order : *group) {
    scheduler_.add(task_for(order, [this, group, nursery, left, &order] {
      order.finished(nursery->run(order.cell));
      if (--*left > 0) return;
      const std::scoped_lock lock(mutex_);
      ++vacancies_;
      open_nurseries();
    }));
  }
}

}  // namespace torchrepro
