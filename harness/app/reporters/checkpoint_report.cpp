#include "reporters/checkpoint_report.hpp"

#include <fmt/format.h>

#include <map>
#include <span>

#include "json/result_json.hpp"
#include "judge/failure_signature.hpp"
#include "reporters/matrix_reporter.hpp"
#include "util/contains.hpp"

namespace torchrepro {
namespace {

constexpr size_t kMostPairsNamed = 8;

std::string target_of(const CellKey& key) { return trim(key.case_name + " " + key.variant); }

class CheckpointText {
 public:
  CheckpointText(const CheckpointFindings& findings, Style style)
      : findings_(&findings),
        style_(style),
        shows_ranks_(std::ranges::any_of(findings.writes,
                                         [](const Result& each) { return each.key.ranks > 1; })) {}

  std::string text() {
    std::string text;
    const std::vector<CheckpointPair>& pairs = findings_->pairs;
    for (auto first = pairs.begin(); first != pairs.end();) {
      const auto next = std::find_if(first, pairs.end(), [&first](const CheckpointPair& each) {
        return target_of(each.read.key) != target_of(first->read.key);
      });
      text += table({first, next});
      first = next;
    }
    text += "\n" + align(legend_);
    for (const Result& write : findings_->writes) {
      if (!write.is_green()) list(write, side_of(write.key) + " cannot write it");
    }
    for (const CheckpointPair& pair : pairs) list(pair.read, name_of_pair(pair));
    for (const Listed& each : listed_) text += render(each);
    return text + totals();
  }

 private:
  // The cells that have one thing to say.
  struct Listed {
    std::string heading;
    std::string detail;
    int64_t cell = 0;
    Strings names;
  };

  [[nodiscard]] std::string side_of(const CellKey& key) const {
    return printable(key.torch) + (shows_ranks_ ? fmt::format(" x{}", key.ranks) : "");
  }

  [[nodiscard]] std::string name_of_pair(const CheckpointPair& pair) const {
    if (!pair.write) return side_of(pair.read.key);
    return side_of(findings_->writes[*pair.write].key) + " to " + side_of(pair.read.key);
  }

  std::string table(std::span<const CheckpointPair> pairs) {
    std::vector<Strings> rows = {{pairs.front().write ? "written on, read on" : "read on"}};
    for (size_t i = 0; i < pairs.size(); ++i) {
      const CheckpointPair& pair = pairs[i];
      if (pair.write == pairs.front().write)
        rows.front().push_back(style_.bold(side_of(pair.read.key)));
      if (i == 0 || pair.write != pairs[i - 1].write)
        rows.push_back(
            {pair.write ? style_.bold(side_of(findings_->writes[*pair.write].key)) : ""});
      const Mark mark = mark_of(pair.read);
      rows.back().push_back(style_.paint(mark.word, pair.read.judgement.verdict));
      add_once(legend_, Strings{rows.back().back(), mark.meaning});
    }
    return fmt::format("\n{}\n{}", style_.bold(printable(target_of(pairs.front().read.key))),
                       indent(align(rows), 2));
  }

  void add(const std::string& key, Listed listed, const std::string& name) {
    const auto [place, is_new] = places_.emplace(key, listed_.size());
    if (is_new) listed_.push_back(std::move(listed));
    listed_[place->second].names.push_back(name);
  }

  void list(const Result& result, const std::string& name) {
    const Judgement& judgement = result.judgement;
    const std::string target = printable(target_of(result.key));
    const std::string heading =
        style_.paint(name_of(judgement.verdict), judgement.verdict) + ": " + target;
    if (judgement.failure && judgement.verdict != Verdict::kError) {
      const FailureSignature signature(result);
      const bool says_enough = result.is_green() || (judgement.verdict == Verdict::kRegressed &&
                                                     judgement.outcome != Outcome::kWrongResult);
      add(heading + signature.key(),
          {.heading = heading,
           .detail = says_enough ? signature.text() : judgement.reason,
           .cell = result.id},
          name);
    } else if (judgement.verdict != Verdict::kPassed) {
      add(heading + judgement.reason,
          {.heading = heading,
           .detail = judgement.reason,
           .cell = result.is_green() ? 0 : result.id},
          name);
    }
    for (const std::string& caveat : result.reported.caveats)
      add(target + caveat, {.heading = "caveat: " + target, .detail = caveat}, name);
  }

  static std::string render(const Listed& listed) {
    Strings names = listed.names;
    if (names.size() > kMostPairsNamed) {
      names.resize(kMostPairsNamed);
      names.push_back(fmt::format("and {} more", listed.names.size() - kMostPairsNamed));
    }
    return fmt::format(
        "\n{}: {}\n{}\n{}", listed.heading, join(names, ", "), indent(printable(listed.detail), 2),
        listed.cell == 0 ? "" : fmt::format("  see: torchrepro show --cell {}\n", listed.cell));
  }

  [[nodiscard]] std::string totals() const {
    std::map<Verdict, int> counts;
    size_t compared = 0;
    for (const CheckpointPair& pair : findings_->pairs) {
      ++counts[pair.read.judgement.verdict];
      compared += pair.compared;
    }
    Strings parts;
    for (const auto& [verdict, count] : counts)
      parts.push_back(style_.paint(fmt::format("{} {}", count, name_of(verdict)), verdict));
    return fmt::format(
        "\n{}: {}; {} compared\n",
        count_of(findings_->pairs.size(), findings_->writes.empty() ? "reader" : "pair"),
        join(parts, ", "), count_of(compared, "value"));
  }

  const CheckpointFindings* findings_;
  Style style_;
  bool shows_ranks_;
  std::vector<Strings> legend_;
  std::vector<Listed> listed_;
  std::map<std::string, size_t> places_;
};

Json judgement_to_json(const Result& result) {
  const Judgement& judgement = result.judgement;
  return {{"case", result.key.case_name},
          {"variant", result.key.variant},
          {"verdict", name_of(judgement.verdict)},
          {"outcome", judgement.outcome ? Json(name_of(*judgement.outcome)) : Json()},
          {"reason", text_or_null(judgement.reason)},
          {"failure", judgement.failure ? to_json(*judgement.failure) : Json()},
          {"caveats", result.reported.caveats},
          {"cell", result.id == 0 ? Json() : Json(result.id)}};
}

}  // namespace

std::string render_checkpoints(const CheckpointFindings& findings, Style style) {
  return CheckpointText(findings, style).text();
}

Json checkpoints_to_json(const CheckpointFindings& findings) {
  Json writes = Json::array();
  for (const Result& write : findings.writes) {
    writes.emplace_back(Json{{"writer", write.key.torch}, {"writer_ranks", write.key.ranks}})
        .update(judgement_to_json(write));
  }
  Json pairs = Json::array();
  for (const CheckpointPair& pair : findings.pairs) {
    const CellKey* const writer = pair.write ? &findings.writes[*pair.write].key : nullptr;
    pairs
        .emplace_back(Json{{"writer", writer != nullptr ? Json(writer->torch) : Json()},
                           {"reader", pair.read.key.torch},
                           {"writer_ranks", writer != nullptr ? Json(writer->ranks) : Json()},
                           {"reader_ranks", pair.read.key.ranks},
                           {"compared", pair.compared}})
        .update(judgement_to_json(pair.read));
  }
  return {{"schema", kSchema}, {"pairs", pairs}, {"writes", writes}};
}

}  // namespace torchrepro
