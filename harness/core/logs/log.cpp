#include "logs/log.hpp"

#include <algorithm>
#include <cctype>
#include <map>
#include <span>

#include "logs/line_prefix.hpp"
#include "logs/traceback.hpp"
#include "util/json.hpp"

namespace torchrepro {
namespace {

// Docker's json-file driver wraps each line in a JSON object. Any other line is returned unchanged.
std::string unwrap_docker_line(const std::string& line) {
  if (!line.starts_with(R"({"log":)")) return line;
  const Json entry = Json::parse(line, nullptr, /*allow_exceptions=*/false);
  return entry.is_object() && entry.at("log").is_string() ? entry.at("log").get<std::string>()
                                                          : line;
}

// torchrun's error files hold a traceback in one JSON string. This gives it back its lines.
std::string unescape_traceback(const std::string& line) {
  if (line.find(std::string(kTracebackHeading) + ":\\n") == std::string::npos) return line;
  const std::string text =
      replace_all(line, kTracebackHeading, "\n" + std::string(kTracebackHeading));
  return replace_all(replace_all(text, "\\n", "\n"), "\\\"", "\"");
}

// Rewrites the reports of C++ exceptions by libstdc++ and GoogleTest as Python's "type: message".
void rewrite_cpp_exceptions(std::vector<LogLine>& stream) {
  static const Pattern thrown(R"(after throwing an instance of '([\w:]+)')");
  static const Pattern what(R"(^.*what\(\): +)");
  static const Pattern in_a_test(R"(^.*C\+\+ exception with description ")");
  std::string type;
  for (LogLine& line : stream) {
    if (thrown.found_in(line.text)) {
      type = thrown.all_in(line.text).front();
    } else if (!type.empty() && what.found_in(line.text)) {
      line.text = std::exchange(type, "") + ": " + what.erase_from(line.text);
    } else if (in_a_test.found_in(line.text)) {
      // GoogleTest does not name the type, so LibTorch's usual one is assumed.
      line.text = in_a_test.replace_in(line.text, "c10::Error: ");
    }
  }
}

// `rest` is the text after a type's name. Returns nothing if the line only mentions that type.
std::optional<std::string> message_in(std::string_view rest, bool is_source) {
  if (rest.empty() || rest == ":") return "";
  if (rest.starts_with(": ")) return trim(rest.substr(1));
  // repr() prints Type("message"), but a line of source that creates the exception looks the same.
  if (!is_source && (rest.starts_with("(\"") || rest.starts_with("('")))
    return trim(rest.substr(2));
  return std::nullopt;
}

// Finds each "module.Type: message" in the line. There are several if one exception quotes
// another.
std::vector<Exception> exceptions_in(const std::string& line, const std::set<std::string>& types) {
  static const Pattern module(R"((\w+(?:(?:\.|::)\w+)*)(?:\.|::)$)");
  constexpr size_t kLongestModule = 200;
  constexpr size_t kMostInALine = 8;
  const bool is_source = line.starts_with("  ") || line.find("raise ") != std::string::npos;
  std::vector<Exception> found;
  for (const std::string& type : types) {
    size_t count = 0;
    for (size_t at = line.find(type); at != std::string::npos && count < kMostInALine;
         at = line.find(type, at + 1)) {
      const std::string_view rest = std::string_view(line).substr(at + type.size());
      const unsigned char before = at == 0 ? ' ' : line[at - 1];
      if (std::isalnum(before) != 0 || before == '_') continue;
      const std::optional<std::string> message = message_in(rest, is_source);
      if (!message) continue;
      const size_t start = at - std::min(at, kLongestModule);
      const Strings names = module.all_in(std::string_view(line).substr(start, at - start));
      found.push_back({.type = type,
                       .module = names.empty() ? "builtins" : names.front(),
                       .message = *message});
      ++count;
    }
  }
  return found;
}

// Returns the lines after the first that may continue its message. They stop at the next exception,
// unless the line before that ends in a colon and so quotes it.
std::string following_lines_of(std::span<const LogLine> lines) {
  static const Pattern next_exception(R"(\w(Error|Exception)(: |$))");
  static const Pattern pytest_margin(R"(^E {2,})");
  std::string following;
  for (size_t i = 1; i < std::min(lines.size(), kMostMessageLines); ++i) {
    const std::string& line = lines[i].text;
    if (line.find(kTracebackHeading) != std::string::npos) break;
    if (next_exception.found_in(line) && !lines[i - 1].text.ends_with(':')) break;
    following += "\n" + pytest_margin.erase_from(line);
  }
  return following;
}

// LibTorch prints its frames after the message.
std::vector<Frame> native_frames_in(const std::string& following) {
  static const Pattern frame(R"((?:frame #\d+: |Exception raised from )([\w:]+))");
  std::vector<Frame> frames;
  for (const std::string& function : frame.all_in(following))
    frames.push_back({.function = function});
  return frames;
}

}  // namespace

Log::Log(std::string_view text) {
  std::map<std::string, size_t> stream_of_prefix;
  size_t number = 0;
  // Only LF advances the line number, because an editor does not count a progress bar's CRs.
  for (std::string& whole : split(text, '\n')) {
    ++number;
    whole = unwrap_docker_line(whole);
    std::ranges::replace(whole, '\r', '\n');
    for (std::string& line : split(unescape_traceback(printable(whole)), '\n')) {
      const auto [entry, added] =
          stream_of_prefix.try_emplace(take_process_prefix(line), streams_.size());
      if (added) streams_.emplace_back();
      line.erase(line.find_last_not_of(" \t") + 1);
      if (!line.empty())
        streams_[entry->second].push_back({.number = number, .text = std::move(line)});
    }
  }
  for (std::vector<LogLine>& stream : streams_) rewrite_cpp_exceptions(stream);
}

std::vector<LoggedException> Log::exceptions(const std::set<std::string>& types) const {
  std::vector<LoggedException> logged_exceptions;
  for (const std::vector<LogLine>& stream : streams_) {
    TracebackParser parser;
    for (size_t i = 0; i < stream.size(); ++i) {
      parser.read(stream[i].text);
      for (Exception& exception : exceptions_in(stream[i].text, types)) {
        const std::string following = following_lines_of(std::span(stream).subspan(i));
        exception.frames = parser.frames().empty() ? native_frames_in(following) : parser.frames();
        logged_exceptions.push_back({.line = stream[i].number,
                                     .exception = std::move(exception),
                                     .following_lines = following,
                                     .has_all_frames = parser.has_all_frames()});
      }
    }
  }
  std::ranges::stable_sort(logged_exceptions, {}, &LoggedException::line);
  return logged_exceptions;
}

std::optional<LogLine> Log::first_line_with(const Pattern& pattern) const {
  std::optional<LogLine> first;
  for (const std::vector<LogLine>& stream : streams_) {
    const auto found = std::ranges::find_if(
        stream, [&pattern](const LogLine& line) { return pattern.found_in(line.text); });
    if (found != stream.end() && (!first || found->number < first->number)) first = *found;
  }
  return first;
}

}  // namespace torchrepro
