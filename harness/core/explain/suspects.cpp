#include "explain/suspects.hpp"

#include <algorithm>
#include <cmath>

#include "util/contains.hpp"
#include "util/pattern.hpp"

namespace torchrepro {
namespace {

using Reason = Suspect::Reason;

// The rest of a longer message is usually hints and dumps.
constexpr size_t kMaxMessageLength = 600;

std::optional<std::pair<Place, size_t>> locate(const Frame& frame, SourceTree& tree) {
  const std::string file = tree.relative(frame.file);
  // torch.testing only compares results, so it is not to blame for a wrong one.
  const PythonSource* source =
      file.empty() || file.starts_with("testing/") ? nullptr : tree.source(file);
  if (source == nullptr || frame.line < 1) return std::nullopt;
  const size_t statement = source->statement_at(frame.line - 1);
  if (statement == source->statements.size()) return std::nullopt;
  return std::pair(
      Place{.file = file, .source = source, .definition = &source->innermost_around(statement)},
      statement);
}

// "torch.a.b" is a/b.py or a/b/__init__.py.
std::optional<Place> module_named(const std::string& dotted, SourceTree& tree) {
  const std::string path = replace_all(dotted, ".", "/") + "/";
  if (!path.starts_with("torch/")) return std::nullopt;
  const std::string folder = path.substr(path.find('/') + 1);
  for (const std::string& file :
       {folder + "__init__.py", folder.substr(0, folder.size() - 1) + ".py"}) {
    if (const PythonSource* source = tree.source(file))
      return Place{.file = file, .source = source, .definition = source->definitions.data()};
  }
  return std::nullopt;
}

struct Names {
  Strings definitions;
  Strings holders;  // The message says that these classes and modules lack a name.
};

Names names_in(const std::string& message) {
  static const Pattern called(R"(([A-Za-z_][\w.]*)\(\))");
  static const Pattern missing_attribute(R"('([\w.]+)'(?: object)? has no attribute '(\w+)')");
  static const Pattern missing_import(R"(cannot import name '(\w+)' from '([\w.]+)')");
  static const Pattern like_code(R"(\b((?:[A-Za-z]\w*\.)*\w*(?:[a-z]_[a-z]|[a-z][A-Z])\w*))");
  Names names{.definitions = called.all_in(message)};
  if (const std::optional<Strings> attribute = missing_attribute.groups_in(message)) {
    const bool in_module = attribute->front().starts_with("torch");
    names.definitions.push_back((in_module ? "" : attribute->front() + ".") + attribute->back());
    names.holders.push_back(attribute->front());
  } else if (const std::optional<Strings> import = missing_import.groups_in(message)) {
    names.definitions.push_back(import->front());
    names.holders.push_back(import->back());
  } else if (names.definitions.empty()) {
    for (const std::string& name : like_code.all_in(message)) add_once(names.definitions, name);
  }
  constexpr size_t kMaxNames = 6;
  names.definitions.resize(std::min(names.definitions.size(), kMaxNames));
  return names;
}

// A message may give a name more or fewer dotted parts than the source does, so this drops leading
// parts until it finds a definition.
std::vector<Place> resolve_name(const std::string& name, const Strings& holders, SourceTree& tree) {
  constexpr size_t kMaxSameNamed = 3;
  for (const std::string& holder : holders) {
    const std::optional<Place> module = module_named(holder, tree);
    if (module && !tree.definitions_in(module->file, name).empty())
      return tree.definitions_in(module->file, name);
  }
  for (Strings parts = split(name, '.'); !parts.empty(); parts.erase(parts.begin())) {
    std::vector<Place> places = tree.definitions_of(join(parts, "."));
    if (places.size() > kMaxSameNamed) break;
    if (!places.empty()) return places;
  }
  return {};
}

void add_named(const Names& names, SourceTree& tree, bool on_bad_side,
               std::vector<Suspect>& suspects) {
  for (const std::string& name : names.definitions) {
    const std::vector<Place> places = resolve_name(name, names.holders, tree);
    for (const Place& place : places) {
      suspects.push_back({.reason = place.definition->is_class && names.holders.empty()
                                        ? Reason::kHoldsName
                                        : Reason::kNamed,
                          .on_bad_side = on_bad_side,
                          .place = place,
                          .weight = 1.0 / static_cast<double>(places.size())});
    }
  }
  for (const std::string& holder : names.holders) {
    const std::optional<Place> module = module_named(holder, tree);
    for (const Place& place : module ? std::vector{*module} : resolve_name(holder, {}, tree)) {
      suspects.push_back({.reason = Reason::kHoldsName,
                          .on_bad_side = on_bad_side,
                          .place = place,
                          .weight = 0.5});
    }
  }
}

double weight_of(const Call& call, const std::string& file, const Strings& failing_files) {
  constexpr double kPerLevel = 0.85;
  // Almost every program calls into these files, and they seldom hold the change that matters.
  static const Pattern common_files(
      R"(^(_tensor|_tensor_str|overrides|__init__|_compile|_ops|_utils|nn/modules/module|)"
      R"(_dynamo/(eval_frame|decorators|utils)|autograd/(__init__|graph|grad_mode|profiler)|)"
      R"(distributed/(distributed_c10d|c10d_logger|rendezvous|.*mesh.*)|)"
      R"((utils|_logging|cuda|accelerator|backends)/_.*)\.py$)");
  if (contains(failing_files, file)) return 1;
  return std::pow(kPerLevel, call.depth - 1) * (common_files.found_in(file) ? 0.1 : 1) *
         (failing_files.empty() ? 1 : 0.4);
}

}  // namespace

WordWeights words_of(const std::string& message) {
  static const Pattern word(R"(([A-Za-z_]\w{2,}))");
  static const Pattern quoted(R"(['"`]([A-Za-z_]\w*)['"`])");
  static const Pattern path(R"(\(?/\S+)");
  static const Strings common = {"the",   "and",  "for",    "not",  "but",    "got",   "has",
                                 "was",   "with", "from",   "than", "that",   "this",  "self",
                                 "torch", "None", "import", "name", "object", "raised"};
  const std::string start = path.erase_from(message.substr(0, kMaxMessageLength));
  WordWeights words;
  for (const std::string& each : word.all_in(start)) {
    if (!contains(common, each)) words[each] = each.find('_') != std::string::npos ? 1.5 : 0.5;
  }
  for (const std::string& each : quoted.all_in(start)) words[each] = 3;
  return words;
}

