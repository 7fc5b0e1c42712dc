#include "envs/python_parser.hpp"

#include <fmt/format.h>

#include "host/find_program.hpp"
#include "host/locations.hpp"
#include "util/interrupt.hpp"

namespace torchrepro {

PythonSource PythonParser::parse(const std::string& content) {
  throw_if_interrupted();
  // -I and -S keep the user's modules and the environment's start-up hooks out of the process.
  if (!process_) {
    process_ = std::make_unique<HelperScript>(
        Command{.arguments = {interpreter_, "-I", "-S", "-W", "ignore",
                              fixtures_folder() / "python/torchrepro/_parse_source.py"}});
  }
  if (const std::optional<std::string> answer = process_->exchange(content))
    return PythonSource::from_json(Json::parse(*answer));
  throw Error(
      fmt::format("cannot parse Python source with {}, which must be Python 3.8 or later: {}",
                  interpreter_.string(), std::exchange(process_, nullptr)->last_words()));
}

fs::path python_for_parsing() {
  const std::string named = variable("TORCHREPRO_PYTHON");
  if (const std::optional<fs::path> python = find_program(named.empty() ? "python3" : named))
    return *python;
  if (!named.empty()) throw Error("TORCHREPRO_PYTHON names no program: " + named);
  throw Error(
      "reading a Python script needs Python 3.8 or later: put python3 on PATH, or set "
      "TORCHREPRO_PYTHON");
}

}  // namespace torchrepro
