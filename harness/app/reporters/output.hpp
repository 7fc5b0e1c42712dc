// Writes documents to files, and text to the terminal.
#pragma once

#include <string>

#include "reporters/style.hpp"
#include "util/contains.hpp"
#include "util/json.hpp"

namespace torchrepro {

// Writes a document to the file that the user named, or to standard output for "-".
void write_output(const std::string& destination, const std::string& document);

// Writes the document, unless the destination is empty because none was asked for.
void write_json(const std::string& destination, const Json& document);

// Throws UsageError if `write_output` would fail or replace an input. Call it before long work.
void require_writable(const std::string& destination);

// Throws UsageError if one of the command's `inputs` is the same file as `destination`.
void require_not_an_input(const std::string& destination, const Strings& inputs);

// Returns a relative path if `path` lies in the current folder, and otherwise `path` itself.
fs::path path_to_show(const fs::path& path);

// Text for people goes to standard output, or to standard error if a document goes there.
class Terminal {
 public:
  // `destinations` says where the command writes its documents.
  explicit Terminal(const Strings& destinations = {}) : uses_stderr_(contains(destinations, "-")) {}

  [[nodiscard]] Style style() const { return Style::of(uses_stderr_ ? stderr : stdout); }
  void print(const std::string& text) const;

 private:
  bool uses_stderr_;
};

// These print on standard output and on standard error.
void print_output(const std::string& text);
void print_note(const std::string& text);

}  // namespace torchrepro
