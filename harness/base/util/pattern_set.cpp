#include "util/pattern_set.hpp"

#include <re2/re2.h>
#include <re2/set.h>

namespace torchrepro {

struct PatternSet::Compiled {
  RE2::Set set;
};

PatternSet::PatternSet(std::vector<Pattern> patterns) : patterns_(std::move(patterns)) {
  if (patterns_.empty()) return;
  RE2::Options options(RE2::Quiet);
  options.set_max_mem(int64_t{64} << 20U);
  Compiled compiled{.set = RE2::Set(options, RE2::UNANCHORED)};
  for (const Pattern& pattern : patterns_) compiled.set.Add(pattern.source(), nullptr);
  if (compiled.set.Compile()) compiled_ = std::make_shared<const Compiled>(std::move(compiled));
}

std::vector<int> PatternSet::found_in(std::string_view text) const {
  std::vector<int> found;
  if (RE2::Set::ErrorInfo error{};
      compiled_ && (compiled_->set.Match({text.data(), text.size()}, &found, &error) ||
                    error.kind == RE2::Set::kNoError)) {
    return found;
  }
  // Unlike a single pattern, a set gives up when it runs out of memory.
  for (int index = 0; const Pattern& pattern : patterns_) {
    if (pattern.found_in(text)) found.push_back(index);
    ++index;
  }
  return found;
}

}  // namespace torchrepro
