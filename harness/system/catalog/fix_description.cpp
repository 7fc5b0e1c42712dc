#include "catalog/fix_description.hpp"

#include "host/files.hpp"

namespace torchrepro {
namespace {

std::string fix_section_of(const std::string& markdown) {
  static const Pattern heading(R"(^(#{1,6}) +(.*)$)");
  static const Pattern about_the_fix(R"((?i)^(the )?(fix|workaround):?\s*$)");
  static const Pattern fence("^ {0,3}(```|~~~)");
  Strings section;
  size_t level = 0;  // This is the level of the section's heading, once that is found.
  bool in_code = false;
  for (const std::string& line : lines_of(markdown)) {
    in_code = in_code != fence.found_in(line);
    const std::optional<Strings> parts = in_code ? std::nullopt : heading.groups_in(line);
    if (parts && parts->front().size() <= level) break;
    if (level > 0) section.push_back(line);
    if (level == 0 && parts && about_the_fix.found_in(parts->back())) level = parts->front().size();
  }
  return trim(printable(join(section, "\n")));
}

}  // namespace

FixDescription fix_description_of(const Case& target) {
  FixDescription fix;
  if (!target.traits.has_manifest) return fix;
  if (const Variant* fixed = target.variant_named(kFixed)) fix.summary = fixed->about;
  if (const fs::path readme = target.folder / "README.md"; fs::is_regular_file(readme)) {
    fix.readme = readme;
    fix.text = fix_section_of(read_text(readme));
  }
  return fix;
}

}  // namespace torchrepro
