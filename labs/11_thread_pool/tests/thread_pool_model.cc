// The contract of ThreadPool. After each step the workers do all that they can, so nothing here is
// a race. A job that `blocks` stays in its work until it is let go.

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <exception>
#include <future>
#include <map>
#include <memory>
#include <set>
#include <stdexcept>
#include <string>
#include <system_error>
#include <thread>
#include <utility>

#include "labs/common/grading/calm.h"
#include "labs/common/testing/model.h"
#include "labs/common/testing/threads.h"
#include "labs/common/testing/turned_loop.h"
#include "thread_pool.h"

#define NAME " a|b|c|d"

namespace course::testing {
namespace {

class ThreadPoolModel : public Model, TurnedLoop {
 public:
  ThreadPoolModel() {
    effort(16);
    part("completions");
    on("threads 1..3", kFirst, 3,
       [this](const Step& s) { threads_ = begun_ ? threads_ : s.size(0); });
    on("submit" NAME " returns|blocks ...", kAnywhere, 5,
       [this](const Step& s) { submit(s, s[1], 1); });
    on("submit_at_once" NAME " 2..1100 ...", kOutside | kRepeated, 1,
       [this](const Step& s) { submit(s, "returns", s.size(1)); });
    on("let_go oldest|newest", kAnywhere, 3, [this](const Step& s) { let_go(s[0] == "oldest"); });
    on("run_one_iteration", kOutside, 2, [this](const Step&) { iterate(); });
    on("run_until_quiet", kOutside, 2, [this](const Step&) { settle(); });
    on("in_a_tick ...", kInside, 2,
       [this](const Step& s) { loop.next_tick([this, &s] { play_body(s); }); });
    // A crowd waits for the worker, in a queue that has been filled and emptied before.
    sweep(R"(
        threads 1
        submit_at_once a 100
        run_until_quiet
        submit b blocks
        repeat 5
          submit_at_once c 1000)");
    part("errors");
    on("submit_one_that_throws" NAME " runtime_error|int|system_error|Cancelled ...", kAnywhere, 2,
       [this](const Step& s) { submit(s, s[1], 1); });
    on("throw", kInside, 1, [this](const Step&) {
      ++throws_;
      throw Thrown();
    });
    sweep(R"(
        threads 1
        submit a blocks
        repeat 300
          submit_one_that_throws b runtime_error
            {|throw}
        submit c returns)");
    part("kept_alive");
    on("run_with_nothing_else", kOutside | kRepeated, 2,
       [this](const Step&) { iterate_unaided(); });
    sweep(R"(
        threads 1
        submit a returns
          {throw|submit b returns|submit b blocks}
        submit_at_once c {2|300}
        repeat 3
          run_with_nothing_else)");
    part("parallelism");
    on("submit_blockers_at_once" NAME " 2..5", kAnywhere, 2,
       [this](const Step& s) { submit(s, "blocks", s.size(1)); });
    part("cancel");
    on("cancel" NAME, kAnywhere, 4, [this](const Step& s) { cancel(named_[s[0]]); });
    on("cancel_oldest_queued", kAnywhere, 1,
       [this](const Step&) { cancel(queued_.empty() ? nullptr : queued_.front()); });
    on("cancel_all_queued", kAnywhere, 1, [this](const Step&) {
      while (!queued_.empty()) {
        cancel(queued_.front());
      }
    });
    // In a done, while the worker is held: of a job that is done, running, or queued.
    sweep(R"(
        threads 1
        submit a returns
          cancel {a|b|c|d}
          {|throw}
        submit b blocks
        submit c returns
          cancel d
        submit d returns
        run_with_nothing_else
        run_with_nothing_else)");
    // An old id, one in the midst of a crowd, and all of the crowd.
    sweep(R"(
        threads 1
        submit a returns
        run_until_quiet
        submit b blocks
        submit_at_once c 1100
        submit d returns
        submit_at_once c 70
        cancel a
        {cancel d;        cancel d;        cancel c|cancel_all_queued}
        submit a returns)");
    part("shutdown");
    on("destroy_the_pool_in_a_tick", kInside, 1,
       [this](const Step&) { loop.next_tick([this] { destroy(); }); });
    // The jobs that are running are let go once the destructor is waiting. A new pool follows.
    on("destroy_the_pool", kAnywhere, 3, [this](const Step&) { destroy(); });
    // With a crowd that has finished, and one that is queued.
    sweep(R"(
        threads 1
        submit_at_once a 300
        submit b returns
          {destroy_the_pool|destroy_the_pool_in_a_tick}
        submit_at_once a 70
        submit c blocks
        submit_at_once d 1100)");
  }

