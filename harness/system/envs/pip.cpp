#include "envs/pip.hpp"

#include <fmt/format.h>

#include <cctype>
#include <cstring>

#include "envs/rank_variables.hpp"
#include "host/files.hpp"
#include "process/command.hpp"
#include "resolve/cuda_compatibility.hpp"
#include "util/contains.hpp"
#include "util/error.hpp"
#include "util/interrupt.hpp"
#include "util/json.hpp"
#include "util/pattern.hpp"

namespace torchrepro {
namespace {

// Runs the command in an empty folder, so that it reads no pip.py or pyproject.toml of the user's.
std::string run(const Strings& arguments, const std::string& purpose, Variables extra = {}) {
  const TempFolder empty;
  Variables inherited = clean_variables();
  // uv must use pip's index, because the list of versions and each install's id come from pip.
  for (const char* name : {"UV_INDEX", "UV_INDEX_URL", "UV_DEFAULT_INDEX", "UV_EXTRA_INDEX_URL",
                           "UV_FIND_LINKS", "UV_TORCH_BACKEND", "UV_CONFIG_FILE"}) {
    inherited.erase(name);
  }
  inherited["UV_NO_CONFIG"] = "1";
  extra.merge(inherited);
  return output_of({.arguments = arguments, .variables = extra, .folder = empty.path()}, purpose);
}

// Returns the settings of `pip install`. Variables override [install], which overrides [global].
Variables settings_in(const std::string& pip_config) {
  static const Pattern entry(R"(^(global|install|:env:)\.([\w-]+)=['"](.*)['"]$)");
  Variables settings;
  for (const char* section : {"global", "install", ":env:"}) {
    for (const std::string& line : split(pip_config, '\n')) {
      const std::optional<Strings> group = entry.groups_in(line);
      if (group && (*group)[0] == section) settings[(*group)[1]] = (*group)[2];
    }
  }
  return settings;
}

// pip separates a list with spaces, or with line breaks that it prints as "\n".
Strings items_of(const std::string& value) {
  Strings items = split(replace_all(value, "\\n", " "), ' ');
  std::erase(items, "");
  return items;
}

// pip ignores an empty variable, so the extra indexes are disabled by naming `index` there too.
Variables pip_variables_for_only(const std::string& index) {
  return {{"PIP_INDEX_URL", index}, {"PIP_EXTRA_INDEX_URL", index}, {"PIP_NO_INDEX", "0"}};
}

// pip 25.1 and newer end their output with a line of JSON. Older ones print only text.
Strings listed_in(const std::string& output) {
  static const Pattern text_list("Available versions: (.*)");
  const Json answer = Json::parse(last_lines(output, 1), nullptr, false);
  if (answer.contains("versions")) return answer.at("versions");
  const std::optional<Strings> found = text_list.groups_in(output);
  if (!found) throw Error("cannot read pip's list of torch versions: " + first_line(output));
  return split(found->front(), ',');
}

}  // namespace

std::map<Version, Strings> parse_pip_builds(const std::string& output) {
  // This leaves out ROCm builds, and variants such as cu121.with.pypi.cudnn.
  static const Pattern plain_build(R"(\+(cpu|cu\d+)$)");
  std::map<Version, Strings> builds;
  for (const std::string& text : listed_in(output)) {
    if (const auto version = Version::parse(text))
      append(builds[*version], plain_build.all_in(trim(text)));
  }
  return builds;
}

std::optional<Version> cuda_in_pip_report(const std::string& report) {
  static const Pattern runtime(
      R"(^(?:cuda.toolkit(?:\[.*\])?|nvidia.cuda.runtime(?:.cu\d+)?) *\(?== *(\d+\.\d+))");
  try {
    const Json wheel = Json::parse(report).at("install").at(0).at("metadata");
    for (const std::string& requirement : wheel.value("requires_dist", Strings())) {
      if (const auto found = runtime.groups_in(requirement)) return Version::parse(found->front());
    }
    return cuda_in(wheel.at("version"));
  } catch (const Json::exception& problem) {
    throw Error(std::string("cannot read pip's report on torch: ") + problem.what());
  }
}

std::vector<Version> parse_pip_versions(const std::string& output) {
  std::vector<Version> versions;
  for (const std::string& text : listed_in(output)) {
    if (const std::optional<Version> version = Version::parse(text)) add_once(versions, *version);
  }
  return versions;
}

Variables uv_variables_for(const std::string& pip_config) {
  Variables pip = settings_in(pip_config);
  Variables uv = {{"UV_DEFAULT_INDEX", pip["index-url"]},
                  {"UV_EXTRA_INDEX_URL", join(items_of(pip["extra-index-url"]), " ")},
                  {"UV_FIND_LINKS", join(items_of(pip["find-links"]), ",")},
                  {"UV_INSECURE_HOST", join(items_of(pip["trusted-host"]), " ")},
                  {"SSL_CERT_FILE", pip["cert"]},
                  {"SSL_CLIENT_CERT", pip["client-cert"]},
                  {"ALL_PROXY", pip["proxy"]}};
  // pip, which listed the versions, looks in every index; uv would stop at the first with torch.
  if (!pip["extra-index-url"].empty()) uv["UV_INDEX_STRATEGY"] = "unsafe-best-match";
  std::erase_if(uv, [](const auto& entry) { return entry.second.empty(); });
  return uv;
}

Pip::Pip(fs::path python, std::optional<fs::path> uv)
    : python_(std::move(python)), uv_(std::move(uv)) {
  const std::string config = run({python_, "-m", "pip", "config", "list"}, "read pip's settings");
  uv_variables_ = uv_variables_for(config);
  // uv has no variable for pip's no-index setting, so pip does the installing when it is set.
  if (settings_in(config).contains("no-index")) uv_.reset();
}

std::vector<Version> Pip::torch_versions(const std::string& index) const {
  return parse_pip_versions(list_torch(index));
}

std::map<Version, Strings> Pip::torch_builds(const std::string& index) const {
  return parse_pip_builds(list_torch(index));
}

std::optional<Version> Pip::cuda_of(const Version& torch) const {
  const std::string requirement = "torch==" + torch.text();
  return cuda_in_pip_report(run({python_, "-m", "pip", "install", "--quiet", "--dry-run",
                                 "--no-deps", "--ignore-installed", "--report", "-", requirement},
                                "look up " + requirement));
}

std::string Pip::list_torch(const std::string& index) const {
  // `pip index` does not read the [install] section of pip's settings.
  Variables indexes;
  for (const auto& [pip, uv] : {std::pair{"PIP_INDEX_URL", "UV_DEFAULT_INDEX"},
                                {"PIP_EXTRA_INDEX_URL", "UV_EXTRA_INDEX_URL"}}) {
    if (uv_variables_.contains(uv)) indexes[pip] = uv_variables_.at(uv);
  }
  const std::string title = index.empty() ? "the pip index" : without_credentials(index);
  Variables variables = index.empty() ? indexes : pip_variables_for_only(index);
  // This is --json. A pip older than 25.1 would refuse the flag, but it ignores the variable.
  variables["PIP_JSON"] = "1";
  return run({python_, "-m", "pip", "index", "versions", "--pre", "torch"},
             "list the torch versions of " + title, variables);
}

void Pip::install(const Strings& requirements, const fs::path& venv,
                  const std::string& index) const {
  run(uv_ ? Strings{*uv_, "venv", "--quiet", "--python", python_, venv}
          : Strings{python_, "-m", "venv", venv},
      "make a venv");
  // Try `index` by itself first, so that another index cannot replace one of torch's dependencies
  // with a package of the same name.
  try {
    install_into(venv, requirements, index, OtherIndexes::kExcluded);
  } catch (const Error&) {
    throw_if_interrupted();
    if (index.empty()) throw;
    install_into(venv, requirements, index, OtherIndexes::kAllowed);
  }
}

void Pip::install_into(const fs::path& venv, const Strings& requirements, const std::string& index,
                       OtherIndexes others) const {
  const fs::path python = venv / "bin/python";
  const std::string purpose = "install " + join(requirements, " with ");
  const auto with_packages = [&requirements](Strings command) {
    append(command, requirements);
    command.emplace_back("numpy");
    return command;
  };
  if (uv_) {
    Variables variables = uv_variables_;
    if (!index.empty()) {
      variables.erase("UV_INDEX_STRATEGY");
      variables[others == OtherIndexes::kExcluded ? "UV_DEFAULT_INDEX" : "UV_INDEX"] = index;
    }
    if (!index.empty() && others == OtherIndexes::kExcluded) {
      for (const char* name : {"UV_EXTRA_INDEX_URL", "UV_FIND_LINKS"}) variables.erase(name);
    }
    run(with_packages({*uv_, "pip", "install", "--quiet", "--python", python}), purpose, variables);
    return;
  }
  Variables variables;
  if (!index.empty()) {
    variables = others == OtherIndexes::kExcluded ? pip_variables_for_only(index)
                                                  : Variables{{"PIP_EXTRA_INDEX_URL", index}};
  }
  // --no-compile saves time: Python compiles a module when it is imported, and most never are.
  run(with_packages({python, "-m", "pip", "install", "--quiet", "--no-compile"}), purpose,
      variables);
}

void Pip::install_tool(const Strings& packages, const fs::path& folder) const {
  Strings words = {python_, "-m", "pip", "install", "--quiet", "--target", folder};
  words.insert(words.end(), packages.begin(), packages.end());
  run(words, "install " + join(packages, " and "));
}

const std::string& Pip::python_minor() {
  if (python_minor_.empty()) {
    python_minor_ =
        trim(run({python_, "-I", "-c", "import sys; print('%d.%d' % sys.version_info[:2])"},
                 "ask Python for its version"));
  }
  return python_minor_;
}

std::string note_on_source_build(const std::string& name, const std::string& version) {
  return fmt::format(
      "building {} {} from source, as it has no wheel for this Python; that can take many minutes, "
      "and --python chooses another",
      name, version);
}

fs::path path_of_file_url(const std::string& url) {
  static const Pattern escape("^%[[:xdigit:]]{2}");
  std::string path;
  for (size_t at = std::strlen("file://"); at < url.size(); ++at) {
    const bool is_escaped = escape.found_in(url.substr(at, 3));
    path += is_escaped ? static_cast<char>(std::stoi(url.substr(at + 1, 2), nullptr, 16)) : url[at];
    at += is_escaped ? 2 : 0;
  }
  return path;
}

std::string file_url(const fs::path& folder) {
  std::string url = "file://";
  for (const char letter : absolute_path(folder).string()) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool is_plain = std::isalnum(byte) != 0 || std::strchr("/._-~", letter) != nullptr;
    url += is_plain ? std::string(1, letter) : fmt::format("%{:02X}", byte);
  }
  return url;
}

std::string without_credentials(const std::string& address) {
  static const Pattern credentials(R"(//[^/\s]*@)");
  return credentials.replace_in(address, "//");
}

std::string Pip::index_tag() const {
  Strings indexes;
  for (const char* name : {"UV_DEFAULT_INDEX", "UV_EXTRA_INDEX_URL"}) {
    // Credentials are left out, so that a new token does not cause a new install.
    if (uv_variables_.contains(name))
      indexes.push_back(replace_all(without_credentials(uv_variables_.at(name)), "//", ""));
  }
  return indexes.empty() ? "" : fingerprint(indexes).substr(0, 8);
}

}  // namespace torchrepro
