#include "judge/rewording.hpp"

#include "fakes/test_support.hpp"

namespace torchrepro {
namespace {

Exception raised(const std::string& message, const char* function = "", int own_line = 3) {
  Exception exception{.type = "RuntimeError",
                      .message = message,
                      .frames = {{.file = "/my/train.py", .line = own_line}}};
  if (*function != '\0')
    exception.frames.push_back({.file = "/env/torch/a.py", .line = 9, .function = function});
  return exception;
}

TEST(Rewording, MostOfTheWordsMustStayUnlessTheSameFunctionRaises) {
  EXPECT_TRUE(is_rewording(raised("Expected input to have 3 channels, but got 4"),
                           raised("The number of input channels must be 3, not 4")));
  const std::string older = "cache_size_limit reached while compiling the current frame";
  const std::string newer = "Too many recompiles of this frame: the limit of 8 is exceeded";
  EXPECT_TRUE(is_rewording(raised(older, "_compile"), raised(newer, "_compile")));
  EXPECT_FALSE(is_rewording(raised(older, "_compile"), raised(newer, "forward")));
  EXPECT_FALSE(is_rewording(raised("bad stride", "check"), raised("unknown device", "check")));
}

TEST(Rewording, AnotherLineTypeOrSubjectIsAnotherFailure) {
  EXPECT_FALSE(is_rewording(raised("the input has no channels", "f", 3),
                            raised("the input lacks channels", "f", 4)));
  Exception other_type = raised("the input lacks channels", "f");
  EXPECT_TRUE(is_rewording(raised("the input has no channels", "f"), other_type));
  other_type.type = "ValueError";
  EXPECT_FALSE(is_rewording(raised("the input has no channels", "f"), other_type));
  for (const auto& [a, b] :
       {std::pair("Missing key in checkpoint: weight.", "Missing key in checkpoint: bias."),
        {"operator not implemented for 'Half'", "operator not implemented for 'Long'"},
        {"Invalid learning rate: -1", "Invalid padding string for a convolution"},
        {"Expected input and weight on one device", "Expected input and weight of one dtype"},
        {"found dtype float16 in input", "found dtype bfloat16 in input"},
        {"f() takes 4 positional arguments", "f() missing 1 required positional argument: 'x'"}}) {
    EXPECT_FALSE(is_rewording(raised(a, "f"), raised(b, "f"))) << a;
  }
}

}  // namespace
}  // namespace torchrepro
