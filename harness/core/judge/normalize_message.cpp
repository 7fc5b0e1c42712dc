#include "judge/normalize_message.hpp"

#include "util/pattern.hpp"
#include "util/text.hpp"

namespace torchrepro {

std::string opening_of(const std::string& message) {
  static const Pattern has_content(R"([^\s=*-])");
  static const Pattern prefix(R"(^\s*(\[(?i:rank|default) ?\d+\]:?\s*)+)");
  static const Pattern diagnostic(R"(\n(?:[^\n]*?: )?((?:fatal )?error: [^\n]*))");
  static const Pattern space(R"(\s+)");
  std::string opening;
  for (const std::string& line : split(printable(message.substr(0, 4000)), '\n')) {
    const std::string bare = trim(prefix.erase_from(line));
    if (!has_content.found_in(bare)) continue;
    const bool is_second = !opening.empty();
    opening += (is_second ? " " : "") + bare;
    if (is_second || !bare.ends_with(':')) break;
  }
  if (const auto found = diagnostic.groups_in(valid_utf8(message)))
    opening += " " + printable(found->front());
  return space.replace_in(opening, " ");
}

std::string normalize_message(const std::string& message) {
  static const Pattern path(
      R"((^|[\s'"(\[=:<])(\.{1,2}|~|[\w.+-]+/[\w.+-]+)?(/[^\s/'"():,\]>]+)+/?)");
  static const Pattern file(R"([\w.+-]+/[\w+-]+\.\pL\w*)");
  static const Pattern generated_name(
      R"(0x[0-9a-fA-F]+|\b[0-9a-f]{8}[0-9a-f-]*\b|\b(?:tmp|torchrepro-)\w{6,8}\b|)"
      R"(\b(s|u|buf|op|tmp|arg|primals_|tangents_|getitem_)\d+(?:_\d+)?\b)");
  // The digits in float16, conv2d and 'layer1.weight' tell failures apart, so they are kept.
  static const Pattern number(
      R"((\b(?:b?float|u?int|complex|fp|bf)\d+|\pL\d[dD]\b|'[A-Za-z_][\w.]*')|)"
      R"(\d+\.\d+\.\d+[\w.+]*|[-+]?\b(?:nan|inf)\b|[-+]?\d+\.?\d*(?:[eE][-+]?\d+)?)");
  static const Pattern kept(R"(\x03([^\x02]+)\x02|\x03(\x02))");
  static const Pattern run(R"(\x02(\s*,\s*\x02)+,?)");
  std::string normalized = file.replace_in(path.replace_in(opening_of(message), "\\1\x01"), "\x01");
  normalized = number.replace_in(generated_name.replace_in(normalized, "\\1\x02"), "\x03\\1\x02");
  return run.replace_in(kept.replace_in(normalized, "\\1\\2"), "\x02");
}

std::string pattern_for(const std::string& normalized) {
  static const Pattern special(R"(([\\.^$|?*+()\[\]{}]))");
  static const Pattern placeholder(R"([\x01\x02]+)");
  static const Pattern ends_in_a_word(R"(\w$)");
  return placeholder.replace_in(special.replace_in(normalized, R"(\\\1)"), ".*") +
         (ends_in_a_word.found_in(normalized) ? "\\b" : "");
}

}  // namespace torchrepro
