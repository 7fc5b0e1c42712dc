#include "util/pattern.hpp"

#include <re2/re2.h>

#include "util/error.hpp"

namespace torchrepro {

Pattern::Pattern(const std::string& source)
    : compiled_(std::make_shared<const RE2>(source, RE2::Quiet)) {
  if (compiled_->ok()) return;
  const bool unsupported = compiled_->error_code() == RE2::ErrorBadPerlOp ||
                           compiled_->error_code() == RE2::ErrorBadEscape;
  throw UsageError("not a regular expression: " + compiled_->error() +
                   (unsupported ? "; RE2 has no look-around and no back-references"
                                : R"(; to match one of ()[]*+?\ itself, put \ before it)"));
}

bool Pattern::found_in(std::string_view text) const {
  return RE2::PartialMatch({text.data(), text.size()}, *compiled_);
}

std::optional<std::string_view> Pattern::first_in(std::string_view text) const {
  re2::StringPiece found;
  if (!compiled_->Match({text.data(), text.size()}, 0, text.size(), RE2::UNANCHORED, &found, 1))
    return std::nullopt;
  return std::string_view(found.data(), found.size());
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

std::vector<std::string> Pattern::all_in(std::string_view text) const {
  re2::StringPiece rest(text.data(), text.size());
  std::vector<std::string> found;
  for (std::string group; RE2::FindAndConsume(&rest, *compiled_, &group);) found.push_back(group);
  return found;
}

std::string Pattern::replace_in(std::string text, const char* replacement) const {
  RE2::GlobalReplace(&text, *compiled_, replacement);
  return text;
}

const std::string& Pattern::source() const { return compiled_->pattern(); }

}  // namespace torchrepro
