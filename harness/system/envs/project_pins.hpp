// Works out, once for a run, the exact packages and the Python that a project has today. Every
// version of torch then gets these, so that only torch moves.
#pragma once

#include <functional>

#include "envs/project_files.hpp"
#include "envs/uv.hpp"
#include "types/environment.hpp"

namespace torchrepro {

// The packages in uv's output.
struct PackageList {
  Variables versions;  // These come from an index.
  Strings urls;        // These are requirements such as "name @ git+https://...".
  Strings folders;     // These are local projects and wheels.

  // A relative path starts at `folder`.
  void add(const std::string& line, const fs::path& folder);
};

struct ProjectPins {
  std::string python;            // This is a version such as "3.12".
  std::string torch;             // This is "" if nothing in the project asks for torch.
  bool torch_is_pinned = false;  // The project locks, pins or has installed that torch.
  PackageList packages;          // These are all but torch, its parts and its companions.
  Strings companions;
  Strings hashed;  // These are the requirements that come with hashes.
  std::string warning;
};

struct PinsRequest {
  std::string python;  // This is the user's --python, or "".
  std::string torch;   // This is the oldest torch of the run, or "" if that is not known yet.

  // Returns the Pythons for which conda-forge has every torch of the run, with these companions.
  std::function<Strings(const Strings& companions)> conda_pythons;

  // Returns an interpreter that has torch, for a setup.py that imports it.
  std::function<fs::path()> python_with_torch;
};

// `python` is any interpreter, with which uv can build a package's metadata. Throws Error.
ProjectPins pins_of(const ProjectFiles& files, const PinsRequest& request, const Uv& uv,
                    const fs::path& python);

// The pins are kept in a file, so that later runs need no network and get the same packages.
std::optional<ProjectPins> read_pins(const fs::path& file);
void write_pins(const fs::path& file, const ProjectPins& pins);

}  // namespace torchrepro
