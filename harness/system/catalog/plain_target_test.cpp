#include "catalog/plain_target.hpp"

#include "envs/requirements.hpp"
#include "fakes/test_support.hpp"
#include "host/files.hpp"

namespace torchrepro {
namespace {

Strings texts_of(const Dependencies& dependencies) {
  Strings texts;
  for (const Requirement& each : dependencies.requirements) texts.push_back(each.describe());
  return texts;
}

Dependencies of_script(const std::string& text) {
  const TempFolder folder;
  write_file(folder.path() / "repro.py", text);
  EXPECT_EQ(
      command_target({"python", folder.path() / "repro.py", "--flag"}).dependencies.requirements,
      file_target(folder.path() / "repro.py").dependencies.requirements);
  return file_target(folder.path() / "repro.py").dependencies;
}

TEST(ScriptBlock, IsReadAsEditorsSaveItAndNeverBringsTorch) {
  const Dependencies found = of_script(
      "\xEF\xBB\xBF# /// script \r\n# requires-python = \">=3.11\"\r\n#\r\n# dependencies = [\r\n"
      "#   \"Torch==2.6\", \"torchvision\",\r\n# ]\r\n# [tool.x]\r\n# note = '''\r\n# ///\r\n# "
      "'''\r\n# ///\r\nimport torch\r\n");
  EXPECT_THAT(texts_of(found), ElementsAre("torchvision"));
  EXPECT_THAT(found.left_out, ElementsAre("Torch==2.6"));
  EXPECT_EQ(found.python.value().text(), ">=3.11");
  EXPECT_THAT(of_script("# /// other\n# dependencies = ['x']\n# ///\n").requirements, IsEmpty());
}

TEST(ScriptBlock, AMistakeGetsItsLine) {
  const std::vector<std::pair<std::string, std::string>> mistakes = {
      {"\n# /// script\n# dependencies = []\n# //\n", "repro.py:2: no line `# ///` closes"},
      {"# /// script\n# ///\n\n# /// script\n# ///\n", "repro.py:4: a script may have only one"},
      {"\n# /// script\n# dependecies = []\n# ///\n", "repro.py:3: unknown key"},
      {"# /// script\n# dependencies = ['--index-url=x']\n# ///\n",
       "repro.py:2: dependencies: \"--index-url=x\" is not"}};
  for (const auto& [text, message] : mistakes) {
    EXPECT_THAT(error_message_of([&text = text] { of_script(text); }), HasSubstr(message));
  }
}

TEST(Dependencies, AListSplitsOnlyBetweenRequirements) {
  Dependencies found;
  add_requirement_list(
      found, "a>=1,<2, b[x,y],torch_geometric,torch>=2,<3,c @ https://example.invalid/c.whl");
  EXPECT_THAT(texts_of(found), ElementsAre("a>=1,<2", "b[x,y]", "torch_geometric",
                                           "c @ https://example.invalid/c.whl"));
  EXPECT_THAT(error_message_of([&] { add_requirement(found, "./absent"); }),
              HasSubstr("no wheel or project at ./absent"));
  EXPECT_THAT(error_message_of([&] { add_requirement(found, "a\n--index-url x"); }),
              HasSubstr("is not a requirement"));
}

TEST(Dependencies, ARequirementsFileKeepsAllButItsPinOfTorch) {
  const TempFolder folder;
  const fs::path project = folder.path() / "my project";
  write_file(project / "setup.py", "");
  write_file(folder.path() / "in/more.txt",
             std::string("\xFF\xFEs\0i\0x\0\r\0\n\0", 12));  // as PowerShell writes
  write_file(folder.path() / "in/limits.txt", "torch<2.7\nnumpy<3\n");
  write_file(
      folder.path() / "in/all.txt",
      "# frozen\n--extra-index-url https://example.invalid\ntorch==2.6.0 \\\n  --hash=sha256:0\n"
      "triton==3.2.0\nnvidia-nccl-cu12==2.21\ntorchvision==0.21\reinops==0.8  # why\n-r "
      "more.txt\n--constraint=limits.txt\n-e " +
          project.string() + "[dev]\n");
  Dependencies found;
  add_requirements_file(found, folder.path() / "in/all.txt");
  EXPECT_THAT(texts_of(found),
              ElementsAre("torchvision", "einops==0.8", "six", project.string() + "[dev]"));
  EXPECT_THAT(found.constraints, ElementsAre("numpy<3"));
  EXPECT_THAT(found.options, ElementsAre("--extra-index-url https://example.invalid"));

  write_file(folder.path() / "in/more.txt", "-r all.txt");
  EXPECT_THAT(error_message_of([&] { add_requirements_file(found, folder.path() / "in/all.txt"); }),
              HasSubstr("includes itself"));
}

}  // namespace
}  // namespace torchrepro
