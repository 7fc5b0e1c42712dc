// Escapes arbitrary text for GitHub's Markdown, so that none of it is read as markup.
#pragma once

#include <string>
#include <vector>

#include "util/text.hpp"

namespace torchrepro::markdown {

// These two replace line breaks with spaces.
std::string text(const std::string& content);
std::string code(const std::string& content);

std::string block(const std::string& language, const std::string& content);
std::string table(const Strings& heading, const std::vector<Strings>& rows);

}  // namespace torchrepro::markdown
