#include "reporters/diff_report.hpp"

#include <fmt/format.h>

#include <limits>

#include "json/result_json.hpp"
#include "reporters/output.hpp"

namespace torchrepro {
namespace {

constexpr size_t kMostSitesListed = 5;

std::string place_of_site(const CallSite& site) {
  const bool is_in_a_library = site.own && *site.own != site.place;
  return site.users_line().text() + (is_in_a_library ? ", in " + site.place.text() : "");
}

std::string headline_of(const CallDifference& difference) {
  if (difference.kind == "random") return "draws other random numbers";
  if (difference.kind == "error")
    return difference.part == "output" ? "fails" : "fails in backward";
  return "has another " + difference.part;
}

std::string size_of(const CallDifference& difference) {
  if (!difference.size || !difference.evidence.form.empty()) return "";
  if (*difference.size == std::numeric_limits<double>::max())
    return "One side has a NaN or an infinity where the other has none.";
  return fmt::format("It differs by {:.2g}, where rounding allows {:.2g}.", *difference.size,
                     difference.allowed);
}

// Collects the items that `key_of` makes equal, in the order of their first appearance.
template <typename Item, typename Key>
std::vector<std::vector<const Item*>> grouped(const std::vector<Item>& items, Key key_of) {
  std::vector<std::vector<const Item*>> groups;
  std::map<std::string, size_t> places;
  for (const Item& item : items) {
    const auto [place, is_new] = places.emplace(key_of(item), groups.size());
    if (is_new) groups.emplace_back();
    groups[place->second].push_back(&item);
  }
  return groups;
}

template <typename Item, typename Line>
std::string first_few(const std::vector<const Item*>& items, size_t from, Line line_of) {
  std::string text;
  const size_t end = std::min(items.size(), from + kMostSitesListed);
  for (size_t i = from; i < end; ++i) text += "    " + line_of(*items[i]) + "\n";
  if (end < items.size())
    text += fmt::format("    and {} more, which --json has\n", items.size() - end);
  return text;
}

std::string render_differences(const std::vector<const CallDifference*>& alike,
                               const ScriptHint& hint, Style style) {
  const CallDifference& first = *alike.front();
  std::string text;
  const auto add = [&text](const char* label, const std::string& line) {
    if (!line.empty()) text += fmt::format("  {}{}\n", label, line);
  };
  add("At: ", first.site.place.file.empty() ? "" : place_of_site(first.site));
  add("", size_of(first));
  add("", first.detail);
  add("Script: ", first.script.empty() ? "" : path_to_show(first.script).string());
  if (!first.first_bad.empty())
    add("", fmt::format("It changed between {} and {}.", first.last_good, first.first_bad));
  add("No release was found: ", first.bisect_note);
  if (first.first_bad.empty() && !first.script.empty()) add("Bisect: ", hint(first));
  if (alike.size() > 1) {
    text += "  Also at:\n" + first_few(alike, 1, [](const CallDifference& each) {
              return place_of_site(each.site);
            });
  }
  return fmt::format("\n{}\n{}", style.bold(printable(first.site.call + " " + headline_of(first))),
                     printable(text));
}

std::string render_remarks(const std::string& title, const std::vector<SiteRemark>& remarks,
                           const char* label, Style style) {
  std::string text;
  for (const auto& group : grouped(remarks, [](const SiteRemark& each) { return each.text; })) {
    text +=
        fmt::format("  {}{}{}\n", count_of(group.size(), "call site"), label, group.front()->text);
    text += first_few(group, 0, [](const SiteRemark& each) {
      return each.site.call + " at " + place_of_site(each.site);
    });
  }
  return text.empty() ? "" : fmt::format("\n{}\n{}", style.bold(title), printable(text));
}

Json site_to_json(const CallSite& site) {
  const bool is_in_a_library = site.own && *site.own != site.place;
  return {{"call", site.call},
          {"file", site.users_line().file},
          {"line", site.users_line().line},
          {"library",
           is_in_a_library ? Json{{"file", site.place.file}, {"line", site.place.line}} : Json()}};
}

Json remarks_to_json(const std::vector<SiteRemark>& remarks, const char* key) {
  Json json = Json::array();
  for (const SiteRemark& each : remarks)
    json.emplace_back(site_to_json(each.site))[key] = each.text;
  return json;
}

Json diff_side_to_json(const DiffSide& side) {
  return {{"name", side.name},
          {"torch", side.run.key.torch},
          {"env", to_json(side.run.environment)},
          {"cell", side.run.id == 0 ? Json() : Json(side.run.id)}};
}

}  // namespace

std::string render_diff(const DiffFindings& findings, const ScriptHint& hint, Style style) {
  std::string text;
  const auto kind_of = [](const CallDifference& each) {
    return each.site.call + headline_of(each) + each.first_bad;
  };
  for (const auto& alike : grouped(findings.differences, kind_of))
    text += render_differences(alike, hint, style);
  text += render_remarks("The sequence of calls differs", findings.changed_sequence, " only on ",
                         style);
  text += render_remarks("Not replayed", findings.not_replayed, ": ", style);
  for (const std::string& note : findings.notes) text += printable("\n" + note + "\n");
  if (!findings.problem.empty()) text += printable("\n" + findings.problem + "\n");
  for (const DiffSide* side : {&findings.first, &findings.second}) {
    if (side->run.id != 0 && !side->run.is_green())
      text += fmt::format("See: torchrepro show --cell {}\n", side->run.id);
  }
  const size_t sites = findings.sites_replayed + findings.not_replayed.size();
  if (sites == 0) return text;
  const size_t count = findings.differences.size();
  std::string answer = findings.problem.empty() ? "no difference" : "no answer";
  if (count > 0) answer = count_of(count, "difference");
  return text + printable(fmt::format("\nFrom {} to {}: {}. {} of {} replayed, from {}.\n",
                                      findings.first.name, findings.second.name, answer,
                                      findings.sites_replayed, count_of(sites, "call site"),
                                      count_of(findings.calls_seen, "call")));
}

Json diff_to_json(const DiffFindings& findings, const std::string& command) {
  Json differences = Json::array();
  for (const CallDifference& each : findings.differences) {
    differences.emplace_back(site_to_json(each.site))
        .update({{"part", each.part},
                 {"kind", each.kind},
                 {"size", each.size ? Json(*each.size) : Json()},
                 {"allowed", each.size ? Json(each.allowed) : Json()},
                 {"detail", text_or_null(each.detail)},
                 {"script", text_or_null(each.script)},
                 {"ranks", std::max(each.ranks, 1)},
                 {"last_good", text_or_null(each.last_good)},
                 {"first_bad", text_or_null(each.first_bad)},
                 {"bisect_note", text_or_null(each.bisect_note)}});
  }
  return {{"schema", kSchema},
          {"target", findings.first.run.key.case_name},
          {"command", command},
          {"from", diff_side_to_json(findings.first)},
          {"to", diff_side_to_json(findings.second)},
          {"calls",
           {{"seen", findings.calls_seen},
            {"replayed", findings.sites_replayed},
            {"not_replayed", findings.not_replayed.size()}}},
          {"differences", differences},
          {"not_replayed", remarks_to_json(findings.not_replayed, "reason")},
          {"sequence", remarks_to_json(findings.changed_sequence, "only_on")},
          {"notes", findings.notes},
          {"problem", text_or_null(findings.problem)}};
}

}  // namespace torchrepro
