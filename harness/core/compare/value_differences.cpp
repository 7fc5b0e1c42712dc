#include "compare/value_differences.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "util/json.hpp"

namespace torchrepro {
namespace {

// A difference is real only if it is this many times the two sides' own ranges together.
constexpr double kTimesTheNoise = 10;

struct RecordKey {
  std::string test;
  std::string name;
  int call = 0;  // This counts the records of this name on the rank, from 1.
  int rank = 0;

  auto operator<=>(const RecordKey&) const = default;
};

// This maps the place of each number or text inside a value, such as "[2]", to that item.
using Items = std::vector<std::pair<std::string, nlohmann::json>>;
using RunValues = std::map<RecordKey, Items>;

void flatten(const nlohmann::json& value, const std::string& place, Items& items) {
  if (!value.is_structured() || value.empty()) {
    items.emplace_back(place, value);
    return;
  }
  for (const auto& [key, item] : value.items())
    flatten(item, fmt::format("{}[{}]", place, key), items);
}

std::vector<RunValues> values_of_runs(const std::vector<Records>& runs) {
  std::vector<RunValues> all;
  for (const Records& records : runs) {
    RunValues& values = all.emplace_back();
    std::map<RecordKey, int> calls;
    for (const Record& record : records) {
      RecordKey key{.test = record.test, .name = record.name, .rank = record.rank};
      key.call = ++calls[key];
      flatten(nlohmann::json::parse(record.value), "", values[key]);
    }
  }
  return all;
}

// Returns null if the run has nothing at that index.
const Items::value_type* item_at(const RunValues& run, const RecordKey& key, size_t index) {
  const auto found = run.find(key);
  return found == run.end() || index >= found->second.size() ? nullptr : &found->second[index];
}

// Integers, such as counts, indices and seeds, must be equal.
bool agree(const Items::value_type* reference, const Items::value_type* other,
           Tolerance tolerance) {
  if (reference == nullptr || other == nullptr) return reference == other;
  if (reference->first != other->first) return false;
  const nlohmann::json& a = reference->second;
  const nlohmann::json& b = other->second;
  if (!a.is_number() || !b.is_number() || (a.is_number_integer() && b.is_number_integer()))
    return a == b;
  return std::abs(b.get<double>() - a.get<double>()) <=
         tolerance.absolute + (tolerance.relative * std::abs(a.get<double>()));
}

// Returns how far an item ranges over the runs. It is infinite if more than a number changes.
double range_of(const std::vector<RunValues>& runs, const RecordKey& key, size_t index) {
  const auto* const first = item_at(runs.front(), key, index);
  std::set<double> numbers = {};
  for (const RunValues& run : runs) {
    const auto of_the_test = run.lower_bound({.test = key.test});
    if (of_the_test == run.end() || of_the_test->first.test != key.test)
      continue;  // This run failed, or did not reach the test.
    const auto* const item = item_at(run, key, index);
    if (item != nullptr && first != nullptr && item->second.is_number() &&
        first->second.is_number()) {
      numbers.insert(item->second.get<double>());
    } else if (!agree(first, item, {})) {
      return INFINITY;
    }
  }
  return numbers.empty() ? 0 : *numbers.rbegin() - *numbers.begin();
}

bool is_within_noise(const Items::value_type* from, const Items::value_type* to, double noise) {
  if (from == nullptr || to == nullptr || !from->second.is_number() || !to->second.is_number())
    return std::isinf(noise);
  return noise > 0 &&
         std::abs(to->second.get<double>() - from->second.get<double>()) <= kTimesTheNoise * noise;
}

std::string position_of(const RecordKey& key, bool is_repeated, const std::string& place) {
  Strings parts;
  if (is_repeated) parts.push_back(fmt::format("call {}", key.call));
  if (!place.empty()) parts.push_back("item " + place);
  if (key.rank != 0) parts.push_back(fmt::format("rank {}", key.rank));
  return join(parts, ", ");
}

// Returns the record's first real difference, or else its first one that is noise.
std::optional<ValueDifference> difference_in(const RecordKey& key,
                                             const std::vector<RunValues>& before,
                                             const std::vector<RunValues>& after,
                                             Tolerance tolerance) {
  RecordKey second = key;
  second.call = 2;
  const bool is_repeated = before.front().contains(second) || after.front().contains(second);
  std::optional<ValueDifference> found;
  for (size_t index = 0; !found || found->is_noise; ++index) {
    const auto* const from = item_at(before.front(), key, index);
    const auto* const to = item_at(after.front(), key, index);
    if (from == nullptr && to == nullptr) break;
    if (agree(from, to, tolerance)) continue;
    const bool is_noise =
        is_within_noise(from, to, range_of(before, key, index) + range_of(after, key, index));
    if (found && is_noise) continue;
    const std::string place = (from != nullptr ? from : to)->first;
    const auto text_of = [&place](const Items::value_type* item) {
      return item == nullptr || item->first != place ? "" : item->second.dump();
    };
    found = {.name = key.name,
             .test = key.test,
             .position = position_of(key, is_repeated, place),
             .rank = key.rank,
             .from = text_of(from),
             .to = text_of(to),
             .tolerance = tolerance,
             .is_noise = is_noise};
  }
  return found;
}

}  // namespace

std::string ValueDifference::describe() const {
  const auto shown = [](const std::string& value) {
    return value.empty() ? "nothing" : shortened(value, 100);
  };
  return fmt::format("{}{}{}: {} against {} (rtol {}, atol {})", name,
                     test.empty() ? "" : " in " + test, position.empty() ? "" : ", " + position,
                     shown(from), shown(to), tolerance.relative, tolerance.absolute);
}

Records records_of(const Result& result) {
  Records records = result.reported.records;
  for (Record& record : records) {
    for (const std::string& version : {result.environment.version, result.key.torch}) {
      if (std::ranges::count(version, '.') > 1)
        record.value = replace_all(std::move(record.value), version, "(torch's version)");
    }
  }
  return records;
}

std::pair<Records, Records> comparable_records(const Result& before, const Result& after) {
  if (before.reported.records.empty() && after.reported.records.empty()) return {};
  std::map<std::string, int> passes;
  for (const Result* side : {&before, &after}) {
    if (side->judgement.outcome == Outcome::kPassed) ++passes[""];
    for (const TestResult& test : side->reported.tests)
      passes[test.id] += test.outcome == TestOutcome::kPassed ? 1 : 0;
  }
  std::pair both(records_of(before), records_of(after));
  for (Records* records : {&both.first, &both.second})
    std::erase_if(*records, [&passes](const Record& record) { return passes[record.test] < 2; });
  return both;
}

std::vector<ValueDifference> value_differences(const std::vector<Records>& before,
                                               const std::vector<Records>& after,
                                               Tolerance tolerance) {
  const std::vector<RunValues> old = values_of_runs(before);
  const std::vector<RunValues> now = values_of_runs(after);
  std::set<RecordKey> keys;
  for (const RunValues* run : {&old.front(), &now.front()}) {
    for (const auto& [key, items] : *run) keys.insert(key);
  }
  std::vector<ValueDifference> differences;
  for (const RecordKey& key : keys) {
    const bool has_one = !differences.empty() && differences.back().name == key.name &&
                         differences.back().test == key.test;
    if (has_one && !differences.back().is_noise) continue;
    const std::optional<ValueDifference> found = difference_in(key, old, now, tolerance);
    if (found && !has_one) differences.push_back(*found);
    if (found && has_one && !found->is_noise) differences.back() = *found;
  }
  return differences;
}

}  // namespace torchrepro
