#include "logs/stack.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "util/pattern.hpp"

namespace torchrepro {
namespace {

std::string demangle(const std::string& symbol) {
  if (!symbol.starts_with("_Z")) return symbol;
  const std::unique_ptr<char, decltype(&std::free)> readable(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), &std::free);
  return readable ? readable.get() : symbol;
}

}  // namespace

std::vector<Frame> python_stack_in(const std::string& text) {
  static const Pattern frame(R"re(^\s*File "(.*)", line (\d{1,9}) in (.+)$)re");
  static const Pattern launcher(R"(/torchrepro/_(launch|warm|unforkable)\.py$|^<frozen runpy>$)");
  std::vector<Frame> frames;
  for (const std::string& line : split(valid_utf8(text), '\n')) {
    // faulthandler prints the main thread last. Drop the others, since idle ones look like hangs.
    if (line.starts_with("Thread 0x") || line.starts_with("Current thread 0x")) frames.clear();
    const std::optional<Strings> group = frame.groups_in(line);
    if (!group || launcher.found_in((*group)[0])) continue;
    frames.push_back(
        {.file = (*group)[0], .line = std::stoi((*group)[1]), .function = (*group)[2]});
  }
  std::reverse(frames.begin(), frames.end());
  return frames;
}

std::vector<Frame> crash_stack_in(const std::string& log) {
  const size_t start = log.find("Current thread 0x", log.rfind("Fatal Python error: "));
  if (start == std::string::npos) return {};
  return python_stack_in(log.substr(start, log.find("\n\n", start) - start));
}

std::vector<Frame> native_stack_in(const std::string& text) {
  static const Pattern frame(R"(^(.*)\((\w+)\+0x[0-9a-f]+\) ?\[0x)");
  std::vector<Frame> frames;
  for (const std::string& line : split(valid_utf8(text), '\n')) {
    // Anything after the end marker comes from a crash while the process was being stopped.
    if (line == "end") break;
    if (const std::optional<Strings> symbol = frame.groups_in(line)) {
      frames.push_back({.file = (*symbol)[0], .function = demangle((*symbol)[1])});
    }
  }
  std::reverse(frames.begin(), frames.end());
  return frames;
}

}  // namespace torchrepro
