#include "util/pattern.hpp"

#include <re2/re2.h>

#include "util/error.hpp"

namespace torchrepro {

Pattern::Pattern(const std::string& source)
    : compiled_(std::make_shared<const RE2>(source, RE2::Quiet)) {
  if (!compiled_->ok()) throw UsageError("not a regular expression: " + compiled_->error());
}

bool Pattern::found_in(std::string_view text) const {
  return RE2::PartialMatch({text.data(), text.size()}, *compiled_);
}

std::optional<std::vector<std::string>> Pattern::groups_in(std::string_view text) const {
  std::vector<re2::StringPiece> found(compiled_->NumberOfCapturingGroups() + 1);
  if (!compiled_->Match({text.data(), text.size()}, 0, text.size(), RE2::UNANCHORED, found.data(),
                        static_cast<int>(found.size()))) {
    return std::nullopt;
  }
  std::vector<std::string> groups;
  for (size_t i = 1; i < found.size(); ++i) groups.emplace_back(found[i].begin(), found[i].end());
  return groups;
}

std::string Pattern::erase_from(std::string text) const {
  RE2::GlobalReplace(&text, *compiled_, "");
  return text;
}

const std::string& Pattern::source() const { return compiled_->pattern(); }

}  // namespace torchrepro
