// RapidCheck records each value that is drawn with `*`, and shrinks them when a property fails.
// It also prints the RC_PARAMS that repeat the failure.

#include "fuzz/properties.hpp"

#include <fmt/format.h>
#include <rapidcheck.h>

#include "fakes/test_support.hpp"

namespace torchrepro {
namespace {

// The size is fixed because RapidCheck would otherwise narrow the range in its early rounds.
int number_below(size_t limit) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0, static_cast<int>(limit)));
}

std::string one_of(const Strings& choices) { return *rc::gen::elementOf(choices); }

struct SpelledVersion {
  std::string text;
  std::vector<int> sort_key;  // its place in PEP 440's order, worked out without the parser
};

SpelledVersion any_version() {
  const int minor = 8 + number_below(4);
  const int patch = number_below(2);
  const int phase = number_below(6);  // 0 to 2 are a, b and rc; the rest are no pre-release
  const int pre = number_below(2);
  const int post = *rc::gen::weightedElement<int>({{4, -1}, {1, 0}, {1, 1}});
  const int dev = *rc::gen::weightedElement<int>({{4, -1}, {1, 20261101}, {1, 20261102}});
  const std::vector<Strings> phases = {{"a", "alpha", ".A"}, {"b", "-beta"}, {"rc", "c", "_RC."}};
  std::string text = fmt::format("{}2.{}", one_of({"", "v", " "}), minor);
  if (patch > 0 || *rc::gen::arbitrary<bool>()) text += fmt::format(".{}", patch);
  if (phase < 3) text += one_of(phases[phase]) + std::to_string(pre);
  if (post >= 0) text += one_of({".post", "-", "rev"}) + std::to_string(post);
  if (dev >= 0) text += one_of({".dev", "dev"}) + std::to_string(dev);
  // A bare dev release sorts before every pre-release, and any other release after them.
  const int without_phase = dev >= 0 && post < 0 ? -1 : 3;
  return {.text = text + one_of({"", "+cpu", "+cu128 "}),
          .sort_key = {minor, patch, phase < 3 ? phase : without_phase, phase < 3 ? pre : 0, post,
                       dev < 0 ? 1 << 30 : dev}};
}

std::string any_range() {
  Strings clauses(1 + number_below(3));
  for (std::string& clause : clauses) {
    clause = one_of({">=", " <", "==", "!= ", "~=", "> ", "<="});
    clause += number_below(4) == 0 ? "2.9.*" : Version::parse(any_version().text).value().text();
  }
  return join(clauses, ",");
}

Chain any_chain() {
  Chain chain(1 + number_below(3));
  for (Exception& link : chain) {
    link = {.type = one_of({"ValueError", "Unsupported", "_Own"}),
            .message = one_of({"a: b", "größe 3", "File \"x\", line 1"}),
            .frames = std::vector<Frame>(1 + number_below(3))};
    for (Frame& frame : link.frames) {
      frame = {.file = one_of({"/a b/c.py", "Zoë's.py", "<string>"}),
               .line = number_below(99999),
               .function = one_of({"<module>", "step"})};
    }
  }
  return chain;
}

// Prints the exceptions in the given order, so the first is the cause of the others.
std::string any_traceback_of(const Chain& chain) {
  std::string text;
  for (const Exception& link : chain) {
    if (!text.empty())
      text += "\nThe above exception was the direct cause of the following exception:\n\n";
    text += "Traceback (most recent call last):\n";
    for (const Frame& frame : link.frames) {
      text +=
          fmt::format("  File \"{}\", line {}, in {}\n", frame.file, frame.line, frame.function);
      text += one_of({"", "    x: int = f()\n", "    f()\n    ^^^\n"});
    }
    text += one_of({"", "\x1b[1;35m"});
    text += fmt::format("{}{}: {}\n", one_of({"", "torch.a."}), link.type, link.message);
  }
  const std::string prefix = one_of({"", "[rank3]: "});
  return prefix + replace_all(text, "\n", one_of({"\n", "\r\n"}) + prefix);
}

std::string damaged(std::string text) {
  for (int edits = number_below(4); edits > 0 && !text.empty(); --edits) {
    const int source = number_below(text.size());
    const std::string copied = text.substr(source, number_below(12));
    const std::string byte(1, static_cast<char>(number_below(256)));
    const std::string inserted = one_of({"", copied, byte, "99999999999"});
    const int target = number_below(text.size());
    text.replace(target, number_below(3), inserted);
  }
  return text;
}

std::string description_of(const Exception& link) {
  std::string text = link.type + "|" + link.message;
  for (const Frame& frame : link.frames)
    text += fmt::format("|{}|{}|{}", frame.file, frame.line, frame.function);
  return text;
}

TEST(Properties, VersionsInAnySpellingOrderAsPep440Says) {
  EXPECT_TRUE(rc::check([] {
    const SpelledVersion a = any_version();
    const SpelledVersion b = any_version();
    RC_LOG() << a.text << " and " << b.text;
    const Version first = Version::parse(a.text).value();
    const Version second = Version::parse(b.text).value();
    RC_ASSERT((first <=> second) == (a.sort_key <=> b.sort_key));
    RC_ASSERT(VersionRange(">=" + second.text()).contains(first) == (a.sort_key >= b.sort_key));
  }));
}

TEST(Properties, APrintedChainIsReadBackWhole) {
  EXPECT_TRUE(rc::check([] {
    const Chain printed = any_chain();
    const std::string log = "epoch 1\n" + any_traceback_of(printed) + "\nbye\n";
    RC_LOG() << log;
    const std::vector<Chain> read = tracebacks_in(log);
    RC_ASSERT(read.size() == 1U);
    RC_ASSERT(read[0].size() == printed.size());
    for (size_t i = 0; i < printed.size(); ++i)
      RC_ASSERT(description_of(read[0][i]) == description_of(printed[printed.size() - 1 - i]));
  }));
}

TEST(Properties, HoldForDamagedInput) {
  EXPECT_TRUE(rc::check([] {
    const std::string text = join(
        {damaged(any_version().text), damaged(any_range()), damaged(any_traceback_of(any_chain()))},
        "\n");
    RC_LOG() << text;
    RC_ASSERT(properties::of_anything(text) == std::string());
  }));
}

}  // namespace
}  // namespace torchrepro
