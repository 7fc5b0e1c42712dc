#include "explain/counterpart.hpp"

#include <algorithm>
#include <cctype>

#include "util/contains.hpp"

namespace torchrepro {
namespace {

// Leaves out punctuation, which would make any two calls look similar.
Strings identifiers_in(const Statement& statement) {
  Strings words;
  for (const std::string& token : statement.tokens) {
    if (token.size() > 2 || std::isalnum(static_cast<unsigned char>(token.front())) != 0)
      words.push_back(token);
  }
  return words;
}

Strings identifiers_in(const Place& place) {
  Strings words;
  for (size_t i = place.definition->statements.begin; i < place.definition->statements.end; ++i)
    append(words, identifiers_in(place.source->statements[i]));
  return words;
}

std::optional<Place> most_similar(const Place& place, const std::vector<Place>& others,
                                  double least) {
  const Strings words = identifiers_in(place);
  std::optional<Place> best;
  for (const Place& other : others) {
    if (const double score = similarity(words, identifiers_in(other)); score >= least) {
      least = score;
      best = other;
    }
  }
  return best;
}

// A definition that both versions have under the same name cannot be the one that moved.
void drop_unmoved(std::vector<Place>& places, SourceTree& own) {
  std::erase_if(places, [&own](const Place& each) {
    return !own.definitions_in(each.file, each.definition->name).empty();
  });
}

}  // namespace

std::optional<Place> counterpart_of(const Place& place, SourceTree& own, SourceTree& other,
                                    bool may_search) {
  constexpr double kMinSimilarityIfMoved = 0.4;
  constexpr double kMinSimilarityIfRenamed = 0.7;
  const std::string& name = place.definition->name;
  std::vector<Place> here = other.definitions_in(place.file, name);
  std::erase_if(here, [&name](const Place& each) { return each.definition->name != name; });
  if (here.size() == 1) return here.front();
  if (!here.empty()) return most_similar(place, here, 0);
  if (!may_search) return std::nullopt;

  std::vector<Place> same_named = other.definitions_in(place.file, place.definition->bare_name());
  append(same_named, other.definitions_of(name));
  append(same_named, other.definitions_of(place.definition->bare_name()));
  drop_unmoved(same_named, own);
  if (std::optional<Place> moved = most_similar(place, same_named, kMinSimilarityIfMoved))
    return moved;

  std::vector<Place> neighbours;
  if (const PythonSource* source = other.source(place.file)) {
    for (const Definition& each : source->definitions)
      neighbours.push_back({.file = place.file, .source = source, .definition = &each});
  }
  drop_unmoved(neighbours, own);
  return most_similar(place, neighbours, kMinSimilarityIfRenamed);
}

std::optional<StatementMatch> match_in(const Place& place, const Statement& wanted) {
  constexpr double kMinSimilarity = 0.55;
  const Strings words = identifiers_in(wanted);
  std::optional<StatementMatch> best;
  for (size_t i = place.definition->statements.begin; i < place.definition->statements.end; ++i) {
    const double score = similarity(words, identifiers_in(place.source->statements[i]));
    if (score > (best ? best->score : kMinSimilarity)) {
      best = {.place = {.file = place.file,
                        .source = place.source,
                        .definition = &place.source->innermost_around(i)},
              .statement = i,
              .score = score};
    }
  }
  return best;
}

std::optional<StatementMatch> match_anywhere(SourceTree& tree, const Statement& wanted) {
  constexpr size_t kShortestRareName = 8;
  constexpr size_t kMaxFiles = 8;
  constexpr size_t kMinWords = 4;
  Strings names = identifiers_in(wanted);
  if (names.size() < kMinWords) return std::nullopt;
  Strings files;
  for (const std::string& name : names) {
    if (name.size() < kShortestRareName || name.starts_with('"')) continue;
    const Strings holders = tree.files_containing(name);
    for (const std::string& file : holders.size() <= kMaxFiles ? holders : Strings())
      add_once(files, file);
  }
  std::optional<StatementMatch> best;
  for (const std::string& file : files) {
    const PythonSource* source = tree.source(file);
    if (source == nullptr) continue;
    const std::optional<StatementMatch> match = match_in(
        {.file = file, .source = source, .definition = source->definitions.data()}, wanted);
    if (match && (!best || match->score > best->score)) best = match;
  }
  return best;
}

}  // namespace torchrepro
