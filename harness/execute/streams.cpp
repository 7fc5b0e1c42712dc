#include "execute/streams.hpp"

namespace torchrepro {

fs::path output_file(const fs::path& log) { return fs::path(log).replace_extension(".stdout"); }

Streams::Streams(const fs::path& log, bool apart) : log_(log) {
  files_[0].first = apart ? output_file(log) : log;
  files_[1].first = apart ? fs::path(log).replace_extension(".stderr") : log;
  write_file(log, "");
}

void Streams::copy_to_log() {
  if (output() == log_) return;
  for (auto& [file, copied] : files_) {
    const std::string fresh = read_file(file, copied);
    copied += fresh.size();
    if (!fresh.empty()) append_to_file(log_, fresh);
  }
}

void Streams::remove(bool keeps_output) const {
  if (output() == log_) return;
  fs::remove(errors());
  if (!keeps_output) fs::remove(output());
}

}  // namespace torchrepro
