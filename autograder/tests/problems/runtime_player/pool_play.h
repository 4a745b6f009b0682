#pragma once

#include <algorithm>
#include <condition_variable>
#include <cstddef>
#include <exception>
#include <istream>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <utility>

#include "stage.h"
#include "thread_pool.h"

namespace course {

// A job blocks its worker until the virtual clock reaches the job's end. That clock moves only when
// the workers and the loop have done all that they can.
class PoolPlay : Stage {
 public:
  explicit PoolPlay(std::size_t workers) : workers_(workers), pool_(loop, workers) {}

  // For each event: NAME TIME KIND TAKES.
  void play(std::istream& words) {
    std::string name, kind;
    for (long time = 0, takes = 0; words >> name >> time >> kind >> takes; ++unanswered_) {
      if (kind == "timer") {
        loop.set_timeout(Ms(time), [=, this] { answer(name); });
        continue;
      }
      auto [server, client] = socket_pair();
      clients_[time] = std::move(client);
      watchers_[name] = loop.watch(std::move(server), kReadable, [=, this](Events) {
        loop.close(watchers_[name]);
        handle(name, kind, takes);
      });
    }
    for (clients_.erase(0); unanswered_ > 0; step()) {
      // A blocked handler moves the clock, and more is ready by the time that it returns.
      for (long began = -1; began != now() || delivered_ < await_workers(); turn()) {
        began = now();
      }
    }
  }

 private:
  void answer(const std::string& name) {
    note("answered", name);
    --unanswered_;
  }

  void handle(const std::string& name, const std::string& kind, long takes) {
    if (kind == "pool") {
      ++submitted_;
      pool_.submit([=, this] { block_for(takes); },
                   [=, this](const std::exception_ptr&) {
                     ++delivered_;
                     answer(name);
                   });
      return;
    }
    for (const long end = now() + takes; now() < end;) {
      step();
    }
    answer(name);
  }

  void block_for(long takes) {
    std::unique_lock lock(mutex_);
    const long end = now() + takes;
    const auto mine = ends_.insert(end);
    changed_.notify_all();
    changed_.wait(lock, [&] { return now() >= end; });
    ends_.erase(mine);
    ++finished_;
    changed_.notify_all();
  }

  // Returns how many jobs have finished.
  std::size_t await_workers() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] {
      return ends_.size() >= std::min(workers_, submitted_ - finished_) &&
             (ends_.empty() || *ends_.begin() > now());
    });
    return finished_;
  }

  void step() {
    await_workers();
    const std::scoped_lock lock(mutex_);
    clock.advance(Ms(kStep));
    clients_.erase(now());  // Closing it makes the server's end readable: the request arrives.
    changed_.notify_all();
  }

  std::size_t workers_, submitted_ = 0, delivered_ = 0, unanswered_ = 0;
  std::map<long, Fd> clients_;
  std::map<std::string, Handle> watchers_;
  std::mutex mutex_;  // for moving the clock, and for the next two
  std::multiset<long> ends_;
  std::size_t finished_ = 0;
  std::condition_variable changed_;
  ThreadPool pool_;
};

}  // namespace course
