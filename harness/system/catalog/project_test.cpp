#include "catalog/project.hpp"

#include "fakes/test_support.hpp"
#include "host/files.hpp"

namespace torchrepro {
namespace {

TEST(ProjectFile, AMistakeIsRefusedWithItsLineAndItsCause) {
  const TempFolder folder;
  const fs::path file = folder.path() / "torchrepro.toml";
  for (const auto& [text, cause] :
       {std::pair{"\ntorch = 2.10",
                  R"(:2: torch: must be text in quotes, not a number; write "2.10")"},
        {"torch = '>=2.8'", ":1: torch: \">=2.8\" is not a torch version"},
        {"gpu = [1]", R"(did you mean "gpus"?)"},
        {"ranks = []", ":1: ranks: must not be empty"},
        {"cases = 'gone'", "torchrepro.toml: cases: there is no folder"}}) {
    write_file(file, text);
    EXPECT_THAT(error_message_of([&] { return read_project(file).targets(); }), HasSubstr(cause));
  }
}

}  // namespace
}  // namespace torchrepro
