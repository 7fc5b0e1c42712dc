#include "proof/trace.hpp"

#include <algorithm>

#include "util/json.hpp"

namespace torchrepro {

Trace Trace::parse(std::string_view text,
                   const std::function<std::string(const std::string&)>& relative) {
  Trace trace;
  std::map<std::string, std::string> relatives;
  const auto relative_path = [&](const std::string& path) -> const std::string& {
    if (!relatives.contains(path)) relatives[path] = relative(path);
    return relatives[path];
  };
  std::set<std::string> seen;
  for (const std::string& line : split(text, '\n')) {
    if (!seen.insert(line).second) continue;  // Each process reports the same calls.
    const Json event = Json::parse(line, nullptr, false);
    if (!event.is_object()) continue;  // A process that is killed may leave half a line.
    const std::string path = event.value("file", "");
    const std::string& file = relative_path(path);
    if (event.contains("module")) {
      trace.modules.push_back(event["module"]);
      if (!file.empty()) trace.imported_files.push_back(file);
    } else if (event.contains("reached")) {
      trace.reached.push_back({.file = event["reached"], .line = event.at("line")});
    } else if (event.contains("operators")) {
      trace.operators = event["operators"];
    } else if (event.contains("own_names")) {
      trace.names_used[""].insert(event["own_names"].begin(), event["own_names"].end());
    } else if (!file.empty() && event.at("function") != "<module>") {
      trace.calls[file].push_back(
          {.function = {.file = path, .line = event.at("line"), .function = event["function"]},
           .depth = event.at("depth")});
      const Json& caller = event.at("caller");
      trace.callers.emplace(Function(file, event["line"]),
                            Function(relative_path(caller.at(0)), caller.at(1)));
      for (const Json& name : event.at("names")) trace.names_used[file].insert(name);
    }
  }
  return trace;
}

int Trace::depth_within(const std::string& file, size_t begin, size_t end, bool importing) const {
  if (!calls.contains(file)) return 0;
  for (const Call& call : calls.at(file)) {
    const auto line = static_cast<size_t>(call.function.line);
    if (line > begin && line <= end && (call.depth == 0) == importing)
      return std::max(call.depth, 1);
  }
  return 0;
}

bool Trace::has_called(const std::string& file, const std::string& function) const {
  return calls.contains(file) && std::ranges::any_of(calls.at(file), [&](const Call& call) {
           return call.depth > 0 && call.function.function == function;
         });
}

}  // namespace torchrepro
