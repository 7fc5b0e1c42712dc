#include "run/sample.hpp"

#include "execute/ranks.hpp"
#include "run/runner.hpp"

namespace torchrepro {

Sample sample_of(const Result& result, const fs::path& results) {
  constexpr size_t kMaxOutputBytes = 8U << 20U;
  Sample sample{.result = result, .log = log_of(result, results)};
  for (const std::string& log : sample.passed() ? result.provenance.logs : Strings())
    sample.outputs.push_back(read_tail(output_file(results / log), kMaxOutputBytes));
  return sample;
}

}  // namespace torchrepro
