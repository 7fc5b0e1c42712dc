#include "envs/overlay.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "envs/installed_packages.hpp"
#include "envs/overlay_pip.hpp"
#include "envs/probe.hpp"
#include "envs/rank_variables.hpp"
#include "host/files.hpp"
#include "host/source_files.hpp"
#include "process/command.hpp"
#include "util/contains.hpp"
#include "util/error.hpp"
#include "util/json.hpp"
#include "util/pattern.hpp"
#include "util/secrets.hpp"

namespace torchrepro {
namespace {

fs::path site_folder_of(const fs::path& venv) {
  for (const auto& entry : fs::directory_iterator(venv / "lib")) {
    if (fs::exists(entry.path() / "site-packages")) return entry.path() / "site-packages";
  }
  throw Error("the venv " + venv.string() + " has no site-packages");
}

// Wraps scripts such as torchrun, which would start the base's Python and so miss the overlay.
void wrap_scripts(const fs::path& base_bin, const fs::path& bin) {
  static const Pattern python_script(R"(^#!([^\n]*python[\d.]*\n|/bin/sh\n'''exec' ))");
  for (const auto& entry : fs::directory_iterator(base_bin)) {
    const fs::path wrapper = bin / entry.path().filename();
    if (!entry.is_regular_file() || fs::exists(wrapper)) continue;
    std::string head(512, '\0');
    std::ifstream(entry.path()).read(head.data(), static_cast<std::streamsize>(head.size()));
    if (!python_script.found_in(head)) continue;
    write_file(wrapper, fmt::format("#!/bin/sh\nexec {} \"$@\"\n",
                                    shell_words({bin / "python", entry.path()})));
    fs::permissions(wrapper, entry.status().permissions());
  }
}

// Returns warnings for the user.
Strings create_overlay(const fs::path& venv, const Environment& base, const OverlayRecipe& recipe) {
  fs::remove_all(venv);
  output_of({.arguments = {base.interpreter, "-I", "-m", "venv", "--without-pip", venv},
             .variables = clean_variables()},
            "make a venv for the dependencies");
  const fs::path site = site_folder_of(venv);
  // A command may replace PYTHONPATH, through which the harness watches each Python.
  std::string links =
      "import os, sys; sys.flags.ignore_environment or [sys.path.insert(0, each) for each in "
      "os.environ.get('TORCHREPRO_PYTHONPATH', '').split(':') if each and each not in sys.path]\n";
  for (const std::string& folder : base.site_folders)
    links += fmt::format("import site; site.addsitedir({})\n", dump_line(folder));
  // Python reads this file last, so the overlay's packages take precedence over the base's.
  write_file(site / "zz-torchrepro-base.pth", links);
  Strings warnings = recipe.install(venv / "bin/python", site);
  if (!base.prefix.empty() && fs::is_directory(base.prefix / "bin"))
    wrap_scripts(base.prefix / "bin", venv / "bin");
  return warnings;
}

Environment probe_overlay(const fs::path& venv, const Environment& base, const Variables& passed_on,
                          const fs::path& cache) {
  Environment seen = probe(venv, passed_on, cache);
  if (!fs::equivalent(seen.torch_folder, base.torch_folder)) {
    throw Error("a dependency installed another torch, in " + seen.torch_folder.string() +
                "; remove that dependency");
  }
  return seen;
}

}  // namespace

// If this changes, the overlays in users' caches are no longer found.
Strings identity_of(const Environment& base, const Dependencies& dependencies) {
  Strings parts = {base.interpreter, base.facts.version, base.facts.python};
  append(parts, base.site_folders);
  append(parts, dependencies.identity());
  for (const Requirement& requirement : dependencies.requirements) {
    const fs::path& local = requirement.local;
    if (fs::is_regular_file(local)) parts.push_back(stamp_of(local));
    if (!fs::is_directory(local)) continue;
    if (builds_against_torch(local)) {
      parts.push_back(stamp_of_sources(local) +
                      stamp_of(base.torch_folder / "lib/libtorch_cpu.so"));
    }
    for (const char* name : {"pyproject.toml", "setup.py", "setup.cfg", "requirements.txt"}) {
      parts.push_back(read_tail(local / name, 1U << 20U));
    }
  }
  return parts;
}

Environment overlay(const Environment& base, const OverlayRecipe& recipe,
                    const Variables& passed_on, Status& status) {
  const fs::path venv = base.builds / ("with-" + fingerprint(recipe.identity).substr(0, 12));
  const fs::path marker = venv / "torchrepro-installed";
  {
    const FileLock lock = FileLock::acquire(venv.string() + ".lock", FileLock::Mode::kExclusive);
    if (!fs::exists(marker)) {
      const Activity installing(status,
                                "installing dependencies beside torch " + base.version.text());
      const Strings warnings = create_overlay(venv, base, recipe);
      if (recipe.is_project) probe_overlay(venv, base, passed_on, {});
      write_file(marker, redacted(join(warnings, "\n")));
    }
    touch(venv);
  }
  for (const std::string& note : lines_of(read_file(marker))) status.note("warning: " + note);

  Environment layered = base;
  layered.has_overlay = true;
  layered.has_project = recipe.is_project;
  layered.interpreter = venv / "bin/python";
  layered.site_folders.insert(layered.site_folders.begin(), site_folder_of(venv));
  set_all(layered.facts.packages, records_in(site_folder_of(venv)));
  if (layered.facts.packages.contains("numpy"))
    layered.facts.numpy = layered.facts.packages.at("numpy");
  // A project's files change with every run of its tests, and each change would cost a probe.
  layered.stamp = recipe.is_project ? "" : probe_overlay(venv, base, passed_on, base.builds).stamp;
  return layered;
}

}  // namespace torchrepro
