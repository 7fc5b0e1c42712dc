// What one traced run of a target did, in all its processes.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string_view>

#include "types/exception.hpp"
#include "util/text.hpp"

namespace torchrepro {

struct Trace {
  // Reads the lines that fixtures/python/torchrepro/_calls.py writes. `relative` returns a path
  // relative to the torch folder, or "" for a file outside it.
  static Trace parse(std::string_view text,
                     const std::function<std::string(const std::string&)>& relative);

  // Returns the depth of a call to a function that begins within these lines, which count from 0.
  // It is 0 if there is none. If `importing` is set, it is 1 if an import of torch made such a
  // call.
  [[nodiscard]] int depth_within(const std::string& file, size_t begin, size_t end,
                                 bool importing = false) const;
  [[nodiscard]] bool is_named_by_target(const std::string& name) const {
    return names_used.contains("") && names_used.at("").contains(name);
  }
  [[nodiscard]] bool has_called(const std::string& file, const std::string& function) const;

  // The keys and the items of these three are relative to the torch folder.
  std::map<std::string, std::vector<Call>> calls;
  std::map<std::string, std::set<std::string>> names_used;  // The key "" is the target's own code.
  Strings imported_files;

  // This has the function that first called each one. Both are given by their file and first line.
  using Function = std::pair<std::string, int>;
  std::map<Function, Function> callers;

  Strings modules;             // These are the installed modules, in the order of their imports.
  std::vector<Frame> reached;  // These are the lines of the target's own files, in order.
  std::set<std::string> operators;  // These are the names of all torch's compiled operators.
};

}  // namespace torchrepro
