#include "logs/log.hpp"

#include <algorithm>
#include <cctype>
#include <map>
#include <span>

#include "logs/traceback_parser.hpp"
#include "util/json.hpp"

namespace torchrepro {
namespace {

// What a line of Docker's json-file log holds, or else the line.
std::string out_of_docker(const std::string& line) {
  if (!line.starts_with(R"({"log":)")) return line;
  const Json entry = Json::parse(line, nullptr, /*allow_exceptions=*/false);
  return entry.is_object() && entry.at("log").is_string() ? entry.at("log").get<std::string>()
                                                          : line;
}

// Removes the line's timestamp and the tags of its process, and returns the tags.
std::string take_tags(std::string& line) {
  // GitHub's, GitLab's, Jenkins's and kubectl's.
  static const Pattern stamp(
      R"(^((?:[^\t]*\t){0,2}\[?\d{4}-\d\d-\d\dT[\d:.]+Z\]?(?: \d\d[OE]\+?)? ?))");
  // torch's and torchrun's, mpirun's, Ray's and srun's.
  static const Pattern tags(R"(^(.*?)((?:\[(?:rank|default)\d+\]: ?|\[\d+,\d+\]<std(?:out|err)>:|)"
                            R"(\([\w.]+ pid=\d+[^)]*\) |^ *\d{1,5}: )+))");
  static const Pattern message(R"((Error|Exception): )");
  if (const auto found = stamp.groups_in(line)) line.erase(0, found->front().size());
  if (!tags.found_in(line)) return "";
  const Strings found = tags.groups_in(line).value_or(Strings(2));
  if (message.found_in(found.front())) return "";
  line.erase(0, found.front().size() + found.back().size());
  return trim(found.back());
}

// A traceback inside a JSON string, as in torchrun's error files, is several lines.
std::string unfolded(const std::string& line) {
  if (line.find(std::string(kTracebackHeading) + ":\\n") == std::string::npos) return line;
  const std::string text =
      replace_all(line, kTracebackHeading, "\n" + std::string(kTracebackHeading));
  return replace_all(replace_all(text, "\\n", "\n"), "\\\"", "\"");
}

// Writes what libstdc++ and GoogleTest say of an exception as Python would: "type: message".
void restate_native(std::vector<LogLine>& stream) {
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
      line.text = in_a_test.replace_in(line.text, "c10::Error: ");  // GoogleTest does not say which
    }
  }
}

// From what follows a type's name; none if that name is no exception's.
std::optional<std::string> message_in(std::string_view rest, bool is_source) {
  if (rest.empty() || rest == ":") return "";
  if (rest.starts_with(": ")) return trim(rest.substr(1));
  // As `%r` prints it, which a line of source would pass for.
  if (!is_source && (rest.starts_with("(\"") || rest.starts_with("('")))
    return trim(rest.substr(2));
  return std::nullopt;
}

// Each "module.Type: message" in the line. A wrapper quotes the one inside it in this form.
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

// Up to the next exception, unless the message is leading up to that.
std::string sequel_of(std::span<const LogLine> lines) {
  static const Pattern another(R"(\w(Error|Exception)(: |$))");
  static const Pattern pytests_margin(R"(^E {2,})");
  std::string sequel;
  for (size_t i = 1; i < std::min(lines.size(), kMostMessageLines); ++i) {
    const std::string& line = lines[i].text;
    if (line.find(kTracebackHeading) != std::string::npos) break;
    if (another.found_in(line) && !lines[i - 1].text.ends_with(':')) break;
    sequel += "\n" + pytests_margin.erase_from(line);
  }
  return sequel;
}

// LibTorch prints its frames after the message.
std::vector<Frame> native_frames_in(const std::string& sequel) {
  static const Pattern frame(R"((?:frame #\d+: |Exception raised from )([\w:]+))");
  std::vector<Frame> frames;
  for (const std::string& function : frame.all_in(sequel)) frames.push_back({.function = function});
  return frames;
}

}  // namespace

Log::Log(std::string_view content) {
  std::map<std::string, size_t> places;
  size_t number = 0;
  // A progress bar's carriage returns do not count as lines in an editor.
  for (std::string& whole : split(content, '\n')) {
    ++number;
    whole = out_of_docker(whole);
    std::ranges::replace(whole, '\r', '\n');
    for (std::string& line : split(unfolded(printable(whole)), '\n')) {
      const auto [place, added] = places.try_emplace(take_tags(line), streams_.size());
      if (added) streams_.emplace_back();
      line.erase(line.find_last_not_of(" \t") + 1);
      if (!line.empty())
        streams_[place->second].push_back({.number = number, .text = std::move(line)});
    }
  }
  for (std::vector<LogLine>& stream : streams_) restate_native(stream);
}

std::vector<LoggedException> Log::exceptions(const std::set<std::string>& types) const {
  std::vector<LoggedException> logged_exceptions;
  for (const std::vector<LogLine>& stream : streams_) {
    TracebackParser parser;
    for (size_t i = 0; i < stream.size(); ++i) {
      parser.read(stream[i].text);
      for (Exception& exception : exceptions_in(stream[i].text, types)) {
        const std::string sequel = sequel_of(std::span(stream).subspan(i));
        exception.frames = parser.frames().empty() ? native_frames_in(sequel) : parser.frames();
        logged_exceptions.push_back({.line = stream[i].number,
                                     .exception = std::move(exception),
                                     .sequel = sequel,
                                     .is_traced = parser.is_whole()});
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
