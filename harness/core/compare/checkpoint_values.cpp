#include "compare/checkpoint_values.hpp"

#include <fmt/format.h>

#include <set>

#include "compare/same_across.hpp"
#include "compare/value_differences.hpp"
#include "util/contains.hpp"
#include "util/pattern.hpp"

namespace torchrepro {
namespace {

using RecordNames = std::set<std::string>;

// fixtures/python/torchrepro/_watch_loads.py begins the names of its records with these.
constexpr const char* kLoaded = "[loaded] ";
constexpr const char* kStepped = "[stepped] ";

// A step has the rounding of a whole forward and backward pass in it. State that was lost, such as
// an optimiser's moments or a learning rate, moves it by far more.
constexpr Tolerance kForAStep = {.relative = 0.01, .absolute = 1e-12};

Records own_records_of(const Result& result) {
  Records records = records_of(result);
  std::erase_if(records, [](const Record& each) {
    return each.name.starts_with(kLoaded) || each.name.starts_with(kStepped);
  });
  return records;
}

RecordNames names_in(const Records& records, const char* prefix = "") {
  RecordNames names;
  for (const Record& each : records) {
    if (each.name.starts_with(prefix)) names.insert(each.name);
  }
  return names;
}

RecordNames shared_names(RecordNames names, const RecordNames& others) {
  std::erase_if(names, [&others](const std::string& name) { return !others.contains(name); });
  return names;
}

Records only(Records records, const RecordNames& names) {
  std::erase_if(records, [&names](const Record& each) { return !names.contains(each.name); });
  return records;
}

std::vector<Records> only(const std::vector<Result>& runs, const RecordNames& names) {
  std::vector<Records> all;
  all.reserve(runs.size());
  for (const Result& run : runs) all.push_back(only(run.reported.records, names));
  return all;
}

// Only a tensor or a step counts, because one version's optimiser has options that another's lacks.
void list_missing(const Result& reference, const Result& read, std::string_view prefix,
                  ComparedValues& compared) {
  static const Pattern tensor(R"(\] with the hash )");
  const RecordNames names = names_in(read.reported.records);
  for (const Record& each : reference.reported.records) {
    if (!each.name.starts_with(prefix) || names.contains(each.name)) continue;
    if (prefix != kStepped && !tensor.found_in(each.value)) continue;
    add_once(compared.differences,
             fmt::format("read on {} against {}, only the first has {}", reference.key.torch,
                         read.key.torch, each.name.substr(prefix.size())));
  }
}

}  // namespace

ComparedValues compare_with_writer(const Result& write, const Result& read, Tolerance tolerance) {
  const Records written = own_records_of(write);
  const RecordNames names = shared_names(names_in(written), names_in(own_records_of(read)));
  const Records own = only(own_records_of(read), names);
  ComparedValues compared{.count = names.size()};
  for (const ValueDifference& each :
       value_differences({on_the_ranks_of(own, only(written, names))}, {own}, tolerance))
    compared.differences.push_back("written against read, " + each.describe());
  for (const std::string& name : names_in(written)) {
    if (!names.contains(name))
      compared.caveats.push_back(fmt::format("only the writer records \"{}\"", name));
  }
  return compared;
}

ComparedValues compare_with_reader(const std::vector<Result>& reference,
                                   const std::vector<Result>& read) {
  ComparedValues compared;
  for (const char* prefix : {kLoaded, kStepped}) {
    const RecordNames names = shared_names(names_in(reference.front().reported.records, prefix),
                                           names_in(read.front().reported.records, prefix));
    const bool is_a_step = prefix == kStepped;
    list_missing(reference.front(), read.front(), prefix, compared);
    size_t noisy = 0;
    for (const ValueDifference& each :
         value_differences(only(reference, names), only(read, names),
                           is_a_step ? kForAStep : Tolerance{.relative = 0, .absolute = 0})) {
      const std::string text = replace_all(each.describe(), " (rtol 0, atol 0)", "");
      noisy += each.is_noise ? 1 : 0;
      if (each.is_noise) continue;
      compared.differences.push_back(
          fmt::format("read on {} against {}, {}", reference.front().key.torch,
                      read.front().key.torch, text.substr(std::string_view(prefix).size())));
    }
    compared.count += names.size() - noisy;
    if (noisy == 0) continue;
    compared.caveats.emplace_back(
        is_a_step ? "the steps after resuming vary from run to run, and were not compared"
                  : "some of what was loaded varies from run to run, and was not compared");
  }
  return compared;
}

}  // namespace torchrepro
