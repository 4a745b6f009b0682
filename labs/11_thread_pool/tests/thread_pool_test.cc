#include "thread_pool.h"

#include <doctest/doctest.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <system_error>
#include <thread>
#include <vector>

#include "files.h"
#include "labs/common/error.h"
#include "labs/common/testing/likely.h"
#include "labs/common/testing/sockets.h"
#include "pool_bench.h"

namespace course::testing {
namespace {

// A sanitizer may start a thread of its own beside the program's first, so have that happen now.
std::size_t settled_thread_count() {
  pid_t first = 0;
  std::thread([&] { first = ::gettid(); }).join();
  spin_until([&] { return !std::ranges::contains(threads(), first); },
             "a thread of its own to end");
  return threads().size();
}

int open_descriptors() {
  int count = 0;
  for (int fd = 0; fd < 100; ++fd) {
    count += ::fcntl(fd, F_GETFD) >= 0 ? 1 : 0;
  }
  return count;
}

std::string where(pid_t thread) { return thread == ::getpid() ? "loop" : "worker"; }

TEST_SUITE("workers") {
  TEST_CASE_FIXTURE(PoolBench, "a pool starts as many threads as asked, and ends them") {
    likely(
        "The pool starts the wrong number of threads, or its destructor does not wake and join "
        "them all.");
    const std::size_t before = settled_thread_count();
    {
      const ThreadPool pool(loop, 3);
      const std::size_t started = threads().size() - before;
      REQUIRE(started == 3);
    }
    spin_until([&] { return threads().size() == before; }, "the pool's threads to end");
  }

  TEST_CASE_FIXTURE(PoolBench, "0 threads are refused, and a pool leaves no descriptor behind") {
    likely("A pool of 0 threads is accepted, or the eventfd is left open.");
    const int before = open_descriptors();
    REQUIRE_THROWS_AS(ThreadPool(loop, 0), std::invalid_argument);
    {
      const ThreadPool pool(loop, 2);
    }
    loop.run();
    REQUIRE(open_descriptors() == before);
  }

  TEST_CASE_FIXTURE(PoolBench, "run() returns, since a pool with no jobs does not keep it alive") {
    likely("The pool's watcher starts referenced.");
    const ThreadPool pool(loop, 2);
    loop.set_immediate(notes("immediate"));
    loop.run();
    REQUIRE(log == "immediate");
  }
}

TEST_SUITE("completions") {
  TEST_CASE_FIXTURE(PoolBench, "work runs on a worker, and done on the loop's thread") {
    likely("A job never reaches a worker, or its done is not handed back to the loop's thread.");
    ThreadPool pool(loop, 2);
    pid_t worker = 0;
    pool.submit([&] { worker = ::gettid(); },
                [&](const std::exception_ptr& error) {
                  note("work:" + where(worker) + " done:" + where(::gettid()));
                  note(error ? "error" : "no-error");
                });
    loop.run();
    REQUIRE(log == "work:worker done:loop no-error");
  }

  TEST_CASE_FIXTURE(PoolBench, "done runs in the poll phase, and each is followed by a drain") {
    likely("The watcher's handler does not give each done to loop.dispatch().");
    ThreadPool pool(loop, 1);
    for (const char* name : {"a", "b"}) {
      pool.submit([] {}, notes_after(name, [&] { loop.next_tick(notes("tick")); }));
    }
    occupy(pool, "last");  // So the first two have finished.
    const Handle prepare = loop.on_prepare(notes_after("prepare", [&] { loop.clear(prepare); }));
    loop.set_immediate(notes_after("check", [&] { gate.open(); }));
    loop.run();
    REQUIRE(log == "prepare a tick b tick check last");
  }

  TEST_CASE_FIXTURE(PoolBench, "jobs start in the order submitted") {
    likely("Workers do not take the oldest job first.");
    ThreadPool pool(loop, 1);
    occupy(pool, "first");
    std::string order;
    for (const char name : std::string("abcdef")) {
      pool.submit([&order, name] { order += name; }, [](const std::exception_ptr&) {});
    }
    gate.open();
    loop.run();
    REQUIRE(order == "abcdef");
  }

  TEST_CASE_FIXTURE(PoolBench, "work and done are both destroyed on the loop's thread") {
    likely("A worker destroys part of the job. It must move all of it to the finished queue.");
    std::atomic<pid_t> work_ended_on = 0;
    std::atomic<pid_t> done_ended_on = 0;
    ThreadPool pool(loop, 1);
    pool.submit(
        [kept = on_destruction([&] { work_ended_on = ::gettid(); })] {},
        [kept = on_destruction([&] { done_ended_on = ::gettid(); })](const std::exception_ptr&) {});
    loop.run();
    REQUIRE(where(work_ended_on) == "loop");
    REQUIRE(where(done_ended_on) == "loop");
  }
}

TEST_SUITE("errors") {
  TEST_CASE_FIXTURE(PoolBench, "what work throws reaches its done, and the worker goes on") {
    likely(
        "A worker does not catch everything and store it in the job, or keeps an earlier job's "
        "error.");
    struct Odd {};
    ThreadPool pool(loop, 1);
    pool.submit([] { throw std::runtime_error("oops"); }, reports("a"));
    loop.run();
    pool.submit([] { throw Odd(); }, reports("b"));
    loop.run();
    pool.submit([] {}, reports("c"));
    loop.run();
    REQUIRE(log == "a:oops b:unknown error c");
  }

  TEST_CASE_FIXTURE(PoolBench, "a done that throws loses no other, and the loop can still end") {
    likely(
        "A done that throws makes the handler lose the other finished jobs, or miscount them. Call "
        "each through loop.dispatch().");
    ThreadPool pool(loop, 1);
    pool.submit([] {}, [](const std::exception_ptr&) { throw std::runtime_error("oops"); });
    pool.submit([] {}, reports("second"));
    occupy(pool, "last");
    const std::string thrown = thrown_by([&] { loop.run(); });
    gate.open();
    REQUIRE(thrown == "oops");
    loop.run();
    REQUIRE(log == "second last");
  }
}

TEST_SUITE("kept_alive") {
  TEST_CASE_FIXTURE(PoolBench, "run() waits for a job that ends only once the loop is asleep") {
    ThreadPool pool(loop, 1);
    std::atomic<bool> returned = false;
    pool.submit(
        [&] {
          spin_until([&] { return returned || asleep(::getpid()); },
                     "run() to return or go to sleep");
        },
        reports("done"));
    loop.run();
    returned = true;
    REQUIRE(log == "done");
  }

  TEST_CASE_FIXTURE(PoolBench, "one job's end does not let the loop go while another is out") {
    ThreadPool pool(loop, 2);
    occupy(pool, "slow");
    pool.submit([] {}, notes_after("quick", [&] { gate.open(); }));
    loop.run();
    REQUIRE(log == "quick slow");
  }

  TEST_CASE_FIXTURE(PoolBench, "a done submits the next job, 200 times over") {
    ThreadPool pool(loop, 2);
    int count = 0;
    std::function<void(const std::exception_ptr&)> next = [&](const std::exception_ptr&) {
      if (++count < 200) {
        pool.submit([] {}, next);
      }
    };
    pool.submit([] {}, next);
    loop.run();
    REQUIRE(count == 200);
  }
}

TEST_SUITE("parallelism") {
  TEST_CASE_FIXTURE(PoolBench, "of 20 jobs that block, 4 threads are inside exactly 4 at once") {
    likely("worker_not_woken",
           "A job waits although a worker is free: too few workers are woken, or the mutex is held "
           "while a job runs.");
    const std::size_t before = settled_thread_count();
    ThreadPool pool(loop, 4);
    spin_until(others_asleep, "every worker to go to sleep");
    int finished = 0;
    for (int i = 0; i < 20; ++i) {
      pool.submit([&] { gate.pass(); }, [&](const std::exception_ptr&) { ++finished; });
    }
    spin_until(
        [&] { return gate.arrived() >= 4; },
        [&] { return "4 jobs to start, but only " + std::to_string(gate.arrived()) + " had"; });
    spin_until(others_asleep, "every worker to go to sleep");
    const int running = gate.arrived();
    const std::size_t workers = threads().size() - before;
    gate.open();
    loop.run();
    REQUIRE(running == 4);
    REQUIRE(workers == 4);
    REQUIRE(finished == 20);
  }

  TEST_CASE_FIXTURE(PoolBench, "a pool of 70 threads runs 70 jobs at once") {
    likely("The pool has a limit of its own on its threads, or on how many it wakes.");
    ThreadPool pool(loop, 70);
    int finished = 0;
    for (int i = 0; i < 70; ++i) {
      pool.submit([&] { gate.pass(); }, [&](const std::exception_ptr&) { ++finished; });
    }
    spin_until(
        [&] { return gate.arrived() == 70; },
        [&] { return "70 jobs to start, but only " + std::to_string(gate.arrived()) + " had"; });
    gate.open();
    loop.run();
    REQUIRE(finished == 70);
  }

  TEST_CASE_FIXTURE(PoolBench, "while one job blocks, the other worker takes all the rest") {
    ThreadPool pool(loop, 2);
    occupy(pool, "slow");
    for (int i = 0; i < 5; ++i) {
      pool.submit([] {}, notes_after("quick", [&] {
                    if (log == "quick quick quick quick") {
                      gate.open();
                    }
                  }));
    }
    loop.run();
    REQUIRE(log == "quick quick quick quick quick slow");
  }
}

TEST_SUITE("cancel") {
  TEST_CASE_FIXTURE(PoolBench, "a queued job never starts, and hears so while the pool is busy") {
    ThreadPool pool(loop, 1);
    occupy(pool, "running");
    std::atomic<bool> started = false;
    const auto id = pool.submit([&] { started = true; },
                                [&](const std::exception_ptr& error) {
                                  note(error ? message_of(error) : "no-error");
                                  gate.open();
                                });
    note(pool.cancel(id) ? "true" : "false");
    note(pool.cancel(id) ? "true" : "false");
    const Handle prepare = loop.on_prepare(notes_after("prepare", [&] { loop.clear(prepare); }));
    loop.run();
    REQUIRE(log == "true false prepare cancelled running");
    REQUIRE_FALSE(started.load());
  }

  TEST_CASE_FIXTURE(PoolBench, "a job that is running or finished, or JobId{}, is left alone") {
    likely("cancel() takes a job that is not queued, or returns true for it.");
    ThreadPool pool(loop, 1);
    const auto finished = pool.submit([] {}, reports("finished"));
    const auto running = occupy(pool, "running");
    pool.submit([] {}, reports("queued"));
    for (const ThreadPool::JobId id : {finished, running, ThreadPool::JobId{}}) {
      note(pool.cancel(id) ? "true" : "false");
    }
    gate.open();
    loop.run();
    REQUIRE(log == "false false false finished running queued");
  }
}

TEST_SUITE("shutdown") {
  TEST_CASE_FIXTURE(PoolBench, "it waits for a running job, starts no other, and calls no done") {
    std::atomic<bool> started = false;
    std::atomic<bool> ended = false;
    std::atomic<bool> other_started = false;
    std::atomic<bool> destroying = false;
    std::optional<ThreadPool> pool(std::in_place, loop, 1);
    pool->submit([] {}, reports("finished"));
    pool->submit(
        [&] {
          started = true;
          spin_until([&] { return destroying && asleep(::getpid()); },
                     "the pool's destructor to wait for the running job");
          ended = true;
        },
        reports("running"));
    pool->submit([&] { other_started = true; }, reports("queued"));
    spin_until([&] { return started.load(); }, "the second job to start");
    destroying = true;
    pool.reset();
    REQUIRE(ended.load());
    loop.run();
    REQUIRE_FALSE(other_started.load());
    REQUIRE(log == "");
  }

  TEST_CASE_FIXTURE(PoolBench, "while it waits for one worker, the other starts nothing new") {
    likely("joins_before_stopping",
           "A worker is joined before all have been told to stop, as a vector of jthreads does.");
    for (const bool older_is_slower : {true, false}) {
      std::array<std::atomic<pid_t>, 2> workers{};
      std::atomic<bool> destroying = false;
      std::atomic<bool> other_started = false;
      std::optional<ThreadPool> pool(std::in_place, loop, 2);
      for (const std::size_t me : {0, 1}) {
        const auto work = [&, me] {
          workers.at(me) = ::gettid();
          spin_until([&] { return destroying && (asleep(::getpid()) || other_started); },
                     "the pool's destructor to wait for the running jobs");
          const pid_t other = workers.at(1 - me);
          if ((::gettid() < other) == older_is_slower) {
            spin_until([&] { return asleep(other) || !std::ranges::contains(threads(), other); },
                       "the other worker to end or go to sleep");
          }
        };
        pool->submit(work, reports("running"));
      }
      spin_until([&] { return workers[0] != 0 && workers[1] != 0; },
                 "each of two workers to start a job");
      pool->submit([&] { other_started = true; }, reports("queued"));
      destroying = true;
      pool.reset();
      REQUIRE_FALSE(other_started.load());
    }
  }

  TEST_CASE_FIXTURE(PoolBench, "a done destroys its own pool, and another pool goes on") {
    likely("pool_destroyed_in_done",
           "The handler uses the pool after a done has destroyed it. After each done, ask the loop "
           "whether the watcher is still active, and use no member to do so.");
    auto doomed = std::make_unique<ThreadPool>(loop, 1);
    ThreadPool other(loop, 1);
    occupy(other, "other");
    doomed->submit([] {}, notes_after("first", [&] {
                     doomed.reset();
                     gate.open();
                   }));
    doomed->submit([] {}, reports("second"));
    spin_until(others_asleep, "every worker to go to sleep");
    loop.run();
    REQUIRE(log == "first other");
  }
}

std::string path_of(const Fd& file) { return "/proc/self/fd/" + std::to_string(file.get()); }

TEST_SUITE("read_file") {
  TEST_CASE_FIXTURE(PoolBench, "it gives each caller the whole of its own file") {
    likely(
        "read_file() does not read all of the file, treats it as text, or shares its bytes between "
        "requests.");
    ThreadPool pool(loop, 4);
    std::vector<Fd> files;
    int right = 0;
    for (const std::size_t size : {0, 1, 65'536, 300'000, 300'001, 4'200'000}) {
      files.emplace_back(check("memfd_create", ::memfd_create("file", 0)));
      check("write", ::write(files.back().get(), pattern(size).data(), size));
      read_file(pool, path_of(files.back()), [&right, size](const Outcome<std::string>& bytes) {
        right += bytes && *bytes == pattern(size) ? 1 : 0;
      });
    }
    REQUIRE(right == 0);
    loop.run();
    REQUIRE(right == 6);
  }

  TEST_CASE_FIXTURE(PoolBench, "errors and cancelling reach done, and the path is copied") {
    likely("The path is not copied, or an error does not reach done.");
    ThreadPool pool(loop, 1);
    occupy(pool, "first");
    const auto shown = [&](const Outcome<std::string>& bytes) {
      note(bytes ? "bytes" : "(" + message_of(bytes.error()) + ")");
    };
    read_file(pool, std::string("/a path that is gone when read_file returns"), shown);
    const ThreadPool::JobId id =
        read_file(pool, "/dev/null", [&](const Outcome<std::string>& bytes) {
          shown(bytes);
          gate.open();
        });
    note(pool.cancel(id) ? "true" : "false");
    loop.run();
    REQUIRE(log == "true (cancelled) first (open: No such file or directory)");
  }

  TEST_CASE_FIXTURE(PoolBench, "each read of one path is a job of its own") {
    likely("Reads of one path share a job or its bytes, or an earlier result is remembered.");
    const Fd file(check("memfd_create", ::memfd_create("file", 0)));
    ThreadPool pool(loop, 1);
    const auto read = [&] {
      return read_file(pool, path_of(file), [&](const Outcome<std::string>& bytes) {
        note(bytes ? "[" + *bytes + "]" : message_of(bytes.error()));
        gate.open();
      });
    };
    occupy(pool, "first");
    const ThreadPool::JobId id = read();
    read();
    pool.submit([&] { check("write", ::write(file.get(), "old", 3)); }, reports("written"));
    read();
    pool.cancel(id);
    loop.run();
    check("pwrite", ::pwrite(file.get(), "new", 3, 0));
    read();
    loop.run();
    REQUIRE(log == "cancelled first [] written [old] [new]");
  }

  TEST_CASE_FIXTURE(PoolBench, "a pipe is read to its end, though that comes in pieces") {
    likely("A short read, or the size that the file claims, is taken for the end.");
    std::array<int, 2> ends{};
    check("pipe", ::pipe(ends.data()));
    const Fd reading(ends[0]);
    Fd writing(ends[1]);
    ThreadPool pool(loop, 1);
    read_file(pool, path_of(reading), [&](const Outcome<std::string>& bytes) {
      note(bytes ? *bytes : message_of(bytes.error()));
    });
    for (const char* piece : {"one", "two"}) {
      check("write", ::write(writing.get(), piece, 3));
      spin_until(others_asleep, "the worker to go to sleep");
    }
    writing.close();
    loop.run();
    REQUIRE(log == "onetwo");
  }

  TEST_CASE_FIXTURE(PoolBench, "whatever happens, done is called once, later, and nothing leaks") {
    likely(
        "An error is reported at once or loses its type, a done that throws is called again, or "
        "the file is left open.");
    ThreadPool pool(loop, 1);
    const int before = open_descriptors();
    for (const char* path : {"", "/", "/dev/null"}) {
      log.clear();
      read_file(pool, path, [&](const Outcome<std::string>& bytes) {
        note("done");
        if (!bytes) {
          std::rethrow_exception(bytes.error());
        }
        throw std::system_error(std::make_error_code(std::errc::io_error));
      });
      REQUIRE(log == "");
      REQUIRE_THROWS_AS(loop.run(), std::system_error);
      REQUIRE(log == "done");
    }
    REQUIRE(open_descriptors() == before);
  }
}

// The grader runs this suite under ThreadSanitizer.
TEST_SUITE("no_data_races") {
  TEST_CASE_FIXTURE(PoolBench, "300 jobs, some cancelled, some throwing and some reading files") {
    ThreadPool pool(loop, 4);
    std::vector<int> written(100);
    int heard = 0;
    for (int& slot : written) {
      pool.submit([&slot] { slot = 1; }, [&](const std::exception_ptr&) { heard += slot; });
      pool.cancel(pool.submit([] { throw std::runtime_error("oops"); },
                              [&](const std::exception_ptr& error) { heard += error ? 1 : 0; }));
      read_file(pool, "/proc/self/comm", [&](const Outcome<std::string>& bytes) {
        heard += bytes && !bytes->empty() ? 1 : 0;
      });
    }
    loop.run();
    REQUIRE(heard == 300);
  }

  TEST_CASE_FIXTURE(PoolBench, "pools are destroyed while idle and while busy") {
    for (int jobs = 0; jobs < 10; ++jobs) {
      ThreadPool pool(loop, 3);
      for (int i = 0; i < jobs; ++i) {
        pool.submit([] {}, reports("done"));
      }
      if (jobs % 2 == 0) {
        spin_until(others_asleep, "every worker to go to sleep");
      }
    }
    loop.run();
    REQUIRE(log == "");
  }
}

}  // namespace
}  // namespace course::testing

#include "labs/common/testing/canary.h"
