#pragma once

#include <atomic>
#include <exception>
#include <future>
#include <memory>
#include <string>
#include <utility>

#include "event_loop.h"
#include "labs/11_thread_pool/tests/calm_poller.h"
#include "labs/common/callback.h"
#include "labs/common/testing/story.h"
#include "labs/common/testing/threads.h"
#include "thread_pool.h"

namespace course::testing {

// Holds the threads that come to it until it is opened.
class Gate {
 public:
  void pass() {
    ++arrived_;
    std::shared_future(opened_).wait();
  }

  void open() {
    if (!is_open_.exchange(true)) {
      opening_.set_value();
    }
  }

  [[nodiscard]] int arrived() const { return arrived_; }

 private:
  std::atomic<int> arrived_ = 0;
  std::atomic<bool> is_open_ = false;
  std::promise<void> opening_;
  std::shared_future<void> opened_ = opening_.get_future();
};

// A loop on the real poller and clock. Only its thread may write to the story.
struct PoolBench : Story {
  explicit PoolBench(std::unique_ptr<Poller> poller = std::make_unique<CalmPoller>())
      : loop(std::move(poller)) {}

  // A `done` that notes `name`, and the error's message if there is one.
  ThreadPool::Done reports(const std::string& name) {
    return [this, name](const std::exception_ptr& error) {
      note(error ? name + ":" + message_of(error) : name);
    };
  }

  // Gives `pool` a job that stays at the gate, and waits until it is there.
  ThreadPool::JobId occupy(ThreadPool& pool, const std::string& name) {
    const int before = gate.arrived();
    const ThreadPool::JobId id = pool.submit([this] { gate.pass(); }, reports(name));
    spin_until([&] { return gate.arrived() > before; }, "a worker to start the job just submitted");
    return id;
  }

  Gate gate;
  EventLoop loop;
};

}  // namespace course::testing
