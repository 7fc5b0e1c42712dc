// Exceptions and warnings have one JSON form, on a rank's channel and in results.
#pragma once

#include "types/observation.hpp"
#include "util/json.hpp"

namespace torchrepro {

inline void to_json(Json& json, const Frame& frame) {
  json = {{"file", frame.file}, {"line", frame.line}, {"function", frame.function}};
}

inline void from_json(const Json& json, Frame& frame) {
  frame = {.file = json.at("file"), .line = json.at("line"), .function = json.at("function")};
}

inline void to_json(Json& json, const Exception& exception) {
  json = {{"type", exception.type},
          {"module", exception.module},
          {"message", exception.message},
          {"frames", exception.frames},
          {"handled", exception.handled}};
}

inline void from_json(const Json& json, Exception& exception) {
  exception = {.type = json.at("type"),
               .module = json.at("module"),
               .message = json.at("message"),
               .frames = json.at("frames"),
               .handled = json.value("handled", false)};
}

inline void to_json(Json& json, const Warning& warning) {
  json = {{"category", warning.category},
          {"message", warning.message},
          {"file", warning.file},
          {"line", warning.line}};
}

inline void from_json(const Json& json, Warning& warning) {
  warning = {.category = json.at("category"),
             .message = json.at("message"),
             .file = json.at("file"),
             .line = json.at("line")};
}

}  // namespace torchrepro