 private:
  enum class State : std::uint8_t { kQueued, kRunning, kFinished, kCancelled, kDone, kAbandoned };
  using enum State;

  struct Job {
    std::string name;
    std::string way;
    State state = kQueued;
    ThreadPool::JobId id{};
    bool should_start = false;
    long cancelled_in = -1;         // the number of the latest poll phase at that time
    std::atomic<long> started = 0;  // its place among all starts
    std::atomic<bool> returned = false;
    std::atomic<int> kept = 2;  // of its work and its done
    std::promise<void> gate;
  };

  ThreadPool& pool() {
    if (!pool_) {
      pool_ = std::make_unique<ThreadPool>(loop, threads_);
      ids_ = {ThreadPool::JobId{}};
      if (!std::exchange(begun_, true)) {
        loop.unref(loop.on_prepare([this] {
          in_poll_ = true;
          ++polls_;
        }));
      }
    }
    return *pool_;
  }

  Token capture(Job& job) {
    return {&job, [ours = ours_](Job* each) {
              expect(std::this_thread::get_id() == ours,
                     "A job's work or done was destroyed on a worker.");
              --each->kept;
            }};
  }

  void submit(const Step& step, const std::string& way, std::size_t count) {
    for (bool first = true; count > 0; --count, first = false) {
      Job& job = jobs_.emplace_back(step[0], way);
      queued_.push_back(named_[step[0]] = &job);
      in_a_method_ = true;
      job.id = pool().submit([this, &job, kept = capture(job)] { work(job); },
                             [this, &job, body = first ? &step : nullptr, kept = capture(job)](
                                 const std::exception_ptr& error) { done(job, error, body); });
      in_a_method_ = false;
      expect(ids_.insert(job.id).second, "It gave out JobId{}, or the same id twice.");
    }
    let_workers_work();
  }

  void work(Job& job) {
    expect(std::this_thread::get_id() != ours_, "A job's work ran on the loop's thread.");
    expect(job.started.exchange(++starts_) == 0, "A job's work was called twice.");
    if (job.way == "blocks") {
      job.gate.get_future().wait();
    }
    job.returned = true;
    if (job.way == "int") {
      throw 7;
    }
    if (job.way == "runtime_error") {
      throw std::runtime_error("from " + job.name);
    }
    if (job.way == "system_error") {
      throw std::system_error(std::make_error_code(std::errc::interrupted));
    }
    if (job.way == "Cancelled") {
      throw Cancelled();
    }
  }

  static std::string kind_of(const std::exception_ptr& error) {
    try {
      return error ? (std::rethrow_exception(error), "") : "no error";
    } catch (const Cancelled&) {
      return "Cancelled";
    } catch (const std::system_error&) {
      return "system_error";
    } catch (const std::runtime_error& thrown) {
      return std::string("runtime_error ") + thrown.what();
    } catch (int) {
      return "int";
    }
  }

  void done(Job& job, const std::exception_ptr& error, const Step* body) {
    const std::string whose = "The done of " + job.name;
    expect(std::this_thread::get_id() == ours_, "A done was called on a worker.");
    expect(!in_a_method_ && in_poll_, "A done was called outside the loop's poll phase.");
    expect(!std::exchange(tick_is_waiting_, true), "Two dones were called with no drain between.");
    loop.next_tick([this] { tick_is_waiting_ = false; });
    if (job.state != kFinished && job.state != kCancelled) {
      broke(whose + " was called " +
            (job.state == kDone ? "twice."
                                : (job.state == kAbandoned ? "after its pool was destroyed."
                                                           : "before its work had ended.")));
    }
    expect(job.cancelled_in < polls_,
           "A job was cancelled in a poll phase, and its done was called in that same one.");
    const bool throws = job.way != "returns" && job.way != "blocks";
    const std::string origin = job.way == "runtime_error" ? " from " + job.name : "";
    expect_text("What " + job.name + "'s done is given", kind_of(error),
                job.state == kCancelled ? "Cancelled" : (throws ? job.way + origin : "no error"));
    job.state = kDone;
    ++dones_;
    if (body != nullptr) {
      play_body(*body);
    }
  }

  void let_go(bool oldest) {
    if (!running_.empty()) {
      Job* job = oldest ? running_.front() : running_.back();
      std::erase(running_, job);
      job->state = kFinished;
      job->gate.set_value();
      calm_.let_others_rest();
      let_workers_work();
    }
  }