std::vector<Suspect> suspects_on(const std::vector<Frame>& frames, SourceTree& bad) {
  constexpr size_t kMaxFrames = 20;
  constexpr double kPerFrame = 0.7;
  std::vector<Suspect> suspects;
  for (auto frame = frames.rbegin(); frame != frames.rend() && suspects.size() < kMaxFrames;
       ++frame) {
    if (const auto found = locate(*frame, bad)) {
      suspects.push_back({.place = found->first,
                          .failing_statement = found->second,
                          .weight = std::pow(kPerFrame, suspects.size())});
    }
  }
  return suspects;
}

std::vector<Suspect> suspects_named_in(const std::string& message, SourceTree& good,
                                       SourceTree& bad) {
  const Names names = names_in(message.substr(0, kMaxMessageLength));
  std::vector<Suspect> suspects;
  add_named(names, good, false, suspects);
  add_named(names, bad, true, suspects);
  return suspects;
}

std::vector<Suspect> suspects_called(const std::vector<Call>& calls, const Strings& failing_files,
                                     SourceTree& tree, bool on_bad_side) {
  constexpr size_t kMaxCalls = 400;
  std::multimap<double, const Frame*, std::greater<>> by_weight;
  for (const Call& call : calls) {
    by_weight.emplace(weight_of(call, tree.relative(call.function.file), failing_files),
                      &call.function);
  }
  std::vector<Suspect> suspects;
  for (const auto& [weight, function] : by_weight) {
    const auto found = locate(*function, tree);
    if (!found || found->first.definition->bare_name() != function->function) continue;
    const auto is_same_definition = [&found](const Suspect& each) {
      return each.place.definition == found->first.definition;
    };
    if (std::ranges::any_of(suspects, is_same_definition)) continue;
    suspects.push_back({.reason = Reason::kCalled,
                        .on_bad_side = on_bad_side,
                        .place = found->first,
                        .weight = weight});
    if (suspects.size() == kMaxCalls) break;
  }
  return suspects;
}

}  // namespace torchrepro
