#include "envs/python_parser.hpp"

#include <fmt/format.h>

#include "fakes/test_support.hpp"

namespace torchrepro {
namespace {

class ParsePython : public testing::Test {
 protected:
  Strings keys_in(const std::string& text) {
    const PythonSource source = parser.parse(text);
    EXPECT_EQ(source.syntax_error, "") << text;
    Strings keys;
    for (const Statement& statement : source.statements) keys.push_back(statement.key);
    return keys;
  }

  template <typename Part>
  static std::string span_of(const Part& part) {
    return fmt::format("{}:{}-{}:{}", part.start.line, part.start.column, part.end.line,
                       part.end.column);
  }

  PythonParser parser{python_for_parsing()};
};

TEST_F(ParsePython, LayoutCommentsAndAnnotationsAreNoChange) {
  EXPECT_EQ(keys_in("def f(a, key=lambda x: x, *rest):\n  y = g('#', 'ab')\n  assert y, 'no'\n"),
            keys_in("def f(\n  a: dict[str, tuple[()]],  # why\n  key: Callable = lambda x: x,\n  "
                    "*rest: 'T',\n) -> list[f(1)]:\n"
                    "  '''It's \"new\".\n  '''\n  y: int = \\\n    g(\"#\", 'a'\n 'b',)\n  assert "
                    "y, (\n'no')\n"));
  EXPECT_EQ(keys_in("def f(é='ü', b: ((A | B)) = 1) -> (\n  C\n): d[0]: (int) = 2"),
            keys_in("def f(é='ü', b=1): d[0] = 2"));
  EXPECT_NE(keys_in("def f(key=lambda x: x): pass"), keys_in("def f(key=lambda x: y): pass"));
  EXPECT_NE(keys_in("x = (a + b) * c"), keys_in("x = a + b * c"));
  EXPECT_NE(keys_in("if x: pass\nelse: a = 1"), keys_in("if x: pass\nelse: b = 1"));
}

TEST_F(ParsePython, AFormattedStringIsOneTokenOnEveryPython) {
  EXPECT_THAT(parser.parse("x = f'''é {f\"{a}\":>{b}} {{\nü''' + c").statements.at(0).tokens,
              ElementsAre("x", "=", "\"é {f\"{a}\":>{b}} {{\nü", "+", "c"));
}

TEST_F(ParsePython, NamesNestedDefinitions) {
  const PythonSource source = parser.parse(
      "class A:\n  @cached\n  async def f(self):\n    def g(): pass\n    return '''\ndef "
      "no():'''\nx = 1\n");
  EXPECT_EQ(source.innermost_around(source.statement_at(1)).name, "A.f");
  EXPECT_EQ(source.innermost_around(source.statement_at(3)).name, "A.f.g");
  EXPECT_EQ(source.innermost_around(source.statement_at(5)).name, "A.f");
  EXPECT_EQ(source.innermost_around(source.statement_at(6)).name, "<module>");
  EXPECT_EQ(parser.parse("").definitions.size(), 1U);
}

TEST_F(ParsePython, SpansCoverDecoratorsAndDocstringsButNoComments) {
  const PythonSource source = parser.parse(
      "if x:\n  @a(\n  )\n  @b\n  def f():\n    y = 'é'  # why\n    'last'\n  # after\nz = 1");
  EXPECT_EQ(span_of(source.definitions.at(0)), "0:0-8:5");
  EXPECT_EQ(span_of(source.definitions.at(1)), "1:2-6:10");
  EXPECT_EQ(source.definitions.at(1).statements, (Span{.begin = 1, .end = 5}));
  EXPECT_EQ(span_of(source.statements.at(1)), "1:2-2:3");
  EXPECT_EQ(span_of(source.statements.at(4)), "5:4-5:11");
}

TEST_F(ParsePython, AnyEncodingAndLineEndReadsLikeUtf8) {
  for (const char* text :
       {"\xEF\xBB\xBF#\r\nx = 'é'\r\n", "#\rx = 'é'\r", "# coding: latin-1\nx = '\xE9'\n",
        "# coding: cp437\nx = '\x82'\n", "# \xE9\nx = '\xE9'\n"}) {
    EXPECT_EQ(parser.parse(text).lines.at(1), "x = 'é'") << text;
    EXPECT_EQ(keys_in(text), keys_in("x = 'é'")) << text;
  }
}

TEST_F(ParsePython, ASyntaxErrorIsReportedAndTheNextFileIsStillParsed) {
  for (const std::string& text :
       Strings{"def", "'''open", "x = 'open\n)))", "\\", "async", "a.:", "if x:\n\ta\n        b",
               std::string("a\0b", 3), std::string(5000, '(')}) {
    EXPECT_NE(parser.parse(text).syntax_error, "") << text;
  }
  EXPECT_THAT(parser.parse("a\nb c").syntax_error, testing::StartsWith("line 2: "));
  EXPECT_THAT(keys_in("a"), ElementsAre(" a"));
}

TEST(PythonParser, QuotesAnInterpreterThatFails) {
  const TempFolder folder;
  write_file(folder.path() / "python", "#!/bin/sh\necho 'no standard library' >&2\nexit 1\n");
  fs::permissions(folder.path() / "python", fs::perms::owner_all);
  // The request is larger than a socket's buffer, so sending it must not block either.
  const std::string content(1U << 22U, '#');
  EXPECT_THAT(
      error_message_of<Error>([&] { PythonParser(folder.path() / "python").parse(content); }),
      AllOf(HasSubstr("Python 3.8 or later"), HasSubstr("no standard library")));
}

}  // namespace
}  // namespace torchrepro
