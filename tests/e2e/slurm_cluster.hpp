// A real Slurm on loopback: one node with eight cores and four placeholder GPUs, and no accounting.
// Jobs in the partition `urgent` preempt those in `main`.
#pragma once

#include <list>

#include "execute/port.hpp"
#include "process/child.hpp"

namespace torchrepro {

class SlurmCluster {
 public:
  // Returns when it takes jobs. Throws Error with the reason why it cannot run here.
  SlurmCluster();

  // For SLURM_CONF.
  [[nodiscard]] fs::path configuration() const { return folder_.path() / "slurm.conf"; }

  // One of Slurm's commands, which has to succeed.
  std::string operator()(const Strings& arguments) const;

 private:
  void configure(const std::string& address);
  void start(Strings arguments);
  void await(const std::string& what, const std::function<bool()>& is_ready);

  TempFolder folder_;
  ReservedPort controllers_port_;
  ReservedPort nodes_port_;
  Strings wrapper_;  // round each daemon
  Variables variables_ = own_variables();
  std::list<Child> daemons_;
};

}  // namespace torchrepro
