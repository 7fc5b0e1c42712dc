#include "lookup/log.hpp"

#include <algorithm>
#include <cctype>
#include <map>
#include <span>

namespace torchrepro {
namespace {

constexpr std::string_view kHeading = "Traceback (most recent call last)";
constexpr size_t kLongestMessage = 30;  // lines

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
  if (line.find(std::string(kHeading) + ":\\n") == std::string::npos) return line;
  const std::string text = replace_all(line, kHeading, "\n" + std::string(kHeading));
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

// The frames of the traceback that a line belongs to.
class Trail {
 public:
  void read(const std::string& line) {
    static const Pattern failed_test(R"((^|\s)_{3,} \S.* _{3,}$)");
    static const Pattern pytests_error(R"((^|\s)E {2,})");
    static const Pattern pytests_section(R"((^|\s)={3,} .* ={3,}$)");
    if (const size_t at = line.find(kHeading); at != std::string::npos) {
      // Processes without tags may print theirs at the same time.
      if (open_ == 0 || in_pytest_) *this = {};
      ++open_;
      // torchrun's summary labels the heading, and IPython puts the class in front of it.
      const size_t label = line.find("traceback : ");
      margin_ = line.ends_with(':') ? std::min(at, label) : 0;
    } else if (failed_test.found_in(line)) {
      *this = {};
      open_ = 1;
      in_pytest_ = true;
    } else if (pytests_section.found_in(line)) {
      *this = {};
    } else if (std::optional<Frame> frame = frame_in(line)) {
      frames_.push_back(std::move(*frame));
      idle_ = 0;
    } else if (open_ > 0) {
      const bool is_outdented = line.size() > margin_ && line[margin_] != ' ';
      if (in_pytest_ ? pytests_error.found_in(line) : is_outdented) --open_;
    } else if (++idle_ > kLongestMessage) {
      frames_.clear();
    }
  }

  [[nodiscard]] const std::vector<Frame>& frames() const { return frames_; }

 private:
  [[nodiscard]] std::optional<Frame> frame_in(const std::string& line) const {
    static const Pattern usual(
        R"re((?:File ".*", line \d+,|\.py:\d+:|File \S.*:\d+,) in (?:[\w.]+\.)?([\w<>]+))re");
    static const Pattern listed(R"(\sdef (\w+)\()");  // pytest's long form names no function
    if (usual.found_in(line)) return Frame{.function = usual.all_in(line).front()};
    if (in_pytest_ && listed.found_in(line)) return Frame{.function = listed.all_in(line).front()};
    return std::nullopt;
  }

  std::vector<Frame> frames_;
  int open_ = 0;  // tracebacks that have not come to their exception
  size_t margin_ = 0;
  size_t idle_ = 0;
  bool in_pytest_ = false;
};

// Each "module.Type: message" in the line. A wrapper quotes the one inside it in this form.
std::vector<Exception> exceptions_in(const std::string& line, const std::set<std::string>& types) {
  static const Pattern module(R"((\w+(?:(?:\.|::)\w+)*)(?:\.|::)$)");
  constexpr size_t kLongestModule = 200;
  constexpr size_t kMostInALine = 8;
  std::vector<Exception> found;
  for (const std::string& type : types) {
    size_t count = 0;
    for (size_t at = line.find(type); at != std::string::npos && count < kMostInALine;
         at = line.find(type, at + 1)) {
      const std::string_view rest = std::string_view(line).substr(at + type.size());
      const unsigned char before = at == 0 ? ' ' : line[at - 1];
      if (std::isalnum(before) != 0 || before == '_') continue;
      if (!rest.empty() && !rest.starts_with(": ") && rest != ":") continue;
      const size_t start = at - std::min(at, kLongestModule);
      const Strings names = module.all_in(std::string_view(line).substr(start, at - start));
      found.push_back({.type = type,
                       .module = names.empty() ? "builtins" : names.front(),
                       .message = rest.empty() ? "" : trim(rest.substr(1))});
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
  for (size_t i = 1; i < std::min(lines.size(), kLongestMessage); ++i) {
    const std::string& line = lines[i].text;
    if (line.find(kHeading) != std::string::npos) break;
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
  const bool is_utf16 = content.starts_with("\xFF\xFE") || content.starts_with("\xFE\xFF");
  for (std::string& whole : is_utf16 ? lines_of(content) : split(content, '\n')) {
    ++number;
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

std::vector<Sighting> Log::exceptions(const std::set<std::string>& types) const {
  std::vector<Sighting> sightings;
  for (const std::vector<LogLine>& stream : streams_) {
    Trail trail;
    for (size_t i = 0; i < stream.size(); ++i) {
      trail.read(stream[i].text);
      for (Exception& exception : exceptions_in(stream[i].text, types)) {
        const std::string sequel = sequel_of(std::span(stream).subspan(i));
        const bool is_traced = !trail.frames().empty();
        exception.frames = is_traced ? trail.frames() : native_frames_in(sequel);
        sightings.push_back({.line = stream[i].number,
                             .exception = std::move(exception),
                             .sequel = sequel,
                             .is_traced = is_traced});
      }
    }
  }
  std::ranges::stable_sort(sightings, {}, &Sighting::line);
  return sightings;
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
