// Writes documents to files, and text to the terminal.
#pragma once

#include <string>

#include "reporters/style.hpp"
#include "util/contains.hpp"

namespace torchrepro {

// Writes a document to the file that the user named, or to standard output for "-".
void deliver(const std::string& destination, const std::string& document);

// Throws UsageError if `deliver` would fail or replace an input. Call it before any long work.
void require_writable(const std::string& destination);

// Text for people goes to standard output, or to standard error if a document goes there.
class Terminal {
 public:
  // The destinations are those of the command's documents.
  explicit Terminal(const Strings& destinations = {}) : uses_stderr_(contains(destinations, "-")) {}

  [[nodiscard]] Style style() const { return Style::of(uses_stderr_ ? stderr : stdout); }
  void print(const std::string& text) const;

 private:
  bool uses_stderr_;
};

// Prints a remark on standard error.
void print_note(const std::string& text);

}  // namespace torchrepro
