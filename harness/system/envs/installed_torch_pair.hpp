// The Python files of two installed versions of torch, for comparing them.
#pragma once

#include "host/files.hpp"
#include "proof/change_index.hpp"
#include "proof/edited_source.hpp"
#include "types/environment.hpp"

namespace torchrepro {

class InstalledTorchPair : public TorchPair {
 public:
  struct Side {
    fs::path torch_folder;
    std::shared_ptr<SourceTree> tree;
  };

  // `interpreter` must know the syntax of both versions.
  InstalledTorchPair(Side good, Side bad, fs::path interpreter)
      : good_(std::move(good)), bad_(std::move(bad)), interpreter_(std::move(interpreter)) {}

  const std::string* good_text(const std::string& file) override { return text_of(good_, file); }
  const std::string* bad_text(const std::string& file) override { return text_of(bad_, file); }
  SourceTree& good_tree() override { return *good_.tree; }
  SourceTree& bad_tree() override { return *bad_.tree; }
  std::vector<Json> compare(const std::vector<FilePair>& pairs) override;

  // Writes the changes into a temporary folder. Returns the file for TORCHREPRO_EDITS to name.
  fs::path write_edits(const std::map<std::string, EditedFile>& files);

  // Returns a unified diff, for `patch -p1` in the folder that holds the bad version's torch.
  std::string patch_for(const std::map<std::string, EditedFile>& files);

 private:
  const std::string* text_of(const Side& side, const std::string& file);
  fs::path saved(const std::string& text);
  [[nodiscard]] Json ask(const char* script, const Json& request) const;

  Side good_;
  Side bad_;
  fs::path interpreter_;
  TempFolder scratch_;
  std::map<fs::path, std::optional<std::string>> texts_;
};

}  // namespace torchrepro
