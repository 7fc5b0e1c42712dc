#include "e2e/fake_torch.hpp"

#include <fmt/format.h>

#include "host/find_program.hpp"
#include "host/locations.hpp"

namespace torchrepro {

FakeTorch::FakeTorch() {
  set_variable("TORCHREPRO_CACHE", cache_.path());
  set_variable("PIP_CONFIG_FILE", "/dev/null");
  set_variable("PIP_EXTRA_INDEX_URL", "");
  set_variable("PIP_FIND_LINKS", "");
  set_variable("PIP_INDEX_URL", "file://" + index_.path().string());
}

const fs::path& FakeTorch::python() {
  static const fs::path found = [] {
    // Asking the harness would cost an import of torch.
    fs::path bin = cache_folder() / "envs" / (std::string("conda-") + kTorch) / "bin";
    return fs::exists(bin / "pip") ? bin / "python" : find_program("python3").value();
  }();
  return found;
}

std::string FakeTorch::torch_module(const std::string& version, const std::string& git) {
  return fmt::format(
      "import types\n__version__ = '{}'\nversion = types.SimpleNamespace(git_version='{}')\n",
      version, git);
}

fs::path FakeTorch::make_venv(const std::string& name, const std::string& version) {
  output_of({.arguments = {python(), "-m", "venv", "--without-pip", home() / name}}, "make a venv");
  fs::path package = fs::directory_iterator(home() / name / "lib")->path() / "site-packages/torch";
  write_file(package / "__init__.py", torch_module(version));
  return package;
}

fs::path FakeTorch::offer_wheel(const std::string& name, const std::string& version,
                                const std::string& module, const std::string& metadata,
                                const fs::path& index) {
  set_variable("TORCHREPRO_PYTHON", python());
  const TempFolder content;
  const fs::path page = (index.empty() ? index_.path() : index) / name;
  const std::string info = name + "-" + version + ".dist-info";
  const std::string file = name + "-" + version + "-py3-none-any.whl";
  write_file(content.path() / name / "__init__.py", module);
  write_file(
      content.path() / info / "METADATA",
      fmt::format("Metadata-Version: 2.1\nName: {}\nVersion: {}\n{}", name, version, metadata));
  write_file(content.path() / info / "WHEEL",
             "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n");
  write_file(content.path() / info / "RECORD", "");
  if (!fs::exists(page)) write_file(page / "index.html", "<!DOCTYPE html>");
  append_to_file(page / "index.html",
                 fmt::format("<a href=\"{}\">{}</a>\n", replace_all(file, "+", "%2B"), file));
  output_of({.arguments = {python(), "-m", "zipfile", "-c", page / file, name, info},
             .folder = content.path()},
            "make a wheel");
  return page / file;
}

Outputs FakeTorch::with_json(Strings arguments) {
  arguments.insert(arguments.begin() + 1, {"--json", "out.json"});
  fs::remove(home() / "out.json");
  Outputs outputs = torchrepro(arguments);
  document = nlohmann::json::parse(read_tail(home() / "out.json", 1U << 24U), nullptr, false);
  if (document.contains("cells")) outputs.cells = document["cells"];
  return outputs;
}

}  // namespace torchrepro
