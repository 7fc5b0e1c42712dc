// Keeps the user's passwords and tokens out of everything that the harness prints or stores.
// The secrets belong to the whole process, and any thread may call these functions.
#pragma once

#include <string>
#include <string_view>

#include "util/text.hpp"

namespace torchrepro {

// Whether a variable's name, such as HF_TOKEN, says that it holds a secret.
bool is_named_like_a_secret(const std::string& variable_name);

// From now on, commands name this variable in place of its value. The value is also removed from
// other text, unless it is a path or so short that ordinary output would have it by chance.
void keep_variable_secret(const std::string& name, const std::string& value);
bool is_secret_variable(const std::string& name);

// Makes a secret of the user name and password of each URL in `text`.
void keep_credentials_secret(std::string_view text);

// Returns the texts that `redacted` looks for, the longest first.
Strings known_secrets();

// Replaces each known secret, and the credentials of any URL, with "****".
std::string redacted(std::string text);

}  // namespace torchrepro
