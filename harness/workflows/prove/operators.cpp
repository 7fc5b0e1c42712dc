#include "prove/operators.hpp"

#include "diff/diff_program.hpp"
#include "explain/explain.hpp"
#include "judge/failure_signature.hpp"
#include "util/contains.hpp"

namespace torchrepro {
namespace {

Strings operators_on(const std::vector<Frame>& lines, const std::set<std::string>& operators) {
  constexpr size_t kMostNames = 12;
  static const Pattern call(R"(((?:\btorch(?:\.\w+)*|\bF)?\.\w+)\()");
  Strings names;
  for (const Frame& line : lines) {
    for (const std::string& name : call.all_in(line_of_file(line.file, line.line))) {
      if (names.size() < kMostNames && operators.contains(name.substr(name.rfind('.') + 1)))
        add_once(names, name.starts_with('.') ? "torch.Tensor" + name : name);
    }
  }
  return names;
}

}  // namespace

Strings suspected_operators(const CauseRequest& request, const EditedTorchRunner& trials,
                            Runner& runner, Status& status) {
  const std::optional<Failure>& failure = request.failed.judgement.failure;
  const Trace& trace = trials.bad_run().trace;
  if (trace.operators.empty()) return {};
  Strings names;
  if (!request.cost_of && (!failure || is_about_numbers(*failure)))
    names = calls_that_differ(runner, trials.good().cell(), trials.bad().cell(), status);
  if (names.empty() && failure) names = libtorch_functions_in(failure->native_stack);
  const std::vector<Frame> frames = frames_of(failure);
  if (names.empty() && !frames.empty() && !is_about_numbers(*failure))
    names = operators_on({frames.back()}, trace.operators);
  return names.empty() ? operators_on(trace.reached, trace.operators) : names;
}

}  // namespace torchrepro
