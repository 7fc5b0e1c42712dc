#include "judge/pattern_match.hpp"

#include <algorithm>

namespace torchrepro {
namespace {

bool passes_through(const std::vector<Frame>& frames, const std::string& function) {
  return std::ranges::any_of(frames, [&function](const Frame& frame) {
    const std::string name = bare_name(frame.function);
    return name == function || name.ends_with("::" + function);
  });
}

bool is_raised(const Raises& wanted, const Exception& link) {
  const bool same_type = wanted.type == link.type || wanted.type == link.module + "." + link.type ||
                         wanted.type == link.module + "::" + link.type;
  return same_type && wanted.message.found_in(link.message) &&
         (wanted.raised_in.empty() || passes_through(link.frames, wanted.raised_in));
}

struct Matcher {
  const Fault* fault;

  bool operator()(const Raises& wanted) const {
    return std::ranges::any_of(fault->failure.chain, [&](const Exception& link) {
      return !link.handled && is_raised(wanted, link);
    });
  }
  bool operator()(const FailsCheck& wanted) const {
    return fault->outcome == Outcome::kWrongResult && fault->failure.check == wanted.check;
  }
  bool operator()(const Crashes& wanted) const {
    const bool is_in_place = wanted.crashes_in.empty() ||
                             passes_through(fault->failure.stack, wanted.crashes_in) ||
                             passes_through(fault->failure.native_stack, wanted.crashes_in);
    return fault->outcome == Outcome::kCrashed && fault->failure.signal == wanted.signal &&
           is_in_place && (!wanted.prints || wanted.prints->found_in(fault->failure.last_output));
  }
  bool operator()(const Hangs& wanted) const {
    return fault->outcome == Outcome::kTimedOut && (wanted.spins || !fault->is_only_slow) &&
           passes_through(fault->failure.stack, wanted.waits_in);
  }
  bool operator()(const FailsToBuild& wanted) const {
    return fault->outcome == Outcome::kBuildFailed &&
           wanted.diagnostic.found_in(fault->failure.message);
  }
};

}  // namespace

std::string bare_name(const std::string& function) {
  if (function.starts_with('<')) return function;  // Python has <module> and <lambda>.
  std::string name;
  int depth = 0;
  for (const char c : function) {
    if (c == '(' && depth == 0) break;
    depth += c == '<' || c == '[' ? 1 : 0;
    if (depth == 0) name += c;
    depth -= c == '>' || c == ']' ? 1 : 0;
  }
  return name.substr(name.rfind(' ') + 1);
}

bool matches(const FailurePattern& pattern, const Fault& fault) {
  return std::visit(Matcher{&fault}, pattern);
}

}  // namespace torchrepro
