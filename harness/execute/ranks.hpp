// Starts a cell's ranks and watches them until all have ended.
#pragma once

#include <vector>

#include "judge/observation.hpp"

namespace torchrepro {

// In seconds.
struct Patience {
  double timeout = 0;
  double after_fault = 5;       // for the other ranks to end by themselves
  double after_lost_peer = 60;  // for the rank that caused it to say why
  double after_sigterm = 2;
  bool hears_every_check = false;  // a failed check gives the other ranks until the timeout
};

fs::path rank_log(const fs::path& folder, int rank);

struct Listening {
  bool plain = false;         // how a rank failed may have to be read from its log
  bool keeps_output = false;  // standard output goes to a file of its own as well
};

// Runs one command a rank, with its log and channel in `folder`. Throws Error.
Observation run_ranks(const std::vector<Command>& commands, const fs::path& folder,
                      Patience patience, Listening listening = {});

}  // namespace torchrepro
