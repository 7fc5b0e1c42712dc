#include "search/values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <map>
#include <unordered_map>

#include "util/pattern.hpp"

namespace torchrepro {
namespace {

constexpr std::string_view kOrder = "the order of the lines";

Item item_of(const std::string& label, const std::string& content) {
  // The digits of float32 and conv2d belong to their words.
  static const Pattern number(R"(([-+]?\b(?:\d+\.?\d*(?:[eE][-+]?\d+)?|nan\b|inf\b)))");
  static const Pattern padding(R"(\s+)");
  return {.key = label + padding.erase_from(number.replace_in(content, "#")),
          .text = label + content,
          .numbers = number.all_in(content)};
}

void number_the_repeats(Values& values) {
  std::map<std::string, int> seen;
  for (Item& item : values) item.key += fmt::format("\n{}", seen[item.key]++);
}

std::string without_the_incidental(std::string text, const EnvironmentFacts& facts) {
  static const Pattern incidental(
      R"(\bat 0x[0-9a-f]+|[=_*#-]{3,}|\d{4}-\d\d-\d\d[T ]|\b\d+:\d\d:\d\d([.,]\d+)?|)"
      R"(\b\d+(\.\d+)? ?(s|ms|us|ns|secs?|seconds|it/s)\b|\B/[^\s/]+/\S+)");
  // The environment's path is replaced literally, because it may hold spaces.
  text = replace_all(std::move(text), facts.path.empty() ? "" : facts.path + "/", "/…/");
  const std::string release = facts.version.substr(0, facts.version.find('+'));
  for (const std::string& own : {facts.version, release, facts.git}) {
    text = replace_all(std::move(text), own, "…");
  }
  for (const auto& [name, version] : facts.component_versions()) {
    // A version with only one dot could be an ordinary number, so it is kept.
    if (std::ranges::count(version, '.') > 1) text = replace_all(std::move(text), version, "…");
  }
  return incidental.replace_in(std::move(text), "…");
}

bool is_close(const std::string& a, const std::string& reference, Tolerance tolerance) {
  if (a == reference) return true;
  // Integers, such as counts, indices and seeds, must be equal.
  if ((a + reference).find_first_of(".eEn") == std::string::npos) return false;
  const double x = std::strtod(a.c_str(), nullptr);
  const double y = std::strtod(reference.c_str(), nullptr);
  if (!std::isfinite(x) || !std::isfinite(y)) return x == y || (std::isnan(x) && std::isnan(y));
  return std::abs(x - y) <= tolerance.absolute + (tolerance.relative * std::abs(y));
}

std::string quoted(const Item& item) { return "\"" + shortened(item.text, 100) + "\""; }

}  // namespace

Values recorded_values(const Result& result) {
  Values values;
  for (const Record& record : result.reported.records) {
    const std::string rank = result.key.ranks > 1 ? fmt::format(" on rank {}", record.rank) : "";
    // A NaN or an infinity is recorded as text.
    static const Pattern not_finite(R"re("(-?inf|-?nan)")re");
    values.push_back(
        item_of(record.name + rank + " = ", not_finite.replace_in(record.value, "\\1")));
  }
  number_the_repeats(values);
  return values;
}

Values printed_values(const Strings& outputs, const EnvironmentFacts& facts) {
  Values values;
  for (size_t rank = 0; rank < outputs.size(); ++rank) {
    const std::string label = outputs.size() > 1 ? fmt::format("rank {}: ", rank) : "";
    for (const std::string& line :
         lines_of(without_the_incidental(printable(outputs[rank]), facts))) {
      // Some releases of Gloo print a connection notice on standard output.
      if (!trim(line).empty() && !line.starts_with("[Gloo] "))
        values.push_back(item_of(label, trim(line)));
    }
  }
  number_the_repeats(values);
  Strings keys;
  for (const Item& item : values) keys.push_back(item.key);
  values.push_back({.key = std::string(kOrder) + fingerprint(keys), .text = std::string(kOrder)});
  return values;
}

class ValueChange::Lookup {
 public:
  explicit Lookup(const Values& values) {
    for (const Item& item : values) items_[item.key] = &item;
  }

