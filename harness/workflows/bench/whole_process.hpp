// Times a program from its start to its end, where it has neither marks nor a training loop.
// fixtures/python/torchrepro/_whole_process.py reports from inside it.
#pragma once

#include "bench/sides.hpp"
#include "types/samples.hpp"

namespace torchrepro {

constexpr const char* kWholeProcess = "whole process";

// Runs each side alone, in a random order, with these variables. Returns what each side's Pythons
// reported, or nothing if a side did not pass.
std::optional<std::vector<std::vector<Json>>> run_whole_processes(Sides& sides,
                                                                  Variables variables);

// Measures one round, and returns a Round for each side, or nothing if a side did not pass.
std::optional<Rounds> time_whole_processes(Sides& sides);

}  // namespace torchrepro
