#include "store/partial_run.hpp"

#include <fmt/format.h>

#include "host/files.hpp"
#include "json/result_json.hpp"

namespace torchrepro {

PortableResult make_portable(size_t place, const Result& result, const fs::path& results_folder) {
  constexpr size_t kMoreThanALog = 4U << 20U;
  PortableResult piece{.place = place, .result = result};
  for (const std::string& log : result.provenance.logs)
    piece.logs.push_back(read_tail(results_folder / log, kMoreThanALog));
  return piece;
}

Json part_to_json(const std::vector<PortableResult>& pieces, const fs::path& results_folder) {
  std::vector<Result> results;
  Json part = {{"places", Json::array()}, {"logs", Json::array()}};
  for (const PortableResult& piece : pieces) {
    results.push_back(piece.result);
    part["places"].push_back(piece.place);
    part["logs"].push_back(piece.logs);
  }
  Json document = run_to_json(results, results_folder);
  document["part"] = std::move(part);
  return document;
}

std::vector<PortableResult> portable_results_in(const Json& document) {
  const Json& part = document.at("part");
  std::vector<PortableResult> pieces;
  for (const Json& cell : document.at("cells")) {
    const size_t index = pieces.size();
    pieces.push_back({.place = part.at("places").at(index),
                      .result = result_from_json(dump_line(cell)),
                      .logs = part.at("logs").at(index)});
  }
  return pieces;
}

// No path is taken from the file, which came from another machine.
Result unpack(PortableResult piece, const fs::path& results_folder, int64_t run) {
  Strings& names = piece.result.provenance.logs;
  names.clear();
  for (const std::string& text : piece.logs) {
    names.push_back(fmt::format("logs/{}/{}/rank{}.log", run, piece.place, names.size()));
    write_file(results_folder / names.back(), text);
  }
  return std::move(piece.result);
}

}  // namespace torchrepro
