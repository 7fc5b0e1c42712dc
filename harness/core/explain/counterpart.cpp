#include "explain/counterpart.hpp"

#include <algorithm>
#include <cctype>

#include "util/contains.hpp"

namespace torchrepro {
namespace {

// Punctuation would make any two calls alike.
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
  for (size_t i = place.definition->begin; i < place.definition->end; ++i)
    append(words, identifiers_in(place.source->statements[i]));
  return words;
}

std::optional<Place> most_like(const Place& place, const std::vector<Place>& others, double least) {
  const Strings words = identifiers_in(place);
  std::optional<Place> best;
  for (const Place& other : others) {
    if (const double likeness = similarity(words, identifiers_in(other)); likeness >= least) {
      least = likeness;
      best = other;
    }
  }
  return best;
}

// What stands under the same name in both versions has not moved, and is no one else's.
void keep_the_new(std::vector<Place>& places, SourceTree& own) {
  std::erase_if(places, [&own](const Place& each) {
    return !own.definitions_in(each.file, each.definition->name).empty();
  });
}

}  // namespace

std::optional<Place> counterpart_of(const Place& place, SourceTree& own, SourceTree& other,
                                    bool may_search) {
  constexpr double kLikeANamesake = 0.4;
  constexpr double kLikeARenamed = 0.7;
  const std::string& name = place.definition->name;
  std::vector<Place> here = other.definitions_in(place.file, name);
  std::erase_if(here, [&name](const Place& each) { return each.definition->name != name; });
  if (here.size() == 1) return here.front();
  if (!here.empty()) return most_like(place, here, 0);
  if (!may_search) return std::nullopt;

  std::vector<Place> namesakes = other.definitions_in(place.file, place.definition->bare_name());
  append(namesakes, other.definitions_of(name));
  append(namesakes, other.definitions_of(place.definition->bare_name()));
  keep_the_new(namesakes, own);
  if (std::optional<Place> moved = most_like(place, namesakes, kLikeANamesake)) return moved;

  std::vector<Place> neighbours;
  if (const PythonSource* source = other.source(place.file)) {
    for (const Definition& each : source->definitions)
      neighbours.push_back({.file = place.file, .source = source, .definition = &each});
  }
  keep_the_new(neighbours, own);
  return most_like(place, neighbours, kLikeARenamed);
}

std::optional<Match> match_in(const Place& place, const Statement& wanted) {
  constexpr double kMuchAlike = 0.55;
  const Strings words = identifiers_in(wanted);
  std::optional<Match> best;
  for (size_t i = place.definition->begin; i < place.definition->end; ++i) {
    const double likeness = similarity(words, identifiers_in(place.source->statements[i]));
    if (likeness > (best ? best->likeness : kMuchAlike)) {
      best = {.place = {.file = place.file,
                        .source = place.source,
                        .definition = &place.source->innermost_around(i)},
              .statement = i,
              .likeness = likeness};
    }
  }
  return best;
}

std::optional<Match> match_anywhere(SourceTree& tree, const Statement& wanted) {
  constexpr size_t kShortestRareName = 8;
  constexpr size_t kMostFiles = 8;
  constexpr size_t kFewestWords = 4;
  Strings names = identifiers_in(wanted);
  if (names.size() < kFewestWords) return std::nullopt;
  Strings files;
  for (const std::string& name : names) {
    if (name.size() < kShortestRareName || name.starts_with('"')) continue;
    const Strings holders = tree.files_containing(name);
    for (const std::string& file : holders.size() <= kMostFiles ? holders : Strings())
      add_once(files, file);
  }
  std::optional<Match> best;
  for (const std::string& file : files) {
    const PythonSource* source = tree.source(file);
    const std::optional<Match> match = match_in(
        {.file = file, .source = source, .definition = source->definitions.data()}, wanted);
    if (match && (!best || match->likeness > best->likeness)) best = match;
  }
  return best;
}

}  // namespace torchrepro
