#include "envs/pip.hpp"

#include "util/contains.hpp"
#include "util/error.hpp"
#include "util/pattern.hpp"

namespace torchrepro {
namespace {

// In a folder of its own, where no pip.py or pyproject.toml of the user's can take part.
std::string run(const Strings& arguments, const std::string& purpose, Variables extra = {}) {
  const TempFolder nowhere;
  Variables inherited = clean_variables();
  // pip's settings alone choose the index, since they are what lists versions and names installs.
  for (const char* name : {"UV_INDEX", "UV_INDEX_URL", "UV_DEFAULT_INDEX", "UV_EXTRA_INDEX_URL",
                           "UV_FIND_LINKS", "UV_TORCH_BACKEND", "UV_CONFIG_FILE"}) {
    inherited.erase(name);
  }
  inherited["UV_NO_CONFIG"] = "1";
  extra.merge(inherited);
  return output_of({.arguments = arguments, .variables = extra, .folder = nowhere.path()}, purpose);
}

// As pip settles them for `pip install`: the environment over [install] over [global].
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
Strings items_of(std::string value) {
  for (size_t at = 0; (at = value.find("\\n")) != std::string::npos;) value.replace(at, 2, " ");
  Strings items = split(value, ' ');
  std::erase(items, "");
  return items;
}

}  // namespace

std::vector<Version> parse_pip_versions(const std::string& output) {
  static const Pattern line("Available versions: (.*)");
  const std::optional<Strings> found = line.groups_in(output);
  if (!found) throw Error("cannot read pip's list of torch versions: " + first_line(output));
  std::vector<Version> versions;
  for (const std::string& text : split(found->front(), ',')) {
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
  // No variable tells uv to stay away from the index, and pip already knows.
  if (settings_in(config).contains("no-index")) uv_.reset();
}

std::vector<Version> Pip::torch_versions() const {
  // `pip index` does not read the [install] section of pip's settings.
  Variables indexes;
  for (const auto& [pip, uv] : {std::pair{"PIP_INDEX_URL", "UV_DEFAULT_INDEX"},
                                {"PIP_EXTRA_INDEX_URL", "UV_EXTRA_INDEX_URL"}}) {
    if (uv_variables_.contains(uv)) indexes[pip] = uv_variables_.at(uv);
  }
  return parse_pip_versions(run({python_, "-m", "pip", "index", "versions", "--pre", "torch"},
                                "list the pip index's torch versions", indexes));
}

void Pip::install(const std::string& requirement, const fs::path& venv) const {
  const fs::path python = venv / "bin/python";
  const std::string purpose = "install " + requirement;
  if (uv_) {
    run({*uv_, "venv", "--quiet", "--python", python_, venv}, "make a venv");
    run({*uv_, "pip", "install", "--quiet", "--python", python, requirement, "numpy"}, purpose,
        uv_variables_);
  } else {
    run({python_, "-m", "venv", venv}, "make a venv");
    // Modules are compiled when first imported, and most never are.
    run({python, "-m", "pip", "install", "--quiet", "--no-compile", requirement, "numpy"}, purpose);
  }
}

std::string Pip::index_tag() const {
  Strings indexes;
  for (const char* name : {"UV_DEFAULT_INDEX", "UV_EXTRA_INDEX_URL"}) {
    // Without credentials: a new token is not a new index.
    static const Pattern credentials("//[^/@ ]*@|//");
    if (uv_variables_.contains(name))
      indexes.push_back(credentials.erase_from(uv_variables_.at(name)));
  }
  return indexes.empty() ? "" : fingerprint(indexes).substr(0, 8);
}

}  // namespace torchrepro
