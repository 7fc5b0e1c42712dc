// JSON whose keys keep their order. Invalid UTF-8 is replaced on output, and is not an error.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace torchrepro {

using Json = nlohmann::ordered_json;

inline Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

inline std::string dump_line(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

inline std::string dump_document(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace torchrepro
