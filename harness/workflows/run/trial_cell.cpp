#include "run/trial_cell.hpp"

#include "host/machine_lock.hpp"
#include "run/forking_runner.hpp"
#include "run/sample.hpp"
#include "util/interrupt.hpp"

namespace torchrepro {

TrialCell::TrialCell(Runner& runner, const Cell& cell, Status& status)
    : runner_(&runner),
      status_(&status),
      cell_(runner.with_dependencies(cell)),
      all_tests_(cell.target->tests) {
  if (!cell_.runs()) throw Error(cell_.error + cell_.skip_reason);
  const Environment& environment = cell_.environment();
  tree_ = std::make_shared<InstalledSourceTree>(environment.torch_folder, environment.interpreter);
  Variables variables = {{"PYTHONDONTWRITEBYTECODE", "1"}};
  if (!cell_.target->traits.is_isolated) {
    // What an edited compiler makes must not get into the user's own cache.
    variables["TORCHINDUCTOR_CACHE_DIR"] = scratch_.path() / "inductor";
  } else if (environment.managed) {
    kernels_.emplace(environment);
  }
  cell_ = cell_with(variables);
}

Cell TrialCell::cell_with(const Variables& variables) const {
  Case target = *cell_.target;
  set_all(target.variables, variables);
  Cell cell = cell_;
  cell.target = share(std::move(target));
  return cell;
}

void TrialCell::select_test(const std::string& test) {
  Case target = *cell_.target;
  target.tests = all_tests_;
  if (!test.empty()) target.tests.only = {test};
  cell_.target = share(std::move(target));
}

Sample TrialCell::run(const TrialSettings& settings) {
  const std::optional<FileLock> machine_lock = lock_machine_shared(*status_);
  const TempFolder logs;
  RunSettings own = runner_->settings();
  own.results = own.executor.logs = logs.path();
  own.executor.keeps_output = true;
  const double usual = own.executor.timeout.value_or(cell_.target->timeout);
  own.executor.timeout = std::min(usual, settings.timeout.value_or(usual));
  const Attempt attempt{.warm = settings.may_fork ? warm_.get() : nullptr,
                        .kernels = kernels_ ? &*kernels_ : nullptr};
  Cell cell = cell_with(settings.variables);
  Case target = *cell.target;
  if (settings.adjust) settings.adjust(target);
  cell.target = share(std::move(target));
  const Result result = run_once(runner_->executor(), cell, attempt, own);
  throw_if_interrupted();
  return sample_of(result, logs.path());
}

std::pair<Sample, Trace> TrialCell::trace(TrialSettings settings) {
  const fs::path file = scratch_.path() / "trace";
  write_file(file, "");
  settings.variables["TORCHREPRO_TRACE"] = file;
  settings.may_fork = false;
  Sample sample = run(settings);
  return {std::move(sample), Trace::parse(read_file(file), [this](const std::string& path) {
            return tree_->relative(path);
          })};
}

std::future<TrialCell::Warm> TrialCell::start_interpreter() {
  write_file(scratch_.path() / "preload", join(modules_, "\n"));
  Cell cell = cell_with({{"TORCHREPRO_PRELOAD", scratch_.path() / "preload"}});
  Case target = *cell.target;
  target.preload = {"torchrepro._trials.preload", "torchrepro._trials.forked"};
  target.variables.erase("TORCHREPRO_WRITABLE");  // Each fork limits itself.
  if (kernels_) target.variables["TORCHINDUCTOR_CACHE_DIR"] = kernels_->path();
  cell.target = share(std::move(target));
  return std::async(std::launch::async, [runner = runner_, cell] {
    return runner->executor().warm_up(cell, runner->settings().executor.passed_on);
  });
}

void TrialCell::begin_warming(const Trace& trace) {
  if (cell_.gpus) return;
  imported_ = {trace.imported_files.begin(), trace.imported_files.end()};
  // pytest rewrites its plugins as it imports them, and the others act as programs.
  static const Pattern unfit(R"(pytest|^(torchrepro|sitecustomize)|__main__)");
  modules_ = trace.modules;
  std::erase_if(modules_, [](const std::string& name) { return unfit.found_in(name); });
  warm_.reset();
  warming_ = start_interpreter();
}

void TrialCell::finish_warming(const std::function<bool()>& behaves) {
  const Activity starting(*status_, "starting a warm interpreter of torch " + cell_.torch->label);
  while (warming_.valid()) {
    try {
      warm_ = warming_.get();
      if (behaves()) return;
    } catch (const Error&) {  // Trials then take longer, in new processes.
      throw_if_interrupted();
    }
    warm_.reset();
    if (std::erase_if(modules_, [](const std::string& name) {
          return !(name + ".").starts_with("torch.");
        }) > 0)
      warming_ = start_interpreter();
  }
}

bool TrialCell::has_imported(const std::string& file) const {
  return !warm_ || imported_.contains(file);
}

}  // namespace torchrepro
