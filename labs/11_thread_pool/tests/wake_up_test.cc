// A lost wake-up needs two threads to meet in a gap of a few instructions. These tests hold one
// thread in such a gap until the other has gone through. The linker sends your calls here first.

#include <doctest/doctest.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <functional>
#include <mutex>
#include <optional>
#include <utility>

#include "labs/common/testing/likely.h"
#include "pool_bench.h"
#include "thread_pool.h"

namespace course::testing {

// Each is called once, by the thread that set it.
thread_local std::function<void()> before_read;
thread_local std::function<void()> after_write;
thread_local std::function<void()> before_wait;

void run_once(std::function<void()>& hook) {
  if (hook) {
    std::exchange(hook, {})();
  }
}

ssize_t real_read(int, void*, std::size_t) asm("__real_read");
ssize_t our_read(int, void*, std::size_t) asm("__wrap_read");
ssize_t our_read(int fd, void* buffer, std::size_t size) {
  run_once(before_read);
  return real_read(fd, buffer, size);
}

ssize_t real_write(int, const void*, std::size_t) asm("__real_write");
ssize_t our_write(int, const void*, std::size_t) asm("__wrap_write");
ssize_t our_write(int fd, const void* buffer, std::size_t size) {
  const ssize_t result = real_write(fd, buffer, size);
  run_once(after_write);
  return result;
}

int our_eventfd_read(int, eventfd_t*) asm("__wrap_eventfd_read");
int our_eventfd_read(int fd, eventfd_t* value) {
  return our_read(fd, value, sizeof *value) < 0 ? -1 : 0;
}

int our_eventfd_write(int, eventfd_t) asm("__wrap_eventfd_write");
int our_eventfd_write(int fd, eventfd_t value) {
  return our_write(fd, &value, sizeof value) < 0 ? -1 : 0;
}

// std::condition_variable::wait(), which a wait with a predicate calls once that has said no.
using Lock = std::unique_lock<std::mutex>;
#define WAIT "_ZNSt18condition_variable4waitERSt11unique_lockISt5mutexE"
void real_wait(std::condition_variable*, Lock&) asm("__real_" WAIT);
void our_wait(std::condition_variable*, Lock&) asm("__wrap_" WAIT);
void our_wait(std::condition_variable* variable, Lock& lock) {
  run_once(before_wait);
  real_wait(variable, lock);
}

namespace {

void await_loop_asleep() {
  spin_until([] { return asleep(::getpid()); }, "the loop's thread to go to sleep");
}

struct Gaps : PoolBench {
  Gaps() : PoolBench(epoll_poller()) {}

  void let_the_other_job_finish() {
    gate.open();
    spin_until(others_asleep, "every worker to go to sleep");
  }

  // Returns when the worker has found nothing to do, but is not yet asleep.
  void hold_before_its_sleep(ThreadPool& pool) {
    pool.submit(
        [this] {
          ran = true;
          before_wait = [this] {
            held = true;
            await_loop_asleep();
          };
        },
        reports("first"));
    spin_until([&] { return held || (ran && others_asleep()); },
               "the worker to run its job and look for the next");
  }

  std::atomic<bool> ran = false;
  std::atomic<bool> held = false;
};

// In this order, no test can fail by chance for the fault that a later one is about.
TEST_SUITE("no_lost_wake_up") {
  TEST_CASE_FIXTURE(Gaps, "the pool is destroyed just as the worker goes to sleep") {
    likely(
        "stop_flag_unlocked",
        "A wake-up was lost. The stop flag must be set with the mutex held, even if it is atomic.");
    std::optional<ThreadPool> pool(std::in_place, loop, 1);
    hold_before_its_sleep(*pool);
    pool.reset();
    loop.run();
    REQUIRE(log == "");
  }

  TEST_CASE_FIXTURE(Gaps, "the loop wakes, and sleeps again, just after a worker's write") {
    likely("wakes_before_queueing",
           "A wake-up was lost. A worker must queue its job first, and write to the eventfd after "
           "that.");
    std::atomic<bool> returned = false;
    ThreadPool pool(loop, 1);
    pool.submit(
        [&] {
          await_loop_asleep();
          after_write = [&] {
            spin_until([&] { return returned || asleep(::getpid()); },
                       "run() to return or go to sleep");
          };
        },
        reports("done"));
    loop.run();
    returned = true;
    REQUIRE(log == "done");
  }

  TEST_CASE_FIXTURE(Gaps, "a job finishes just before the loop reads the eventfd") {
    likely(
        "takes_before_reading",
        "A wake-up was lost. The handler must read the eventfd first, and take the finished jobs "
        "after that.");
    ThreadPool pool(loop, 2);
    occupy(pool, "done");
    pool.submit([] {}, notes_after("done", [&] { gate.open(); }));
    before_read = [&] { let_the_other_job_finish(); };
    loop.run();
    before_read = {};
    REQUIRE(log == "done done");
  }

  TEST_CASE_FIXTURE(Gaps, "a job finishes while another's done is running") {
    likely(
        "reads_after_dones",
        "A wake-up was lost. The handler must read the eventfd before it runs any done, and must "
        "not hold the mutex during one.");
    ThreadPool pool(loop, 2);
    occupy(pool, "second");
    pool.submit([] {}, notes_after("first", [&] { let_the_other_job_finish(); }));
    loop.run();
    REQUIRE(log == "first second");
  }

  TEST_CASE_FIXTURE(Gaps, "a job is submitted just as the worker goes to sleep") {
    likely("queue_unlocked",
           "A wake-up was lost. The queue must change only with the mutex held, and a worker must "
           "wait with a predicate.");
    ThreadPool pool(loop, 1);
    hold_before_its_sleep(pool);
    pool.submit([] {}, reports("second"));
    loop.run();
    REQUIRE(log == "first second");
  }
}

}  // namespace
}  // namespace course::testing

#include "labs/common/testing/canary.h"
