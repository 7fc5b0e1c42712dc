// Reads which packages are installed, from their .dist-info folders.
#pragma once

#include "types/environment.hpp"

namespace torchrepro {

// Returns each package's version by its normalised name. An earlier folder hides a later one.
Variables packages_in(const Strings& site_folders);

// Returns the same for the packages of one folder, by the names that their records have.
Variables records_in(const fs::path& site_folder);

// Returns the requirements in a package's metadata, except those of its extras.
Strings requirements_of(const std::string& package, const Strings& site_folders);

// Returns why one of torch's companions does not load, or "" if all of them do.
std::string why_companions_do_not_load(const fs::path& interpreter, const Strings& names);

}  // namespace torchrepro
