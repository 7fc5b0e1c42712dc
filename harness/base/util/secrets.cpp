#include "util/secrets.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <mutex>
#include <set>

#include "util/contains.hpp"
#include "util/json.hpp"
#include "util/path.hpp"
#include "util/pattern.hpp"

namespace torchrepro {
namespace {

constexpr size_t kShortestSecret = 8;
constexpr size_t kShortestPassword = 4;  // This applies where the text is known to be a password.

struct Secrets {
  std::mutex mutex;
  Strings texts;
  std::set<std::string> variable_names;
};

Secrets& secrets() {
  static Secrets all;
  return all;
}

// The user name is a secret too, since it may be a token. The `git` of ssh://git@ is not.
const Pattern& url_credentials() {
  static const Pattern credentials(R"(://([^/\s]*:[^/\s]*|[^/\s]{4,})@)");
  return credentials;
}

// Returns the forms in which a program is likely to print the secret.
Strings forms_of(const std::string& secret) {
  static const Pattern escaped_by_repr(R"(([\\']))");
  static const Pattern long_token(R"(^[\w+/=.-]{24,}$)");
  constexpr size_t kEnd = 12;  // pytest shows about this much of each end of a long string.
  const std::string json = dump_line(secret);
  Strings forms = {secret, json.substr(1, json.size() - 2),
                   escaped_by_repr.replace_in(secret, R"(\\\1)")};
  for (const std::string& line : lines_of(secret)) {
    if (trim(line).size() >= kShortestSecret) forms.push_back(trim(line));
  }
  if (long_token.found_in(secret))
    append(forms, {secret.substr(0, kEnd), secret.substr(secret.size() - kEnd)});
  return forms;
}

void add_secret(const std::string& text, size_t shortest) {
  static const Pattern setting("(?i)^(true|false|none|null|auto)$");
  if (text.size() < shortest || setting.found_in(text)) return;
  const std::scoped_lock lock(secrets().mutex);
  Strings& texts = secrets().texts;
  for (const std::string& form : forms_of(text)) add_once(texts, form);
  std::ranges::stable_sort(texts, std::greater(), &std::string::size);
}

std::string percent_decoded(std::string text) {
  static const Pattern escape("%([[:xdigit:]]{2})");
  for (const std::string& digits : escape.all_in(text)) {
    const auto byte = static_cast<char>(std::stoi(digits, nullptr, 16));
    text = replace_all(text, fmt::format("%{}", digits), {&byte, 1});
  }
  return text;
}

bool is_list_of_paths(const std::string& value) {
  std::error_code absent;
  return value.starts_with('/') && fs::exists(split(value, ':').front(), absent);
}

}  // namespace

bool is_named_like_a_secret(const std::string& variable_name) {
  static const Pattern word(
      "(?i)(^|_)(TOKEN|(API)?KEY|SECRETS?|PASS(WORD|WD|PHRASE)?|CREDENTIALS?|AUTH)$|(^|_)SECRET_");
  return word.found_in(variable_name);
}

void keep_variable_secret(const std::string& name, const std::string& value) {
  if (!is_list_of_paths(value))
    add_secret(trim(value), is_named_like_a_secret(name) ? kShortestPassword : kShortestSecret);
  const std::scoped_lock lock(secrets().mutex);
  secrets().variable_names.insert(name);
}

bool is_secret_variable(const std::string& name) {
  const std::scoped_lock lock(secrets().mutex);
  return secrets().variable_names.contains(name);
}

void keep_credentials_secret(std::string_view text) {
  for (const std::string& credentials : url_credentials().all_in(text)) {
    const size_t colon = credentials.find(':');
    add_secret(credentials, colon == std::string::npos ? kShortestSecret : kShortestPassword);
    if (colon == std::string::npos) continue;
    add_secret(credentials.substr(colon + 1), kShortestSecret);
    add_secret(percent_decoded(credentials.substr(colon + 1)), kShortestSecret);
  }
}

Strings known_secrets() {
  const std::scoped_lock lock(secrets().mutex);
  return secrets().texts;
}

std::string redacted(std::string text) {
  for (const std::string& secret : known_secrets())
    text = replace_all(std::move(text), secret, "****");
  return url_credentials().replace_in(std::move(text), "://****@");
}

}  // namespace torchrepro
