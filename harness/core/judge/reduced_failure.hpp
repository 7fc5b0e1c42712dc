// Decides whether a smaller form of a script still fails as the script does.
#pragma once

#include "judge/failure_signature.hpp"

namespace torchrepro {

class ReducedFailure {
 public:
  // `failed` is the result of `source`, in a file called `name`. With `match`, that decides alone.
  ReducedFailure(const Result& failed, const std::string& source, std::string name,
                 std::optional<Pattern> match);

  // A check of the script's own must stay as it is, since `assert 0` fails in the same way.
  [[nodiscard]] bool can_show_in(const std::string& source) const;

  [[nodiscard]] bool is_shown_by(const Result& result, const std::string& source,
                                 const std::string& log) const;

 private:
  [[nodiscard]] std::string own_check_in(const Result& failed, const std::string& source) const;
  [[nodiscard]] std::string key_of(Result failed) const;

  std::string name_;
  std::optional<Pattern> match_;
  std::string own_check_;
  std::string key_;
};

}  // namespace torchrepro