  void let_workers_work() {
    std::deque<Job*> starting;
    for (; !queued_.empty() && running_.size() < threads_; queued_.pop_front()) {
      Job* job = starting.emplace_back(queued_.front());
      job->should_start = true;
      job->state = job->way == "blocks" ? kRunning : kFinished;
      if (job->state == kRunning) {
        running_.push_back(job);
      }
    }
    if (!starting.empty()) {
      calm_.let_others_rest();
    }
    for (long last = 0; const Job* job : starting) {
      await([job] {
        return job->started != 0 ? ""
                                 : "A worker is free, and " + job->name +
                                       ", the oldest job that is queued, has not started.";
      });
      expect(threads_ > 1 || std::exchange(last, job->started) < job->started,
             "Jobs started in another order than they were submitted.");
    }
    expect_no_other_started();
  }

  void expect_no_other_started() {
    for (const Job& job : jobs_) {
      if (job.started != 0 && !job.should_start) {
        broke(job.name + " started, though " +
              (job.state == kQueued ? "it was not its turn, or every worker should be busy."
                                    : "it was cancelled, or its pool was being destroyed."));
      }
    }
  }

  void cancel(Job* job) {
    const bool is_queued = job != nullptr && job->state == kQueued;
    in_a_method_ = true;
    const bool result = pool().cancel(job != nullptr ? job->id : ThreadPool::JobId{});
    in_a_method_ = false;
    expect_truth("The result of cancel()", result, is_queued);
    if (is_queued) {
      queued_.erase(std::ranges::find(queued_, job));
      job->state = kCancelled;
      job->cancelled_in = polls_;
    }
  }

  void destroy() {
    std::atomic<bool> destroyed = false;
    std::jthread helper([&, loops = ::gettid()] {
      while (!running_.empty() && !destroyed && !asleep(loops)) {
        std::this_thread::yield();
      }
      for (Job* job : running_) {
        job->gate.set_value();
      }
    });
    in_a_method_ = true;
    pool_.reset();
    in_a_method_ = false;
    for (const Job* job : running_) {
      expect(job->returned, "The destructor returned while a job was still running.");
    }
    destroyed = true;
    helper.join();
    for (Job& job : jobs_) {
      job.state = job.state == kDone ? kDone : kAbandoned;
    }
    running_.clear();
    queued_.clear();
    named_.clear();
    expect_no_other_started();
  }

  void iterate() {
    loop.set_immediate([this] { in_poll_ = false; });
    turn();
  }

  // The same, but only if the pool keeps the loop alive.
  void iterate_unaided() {
    const bool is_owed = std::ranges::any_of(
        jobs_, [](const Job& job) { return job.state != kDone && job.state != kAbandoned; });
    const long before = polls_;
    const Handle last = loop.on_prepare([this] { loop.stop(); });
    loop.unref(last);
    for (bool threw = true; std::exchange(threw, false);) {
      try {
        loop.run();
      } catch (const Thrown&) {
        threw = true;
        ++thrown;
        loop.stop();  // So that it only throws the next that it has kept.
      }
    }
    loop.clear(last);
    in_poll_ = false;
    expect(!is_owed || polls_ > before,
           "A done is still to be called, and the pool does not keep the loop alive.");
  }

  void verify() override { expect_no_other_started(); }

  void settle() {
    for (long before = -1; std::exchange(before, dones_) != dones_;) {
      iterate();
      iterate();
    }
    for (const Job& job : jobs_) {
      if (job.state == kFinished || job.state == kCancelled) {
        broke("The loop is quiet, and the done of " + job.name + " has not been called.");
      }
    }
    expect_number("The number of exceptions that came out of run()", thrown, throws_);
    if (covers("kept_alive")) {
      expect_truth("With " + std::to_string(running_.size() + queued_.size()) +
                       " jobs out, whether it keeps the loop alive",
                   is_alive(), !running_.empty());
      in_poll_ = false;
    }
  }

  void finish() override {
    for (settle(); !running_.empty(); settle()) {
      let_go(true);
    }
    destroy();
    settle();
    for (const Job& job : jobs_) {
      expect(job.kept == 0, "A job's work or done outlived the pool.");
    }
  }

  std::thread::id ours_ = std::this_thread::get_id();
  grading::Calm calm_;
  std::deque<Job> jobs_;
  std::deque<Job*> queued_;
  std::deque<Job*> running_;
  std::map<std::string, Job*> named_;
  std::set<ThreadPool::JobId> ids_;
  std::atomic<long> starts_ = 0;
  std::size_t threads_ = 2;
  long polls_ = 0;
  long dones_ = 0;
  long throws_ = 0;
  bool begun_ = false;
  bool in_poll_ = false;
  bool in_a_method_ = false;
  bool tick_is_waiting_ = false;
  std::unique_ptr<ThreadPool> pool_;
};

const Registered<ThreadPoolModel> registered("ThreadPool");

}  // namespace
}  // namespace course::testing
