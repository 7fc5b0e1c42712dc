#include "fuzz/properties.hpp"

#include <fmt/format.h>

#include <random>

#include "fakes/test_support.hpp"

namespace torchrepro {
namespace {

class Seeded : public testing::Test {
 protected:
  int below(size_t limit) { return static_cast<int>(random_() % limit); }
  std::string one_of(const Strings& choices) { return choices[below(choices.size())]; }

  // A version as someone might spell it, and its rank in PEP 440's order, worked out apart.
  std::pair<std::string, std::vector<int>> version() {
    const int minor = 8 + below(4);
    const int patch = below(2);
    const int phase = below(6);  // 0 to 2 are a, b and rc
    const int pre = below(2);
    const int post = below(3) == 0 ? below(2) : -1;
    const int dev = below(3) == 0 ? 20261101 + below(2) : -1;
    const std::vector<Strings> phases = {{"a", "alpha", ".A"}, {"b", "-beta"}, {"rc", "c", "_RC."}};
    std::string text = fmt::format("{}2.{}", one_of({"", "v", " "}), minor);
    if (patch > 0 || below(2) == 0) text += fmt::format(".{}", patch);
    if (phase < 3) text += one_of(phases[phase]) + std::to_string(pre);
    if (post >= 0) text += one_of({".post", "-", "rev"}) + std::to_string(post);
    if (dev >= 0) text += one_of({".dev", "dev"}) + std::to_string(dev);
    const int unphased = dev >= 0 && post < 0 ? -1 : 3;
    return {text + one_of({"", "+cpu", "+cu128 "}),
            {minor, patch, phase < 3 ? phase : unphased, phase < 3 ? pre : 0, post,
             dev < 0 ? 1 << 30 : dev}};
  }

  std::string range() {
    Strings clauses(1 + below(3));
    for (std::string& clause : clauses) {
      clause = one_of({">=", " <", "==", "!= ", "~=", "> ", "<="}) +
               (below(4) == 0 ? "2.9.*" : Version::parse(version().first).value().text());
    }
    return join(clauses, ",");
  }

  // Oldest first, as Python prints them.
  std::string print(const Chain& chain) {
    std::string text;
    for (const Exception& link : chain) {
      if (!text.empty())
        text += "\nThe above exception was the direct cause of the following exception:\n\n";
      text += "Traceback (most recent call last):\n";
      for (const Frame& frame : link.frames) {
        text +=
            fmt::format("  File \"{}\", line {}, in {}\n{}", frame.file, frame.line, frame.function,
                        one_of({"", "    x: int = f()\n", "    f()\n    ^^^\n"}));
      }
      text += fmt::format("{}{}{}: {}\n", one_of({"", "\x1b[1;35m"}), one_of({"", "torch.a."}),
                          link.type, link.message);
    }
    const std::string prefix = one_of({"", "[rank3]: "});
    return prefix + replace_all(text, "\n", one_of({"\n", "\r\n"}) + prefix);
  }

  Chain chain() {
    Chain links(1 + below(3));
    for (Exception& link : links) {
      link = {.type = one_of({"ValueError", "Unsupported", "_Own"}),
              .message = one_of({"a: b", "größe 3", "File \"x\", line 1"}),
              .frames = std::vector<Frame>(1 + below(3))};
      for (Frame& frame : link.frames) {
        frame = {.file = one_of({"/a b/c.py", "Zoë's.py", "<string>"}),
                 .line = below(99999),
                 .function = one_of({"<module>", "step"})};
      }
    }
    return links;
  }

  std::string damaged(std::string text) {
    for (int edits = below(4); edits > 0 && !text.empty(); --edits) {
      const std::string spliced = text.substr(below(text.size()), below(12));
      text.replace(
          below(text.size()), below(3),
          one_of({"", spliced, std::string(1, static_cast<char>(below(256))), "99999999999"}));
    }
    return text;
  }

 private:
  std::mt19937 random_{440};  // NOLINT(bugprone-random-generator-seed): a failure must repeat
};

TEST_F(Seeded, VersionsInAnySpellingOrderAsPep440Says) {
  for (int round = 0; round < 3000; ++round) {
    const auto [a, rank_of_a] = version();
    const auto [b, rank_of_b] = version();
    ASSERT_TRUE((Version::parse(a).value() <=> Version::parse(b).value()) ==
                (rank_of_a <=> rank_of_b))
        << a << " and " << b;
    const std::string bound = Version::parse(b).value().text();
    ASSERT_EQ(VersionRange(">=" + bound).contains(Version::parse(a).value()),
              rank_of_a >= rank_of_b)
        << a << " and " << b;
  }
}

TEST_F(Seeded, APrintedChainIsReadBackWhole) {
  const auto facts = [](const Exception& link) {
    std::string text = link.type + "|" + link.message;
    for (const Frame& frame : link.frames)
      text += fmt::format("|{}|{}|{}", frame.file, frame.line, frame.function);
    return text;
  };
  for (int round = 0; round < 500; ++round) {
    const Chain printed = chain();
    const std::string log = "epoch 1\n" + print(printed) + "\nbye\n";
    const std::vector<Chain> read = tracebacks_in(log);
    ASSERT_EQ(read.size(), 1U) << log;
    ASSERT_EQ(read[0].size(), printed.size()) << log;
    for (size_t i = 0; i < printed.size(); ++i)
      ASSERT_EQ(facts(read[0][i]), facts(printed[printed.size() - 1 - i])) << log;
  }
}

TEST_F(Seeded, DamagedInputBreaksNoProperty) {
  for (int round = 0; round < 2000; ++round) {
    const std::string text =
        damaged(version().first) + "\n" + damaged(range()) + "\n" + damaged(print(chain()));
    ASSERT_EQ(properties::of_anything(text), "") << text;
  }
}

}  // namespace
}  // namespace torchrepro