  [[nodiscard]] const Item* find(const std::string& key) const {
    const auto found = items_.find(key);
    return found == items_.end() ? nullptr : found->second;
  }

 private:
  std::unordered_map<std::string, const Item*> items_;
};

bool ValueChange::agree(const Lookup& a, const Lookup& b, const Position& position) const {
  const Item* one = a.find(position.key);
  const Item* other = b.find(position.key);
  if (one == nullptr || other == nullptr) return one == other;
  if (!position.number) return true;
  // A literal # looks like a number in a key, so the counts of numbers may differ.
  return one->numbers.size() == other->numbers.size() && *position.number < one->numbers.size() &&
         is_close(one->numbers[*position.number], other->numbers[*position.number], tolerance_);
}

ValueChange::ValueChange(const std::vector<Values>& good, const std::vector<Values>& bad,
                         Tolerance tolerance)
    : good_(good.front()), bad_(bad.front()), tolerance_(tolerance) {
  const std::vector<Lookup> good_runs(good.begin(), good.end());
  const std::vector<Lookup> bad_runs(bad.begin(), bad.end());
  const auto is_steady = [this](const std::vector<Lookup>& runs, const Position& position) {
    return std::ranges::all_of(runs,
                               [&](const Lookup& run) { return agree(run, runs[0], position); });
  };
  bool same_lines = true;
  const auto consider = [&](const Position& position) {
    const bool is_noise = !is_steady(good_runs, position) || !is_steady(bad_runs, position);
    saw_noise_ = saw_noise_ || is_noise;
    if (agree(bad_runs.front(), good_runs.front(), position)) return;
    if (position.key.starts_with(kOrder) && !same_lines) return;
    same_lines = same_lines && position.number.has_value();
    if (!is_noise) watched_.push_back(position);
  };
  for (const Item& item : bad_) {
    if (good_runs.front().find(item.key) == nullptr && item.text != kOrder)
      consider({.key = item.key});
  }
  for (const Item& item : good_) {
    if (bad_runs.front().find(item.key) == nullptr) {
      consider({.key = item.key});
      continue;
    }
    if (!is_steady(bad_runs, {.key = item.key})) saw_noise_ = true;
    for (size_t i = 0; i < item.numbers.size(); ++i) consider({.key = item.key, .number = i});
  }
}

std::string ValueChange::describe_change(const Values& values) const {
  const Lookup before(good_);
  const Lookup after(values);
  const Item* gone = nullptr;
  const Item* come = nullptr;
  for (const Position& position : watched_) {
    if (agree(after, before, position)) continue;
    const Item* was = before.find(position.key);
    const Item* now = after.find(position.key);
    if (was != nullptr && now != nullptr) {
      std::string change = quoted(*was) + " became " + quoted(*now);
      if (quoted(*was) != quoted(*now) ||
          *position.number >= std::min(was->numbers.size(), now->numbers.size()))
        return change;
      return fmt::format("number {} of {} went from {} to {}", *position.number + 1, quoted(*was),
                         was->numbers[*position.number], now->numbers[*position.number]);
    }
    if (gone == nullptr) gone = was;
    if (come == nullptr) come = now;
  }
  if (gone != nullptr && come != nullptr) return quoted(*gone) + " became " + quoted(*come);
  if (gone != nullptr)
    return gone->text == kOrder ? gone->text + " changed" : quoted(*gone) + " is gone";
  return come != nullptr ? quoted(*come) + " is new" : "";
}

bool ValueChange::matches_bad_end(const Values& values) const {
  const Lookup these(values);
  const Lookup end(bad_);
  return std::ranges::all_of(watched_,
                             [&](const Position& position) { return agree(these, end, position); });
}

}  // namespace torchrepro
