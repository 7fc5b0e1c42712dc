#include "output/junit.hpp"

#include <fmt/format.h>

#include <map>
#include <pugixml.hpp>
#include <sstream>

#include "output/detail.hpp"

namespace torchrepro {
namespace {

constexpr size_t kLogLines = 50;

void set(pugi::xml_node node, const char* name, const std::string& value) {
  node.append_attribute(name) = printable(value).c_str();
}

pugi::xml_node start_counting(pugi::xml_node node, const std::string& name) {
  set(node, "name", name);
  for (const char* counter : {"tests", "failures", "errors", "skipped", "time"})
    set(node, counter, "0");
  return node;
}

void count(pugi::xml_node node, const Result& result) {
  const auto add_one = [&node](const char* name) {
    node.attribute(name) = node.attribute(name).as_int() + 1;
  };
  add_one("tests");
  if (result.verdict == Verdict::kSkipped) add_one("skipped");
  if (!is_green(result.verdict)) add_one(result.verdict == Verdict::kError ? "errors" : "failures");
  node.attribute("time") =
      fmt::format("{:.3f}", node.attribute("time").as_double() + result.seconds).c_str();
}

// GitLab drops tests whose names repeat, and two environments can have one version.
std::string test_name(const Result& result) {
  const EnvironmentFacts& facts = result.environment;
  const std::string origin = facts.source == "path" ? facts.id : facts.source;
  return fmt::format("{}, torch {}{}, {}, {}", result.variant, result.torch,
                     origin.empty() ? "" : " (" + origin + ")", result.device,
                     count_of(result.ranks, "rank"));
}

void add_test(pugi::xml_node suite, const Result& result, const fs::path& results_folder) {
  pugi::xml_node test = suite.append_child("testcase");
  set(test, "classname", result.case_name);
  set(test, "name", test_name(result));
  set(test, "time", fmt::format("{:.3f}", result.seconds));
  if (result.cached) {
    const pugi::xml_node reused = test.append_child("properties").append_child("property");
    set(reused, "name", "cached");
    set(reused, "value", "true");
  }
  if (result.verdict == Verdict::kSkipped) {
    set(test.append_child("skipped"), "message", result.reason);
  } else if (!is_green(result.verdict)) {
    const pugi::xml_node problem =
        test.append_child(result.verdict == Verdict::kError ? "error" : "failure");
    set(problem, "type", name_of(result.verdict));
    set(problem, "message", join(split(result.reason, '\n'), "; "));
    problem.text() = render_detail(result).c_str();
    test.append_child("system-out").text() = render_logs(result, results_folder, kLogLines).c_str();
  } else if (result.failure) {
    test.append_child("system-out").text() =
        printable("reproduced " + result.failure->summary()).c_str();
  }
}

}  // namespace

std::string render_junit(const std::vector<Result>& results, const fs::path& results_folder) {
  pugi::xml_document document;
  pugi::xml_node declaration = document.append_child(pugi::node_declaration);
  set(declaration, "version", "1.0");
  set(declaration, "encoding", "UTF-8");
  pugi::xml_node root = start_counting(document.append_child("testsuites"), "torchrepro");
  std::map<std::string, pugi::xml_node> suites;
  for (const Result& result : results) {
    pugi::xml_node& suite = suites[result.case_name];
    if (suite.empty()) suite = start_counting(root.append_child("testsuite"), result.case_name);
    add_test(suite, result, results_folder);
    count(suite, result);
    count(root, result);
  }
  std::ostringstream text;
  document.save(text, "  ");
  return text.str();
}

}  // namespace torchrepro
