#include "store/partial_run.hpp"

#include <fmt/format.h>

#include "host/files.hpp"
#include "json/result_json.hpp"

namespace torchrepro {

PortableResult make_portable(size_t cell_index, const Result& result,
                             const fs::path& results_folder) {
  constexpr size_t kMaxLogBytes = 4U << 20U;
  PortableResult portable{.cell_index = cell_index, .result = result};
  for (const std::string& log : result.provenance.logs)
    portable.logs.push_back(read_tail(results_folder / log, kMaxLogBytes));
  return portable;
}

Json part_to_json(const std::vector<PortableResult>& portables, const fs::path& results_folder) {
  std::vector<Result> results;
  Json part = {{"places", Json::array()}, {"logs", Json::array()}};
  for (const PortableResult& portable : portables) {
    results.push_back(portable.result);
    part["places"].push_back(portable.cell_index);
    part["logs"].push_back(portable.logs);
  }
  Json document = run_to_json(results, results_folder);
  document["part"] = std::move(part);
  return document;
}

std::vector<PortableResult> portable_results_in(const Json& document) {
  const Json& part = document.at("part");
  std::vector<PortableResult> portables;
  for (const Json& cell : document.at("cells")) {
    const size_t index = portables.size();
    portables.push_back({.cell_index = part.at("places").at(index),
                         .result = result_from_json(dump_line(cell)),
                         .logs = part.at("logs").at(index)});
  }
  return portables;
}

// The paths in the result are not trusted, because it came from another machine.
Result unpack(PortableResult portable, const fs::path& results_folder, int64_t run) {
  Strings& names = portable.result.provenance.logs;
  names.clear();
  for (const std::string& text : portable.logs) {
    names.push_back(fmt::format("logs/{}/{}/rank{}.log", run, portable.cell_index, names.size()));
    write_file(results_folder / names.back(), text);
  }
  return std::move(portable.result);
}

}  // namespace torchrepro
