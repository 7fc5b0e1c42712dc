// Puts any text into GitHub's Markdown so that it stays text.
#pragma once

#include <string>
#include <vector>

#include "util/text.hpp"

namespace torchrepro::markdown {

// On one line.
std::string text(const std::string& content);
std::string code(const std::string& content);

std::string block(const std::string& language, const std::string& content);
std::string table(const Strings& heading, const std::vector<Strings>& rows);

}  // namespace torchrepro::markdown
