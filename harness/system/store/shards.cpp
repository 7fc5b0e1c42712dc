#include "store/shards.hpp"

#include <fmt/format.h>

#include <map>
#include <tuple>

#include "catalog/target_text.hpp"
#include "host/files.hpp"
#include "json/result_json.hpp"
#include "util/error.hpp"
#include "util/pattern.hpp"

namespace torchrepro {
namespace {

constexpr int kMaxShards = 10'000;

Json read_shard(const std::string& file) {
  Json document = Json::parse(read_user_file(file), nullptr, false);
  if (!document.is_object()) throw UsageError(file + " is not a whole JSON document");
  if (!document.contains("shard"))
    throw UsageError(file + " is not a shard file; write one with `run --shard I/N --json FILE`");
  if (document.value("schema", Json()) != kSchema)
    throw UsageError(file + " has a schema that this torchrepro cannot read; update torchrepro");
  return document;
}

class Merger {
 public:
  void add(const std::string& file, const Json& document) {
    const Json& about = document.at("shard");
    const Shard shard = Shard::parse(
        fmt::format("{}/{}", about.at("index").get<int>(), about.at("count").get<int>()));
    if (files_.empty()) begin(about, shard.count);
    if (!files_.empty() && (shard.count != count_ || about.at("run") != identity_)) {
      throw UsageError(fmt::format(
          "{} and {} are not from the same run: they differ in {}", files_.begin()->second, file,
          shard.count != count_ ? "the number of shards"
                                : "their cases' sources, versions, variants or rank counts"));
    }
    if (const auto [other, added] = files_.emplace(shard.index, file); !added)
      throw UsageError(
          fmt::format("{} and {} are both shard {}", other->second, file, shard.text()));
    std::vector<PortableResult> results = portable_results_in(document);
    if (std::cmp_not_equal(results.size(),
                           std::count(shard_of_cell_.begin(), shard_of_cell_.end(), shard.index)))
      throw Error("it does not hold all of its cells");
    for (PortableResult& portable : results) {
      const size_t cell_index = portable.cell_index;
      if (cell_index >= shard_of_cell_.size() || shard_of_cell_[cell_index] != shard.index)
        throw Error("it holds a cell of another shard");
      const auto name_of_cell = [](const Result& cell) {
        return std::tie(cell.key.case_name, cell.key.variant, cell.key.device, cell.key.ranks);
      };
      if (name_of_cell(portable.result) != name_of_cell(merged_.results[cell_index].result))
        throw Error("it holds a cell that the run does not have");
      require_one_torch(file, cell_index % merged_.columns, portable.result);
      merged_.results[cell_index] = std::move(portable);
    }
  }

  MergedShards result() && {
    for (int index = 1; index <= count_; ++index) {
      if (!files_.contains(index))
        merged_.missing.push_back(Shard{.index = index, .count = count_}.text());
    }
    return std::move(merged_);
  }

 private:
  void begin(const Json& about, int count) {
    count_ = count;
    identity_ = about.at("run");
    merged_.columns = about.at("columns");
    for (const Json& cell : about.at("cells")) {
      shard_of_cell_.push_back(cell.at("shard"));
      merged_.results.push_back(
          {.cell_index = merged_.results.size(),
           .result = {.key = {.case_name = cell.at("case"),
                              .variant = cell.at("variant"),
                              .torch = cell.at("torch"),
                              .device = cell.at("device"),
                              .ranks = cell.at("ranks"),
                              .folder = cell.at("folder")},
                      .judgement = {
                          .reason = "shard " +
                                    Shard{.index = shard_of_cell_.back(), .count = count}.text() +
                                    " is missing"}}});
    }
    if (merged_.columns == 0 || shard_of_cell_.empty() ||
        shard_of_cell_.size() % merged_.columns != 0)
      throw Error("its cells do not form a matrix");
  }

  // The same path may hold a different torch on each machine.
  void require_one_torch(const std::string& file, size_t column, const Result& result) {
    const EnvironmentFacts& facts = result.environment;
    if (facts.source != "path") return;
    const std::string torch = facts.version + (facts.git.empty() ? "" : " at " + facts.git);
    const auto& [first_file, first] = torches_.try_emplace(column, file, torch).first->second;
    if (first == torch) return;
    throw UsageError(fmt::format(
        "{} and {} are not from the same run: {} was torch {} for one, and {} for the other",
        first_file, file, facts.path, first, torch));
  }

  int count_ = 0;
  std::string identity_;
  std::vector<int> shard_of_cell_;
  std::map<int, std::string> files_;
  // For each column, this holds the first file that had it, and that file's torch.
  std::map<size_t, std::pair<std::string, std::string>> torches_;
  MergedShards merged_;
};

}  // namespace

Shard Shard::parse(const std::string& text) {
  static const Pattern syntax(R"(^\s*(\d{1,6})\s*/\s*(\d{1,6})\s*$)");
  const Strings number = syntax.groups_in(text).value_or(Strings(2, "0"));
  const Shard shard = {.index = std::stoi(number[0]), .count = std::stoi(number[1])};
  if (shard.index < 1 || shard.index > shard.count || shard.count > kMaxShards) {
    throw UsageError(
        fmt::format(R"("{}" is not a valid shard; )"
                    "give I/N, such as 1/4, where I counts from 1 to N, and N is at most {}",
                    text, kMaxShards));
  }
  return shard;
}

std::string Shard::text() const { return fmt::format("{}/{}", index, count); }

Json describe_shard(Shard shard, const Grid& grid, size_t columns) {
  const std::vector<int> shards = grid.shard_of_each(shard.count);
  Json cells = Json::array();
  for (const Cell& cell : grid.cells) {
    cells.push_back({{"case", cell.target->name},
                     {"variant", cell.variant->name},
                     {"torch", grid.choices[cell.column].label},
                     {"device", cell.device()},
                     {"ranks", cell.ranks},
                     {"folder", cell.target->folder.string()},
                     {"shard", shards[cells.size()]}});
  }
  return {{"index", shard.index},
          {"count", shard.count},
          {"run", grid.identity(sources_of)},
          {"columns", columns},
          {"cells", cells}};
}

MergedShards merge_shards(const Strings& files) {
  Merger merger;
  for (const std::string& file : files) {
    const Json document = read_shard(file);
    try {
      merger.add(file, document);
    } catch (const UsageError&) {
      throw;
    } catch (const std::exception& problem) {
      throw UsageError(fmt::format("{} is damaged: {}", file, problem.what()));
    }
  }
  return std::move(merger).result();
}

}  // namespace torchrepro
