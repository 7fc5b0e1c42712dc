// Applies changes to the text of the bad version's files.
#pragma once

#include "proof/change_index.hpp"

namespace torchrepro {

struct EditedFile {
  std::string text;
  Changes applied;  // These are in the order of their lines. A change inside another is left out.
};

// The keys are relative to the torch folder.
std::map<std::string, EditedFile> edited_files(const Changes& changes, TorchPair& sources);

}  // namespace torchrepro
