#include "execute/launch.hpp"

#include <fmt/format.h>

#include "util/locations.hpp"

namespace torchrepro {
namespace {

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
          {"TORCHELASTIC_USE_AGENT_STORE", "False"}};  // there is no agent: rank 0 serves the store
}

void overlay(Variables& variables, const Variables& winners) {
  for (const auto& [name, value] : winners) variables[name] = value;
}

}  // namespace

Launch::Launch(const Cell& cell, fs::path program, Variables passed_on)
    : cell_(&cell), program_(std::move(program)), passed_on_(std::move(passed_on)) {}

// What differs from the caller's variables, and is the same for every rank and every run.
Variables Launch::settings() const {
  const Environment& environment = cell_->environment();
  Variables settings = {// A graph cached by one rank would hide a compiler bug from the next.
                        {"TORCHINDUCTOR_FX_GRAPH_CACHE", "0"},
                        {"TORCHINDUCTOR_AUTOGRAD_CACHE", "0"},
                        // One core a rank.
                        {"OMP_NUM_THREADS", "1"},
                        {"TORCHINDUCTOR_COMPILE_THREADS", "1"},
                        {"TORCH_NCCL_ASYNC_ERROR_HANDLING", "1"},
                        {"GLOO_SOCKET_IFNAME", "lo"},
                        {"CXX", cpp_compiler()},
                        {"TORCHREPRO_DEVICE", cell_->device}};
  if (cell_->device == "cpu") settings["CUDA_VISIBLE_DEVICES"] = "";
  if (environment.is_conda()) settings["CONDA_PREFIX"] = environment.prefix;  // for Inductor
  if (environment.managed) settings["PYTHONNOUSERSITE"] = "1";
  overlay(settings, cell_->owner->variables);
  overlay(settings, passed_on_);
  if (cell_->owner->language == Language::kPython) {
    std::string& path = settings["PYTHONPATH"];
    path = (fixtures_folder() / "python").string() + (path.empty() ? "" : ":" + path);
  }
  return settings;
}

Strings Launch::program_and_arguments() const {
  Strings words = {program_, cell_->variant->name};
  words.insert(words.end(), cell_->variant->arguments.begin(), cell_->variant->arguments.end());
  return words;
}

Command Launch::rank_command(int rank, int port, const fs::path& scratch) const {
  const Environment& environment = cell_->environment();
  Command command{
      .arguments = program_and_arguments(), .variables = clean_variables(), .folder = scratch};
  if (cell_->owner->language == Language::kPython) {
    // Unbuffered, or a crash would take the end of the log with it.
    command.arguments.insert(command.arguments.begin(),
                             {environment.interpreter, "-u", "-m", "torchrepro._launch"});
    command.variables["TORCHREPRO_PRELOAD"] = join(cell_->owner->preload, " ");
  }
  if (!environment.interpreter.empty()) {
    command.variables["PATH"].insert(0, environment.interpreter.parent_path().string() + ":");
  }
  overlay(command.variables, {{"TMPDIR", scratch},
                              {"TORCHINDUCTOR_CACHE_DIR", scratch / "inductor"},
                              {"TRITON_CACHE_DIR", scratch / "triton"},
                              {"TORCH_EXTENSIONS_DIR", scratch / "extensions"},
                              {"TORCHREPRO_BUILDS", environment.builds}});
  overlay(command.variables, settings());
  overlay(command.variables, torchrun_variables(rank, cell_->ranks, port));
  return command;
}

std::string Launch::plain_command() const {
  const fs::path& interpreter = cell_->environment().interpreter;
  const bool python = cell_->owner->language == Language::kPython;
  const Variables own = settings();
  Strings words = {"env"};
  for (const auto& [name, value] : own_variables()) {
    if (is_withheld(name) && !own.contains(name) && !name.starts_with("TORCHREPRO_")) {
      words.insert(words.end(), {"-u", name});
    }
  }
  Strings assignments;
  for (const auto& [name, value] : own) assignments.push_back(fmt::format("{}={}", name, value));
  const std::string prefix =
      fmt::format(R"({} TMPDIR="$PWD" TORCHINDUCTOR_CACHE_DIR="$PWD/inductor" {})",
                  shell_words(words), shell_words(assignments));
  const std::string program = shell_words(program_and_arguments());

  std::string start;
  if (cell_->ranks == 1) {
    start =
        fmt::format("{} RANK=0 LOCAL_RANK=0 WORLD_SIZE=1 MASTER_ADDR=127.0.0.1 MASTER_PORT=0 {}{}",
                    prefix, python ? shell_word(interpreter.string()) + " " : "", program);
  } else if (interpreter.empty()) {  // no Python, so no torchrun
    start = fmt::format(
        "seq 0 {0} | xargs -P {1} -I @rank@ {2} RANK=@rank@ LOCAL_RANK=@rank@ WORLD_SIZE={1} "
        "MASTER_ADDR=127.0.0.1 MASTER_PORT=29500 {3}",
        cell_->ranks - 1, cell_->ranks, prefix, program);
  } else {
    start = fmt::format(
        "{} {} -m torch.distributed.run --standalone --local-addr 127.0.0.1 --nproc-per-node {} "
        "{}{}",
        prefix, shell_word(interpreter.string()), cell_->ranks, python ? "" : "--no-python ",
        program);
  }
  return fmt::format(R"sh((cd "$(mktemp -d)" && {}))sh", start);
}

}  // namespace torchrepro
