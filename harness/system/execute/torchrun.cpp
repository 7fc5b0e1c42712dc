#include "execute/torchrun.hpp"

#include <fmt/format.h>

namespace torchrepro {

Variables torchrun_variables(int rank, int ranks, int port) {
  const std::string own = std::to_string(rank);
  const std::string all = std::to_string(ranks);
  return {{"RANK", own},
          {"LOCAL_RANK", own},
          {"ROLE_RANK", own},
          {"GROUP_RANK", "0"},
          {"WORLD_SIZE", all},
          {"LOCAL_WORLD_SIZE", all},
          {"ROLE_WORLD_SIZE", all},
          {"GROUP_WORLD_SIZE", "1"},
          {"ROLE_NAME", "default"},
          {"MASTER_ADDR", "127.0.0.1"},
          {"MASTER_PORT", std::to_string(port)},
          {"TORCHELASTIC_RESTART_COUNT", "0"},
          {"TORCHELASTIC_MAX_RESTARTS", "0"},
          {"TORCHELASTIC_RUN_ID", fmt::format("torchrepro-{}", port)},
          // There is no agent, so rank 0 serves the store.
          {"TORCHELASTIC_USE_AGENT_STORE", "False"}};
}

std::string torchrun_line(const std::string& prefix, const fs::path& interpreter,
                          const Strings& program, bool is_script, int ranks) {
  const std::string python = shell_word(interpreter.string());
  if (ranks == 1) {
    return fmt::format(
        "{} RANK=0 LOCAL_RANK=0 WORLD_SIZE=1 MASTER_ADDR=127.0.0.1 MASTER_PORT=0 {}{}", prefix,
        is_script ? python + " " : "", shell_words(program));
  }
  if (interpreter.empty()) {  // Without Python there is no torchrun.
    return fmt::format(
        "seq 0 {0} | xargs -P {1} -I @rank@ {2} RANK=@rank@ LOCAL_RANK=@rank@ WORLD_SIZE={1} "
        "MASTER_ADDR=127.0.0.1 MASTER_PORT=29500 {3}",
        ranks - 1, ranks, prefix, shell_words(program));
  }
  return fmt::format(
      "{} {} -m torch.distributed.run --standalone --local-addr 127.0.0.1 --nproc-per-node {} {}{}",
      prefix, python, ranks, is_script ? "" : "--no-python ", shell_words(program));
}

}  // namespace torchrepro
