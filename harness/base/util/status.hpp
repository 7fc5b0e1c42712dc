// The interface through which slow work reports its progress, without knowing where it is shown.
#pragma once

#include <string>
#include <utility>

namespace torchrepro {

// The methods may be called from any thread.
class Status {
 public:
  virtual ~Status() = default;
  virtual void began(const std::string& activity) = 0;
  virtual void ended(const std::string& activity) = 0;
  virtual void note(const std::string& line) = 0;
};

// Shows `what` as being in progress for as long as this object lives.
class Activity {
 public:
  Activity(Status& status, std::string what) : status_(&status), what_(std::move(what)) {
    status_->began(what_);
  }
  Activity(const Activity&) = delete;
  Activity& operator=(const Activity&) = delete;
  ~Activity() { status_->ended(what_); }

 private:
  Status* status_;
  std::string what_;
};

}  // namespace torchrepro
