#include "judge/rewording.hpp"

#include <algorithm>
#include <set>

#include "judge/normalize_message.hpp"
#include "util/path.hpp"
#include "util/pattern.hpp"

namespace torchrepro {
namespace {

bool is_in_a_library(const Frame& frame) {
  static const Pattern library(R"(/torch/|-packages/|/lib/python\d|^<)");
  return frame.line == 0 || library.found_in(frame.file);
}

std::string own_line_of(const Exception& exception) {
  const auto own =
      std::find_if_not(exception.frames.rbegin(), exception.frames.rend(), is_in_a_library);
  if (own == exception.frames.rend()) return "";
  return fs::path(own->file).filename().string() + ":" + std::to_string(own->line);
}

// Returns "" if the user's own line raised it, or compiled code that this line called.
std::string library_function_of(const Exception& exception) {
  return !exception.frames.empty() && is_in_a_library(exception.frames.back())
             ? fs::path(exception.frames.back().file).filename().string() + " " +
                   exception.frames.back().function
             : "";
}

std::set<std::string> telling_words(std::string message) {
  static const Pattern word(R"(([a-z]{3,}\d*))");
  static const Pattern common(
      "^(the|and|for|not|but|got|has|have|was|with|from|than|that|this|are|all|same|only|must|"
      "should|cannot|expected|found|invalid|error|value|torch|tensor)$");
  std::ranges::transform(message, message.begin(), [](unsigned char c) { return std::tolower(c); });
  std::set<std::string> words;
  for (std::string each : word.all_in(message)) {
    if (each.size() > 4 && each.ends_with('s')) each.pop_back();
    if (!common.found_in(each)) words.insert(each);
  }
  return words;
}

// torch's checks of a tensor's properties are worded alike.
bool differ_in_topic(const std::set<std::string>& ours, const std::set<std::string>& theirs) {
  bool only_ours = false;
  bool only_theirs = false;
  for (const char* topic : {"device", "dtype", "shape", "stride", "layout"}) {
    only_ours = only_ours || (ours.contains(topic) && !theirs.contains(topic));
    only_theirs = only_theirs || (theirs.contains(topic) && !ours.contains(topic));
  }
  return only_ours && only_theirs;
}

}  // namespace

bool is_rewording(const Exception& a, const Exception& b) {
  // Python words these messages itself, so another message means another mistake.
  static const Pattern pythons(
      R"(^[\w.<>]+\(\) (got|missing|takes|argument \d)|has no attribute|cannot import name|)"
      R"(No module named|is not defined|object is not|values to unpack)");
  static const Pattern subject(R"('[^']*'|"[^"]*"|`[^`]*`|[\w.]*(\w[_.]\w|\pL\d)[\w.]*|: \S+$)");
  const std::string first = normalize_message(a.message);
  const std::string second = normalize_message(b.message);
  if (a.type != b.type || own_line_of(a) != own_line_of(b) || pythons.found_in(first) ||
      pythons.found_in(second))
    return false;
  // The same sentence about another key, name or dtype is another failure.
  if (subject.erase_from(first) == subject.erase_from(second)) return false;

  const std::set<std::string> ours = telling_words(first);
  const std::set<std::string> theirs = telling_words(second);
  const auto shared = static_cast<size_t>(
      std::ranges::count_if(ours, [&theirs](const auto& each) { return theirs.contains(each); }));
  const size_t fewest = std::min(ours.size(), theirs.size());
  const std::string function = library_function_of(a);
  const bool is_same_function = !function.empty() && function == library_function_of(b);
  return shared >= 2 && (is_same_function ? 5 : 2) * shared >= fewest &&
         !differ_in_topic(ours, theirs);
}

}  // namespace torchrepro
