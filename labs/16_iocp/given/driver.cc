// Tests Port, Acceptor and Pool without your server. `--test NAME` chooses a function below.
// It prints each step before it takes it, and checks.py reads those lines.

#include <array>
#include <atomic>
#include <cstdio>
#include <latch>
#include <memory>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "acceptor.h"
#include "labs/common/windows/error.h"
#include "labs/common/windows/guests.h"
#include "labs/common/windows/program.h"
#include "labs/common/wine/journal.h"
#include "pool.h"
#include "port.h"

namespace course {
namespace {

constexpr ULONG_PTR kKey = 0x1234'5678'9ABC;  // It needs more than 32 bits, as a pointer does.

void step(const char* doing, const char* cause, const char* likely) {
  std::printf("step\t%s\t%s\t%s\n", doing, cause, likely);
  std::fflush(stdout);
}

// Operations may still be in flight, so nothing is destroyed. The check ends the program.
[[noreturn]] void finish(const std::string& verdict) {
  std::printf("%s\n", verdict.c_str());
  std::fflush(stdout);
  for (;;) {
    ::Sleep(INFINITE);
  }
}

void expect(bool holds, const std::string& otherwise) {
  if (!holds) {
    finish("failed\t" + otherwise);
  }
}

void expect_packet(const Completion& done, ULONG_PTR key, const OVERLAPPED* overlapped) {
  expect(done.key == key, "The key was " + std::to_string(done.key) + ", and should be " +
                              std::to_string(key) + ".");
  expect(done.overlapped == overlapped, "`overlapped` was not the pointer that was given.");
}

void expect_success(const Completion& done, DWORD bytes) {
  expect(done.error == 0, "`error` was " + std::to_string(done.error) + ", and should be 0.");
  expect(done.bytes == bytes, "`bytes` was " + std::to_string(done.bytes) + ", and should be " +
                                  std::to_string(bytes) + ".");
}

// The grader's half of the program makes the next call on a port fail.
void expect_to_throw(const char* doing, const char* likely, auto act) {
  step(doing, "failure_not_thrown", likely);
  wine::shared->port = wine::kFailAtOnce;
  try {
    act();
  } catch (...) {
    return;
  }
  finish("failed\tIt returned, and did not throw.");
}

Socket connect_to(SOCKET listener) {
  sockaddr address{};
  int size = sizeof address;
  Socket client(::socket(AF_INET, SOCK_STREAM, IPPROTO_TCP));
  if (::getsockname(listener, &address, &size) != 0 ||
      ::connect(client.get(), &address, size) != 0) {
    throw_error("connect", ::WSAGetLastError());
  }
  return client;
}

// A connection, of which one end is attached to the port.
struct Pair {
  Pair(SOCKET listener, Port& port, ULONG_PTR key)
      : client(connect_to(listener)), served(::accept(listener, nullptr, nullptr)) {
    port.attach(served.get(), key);
  }

  void start_receive() {
    WSABUF room{.len = static_cast<ULONG>(bytes.size()), .buf = bytes.data()};
    DWORD flags = 0;
    overlapped = {};
    ::WSARecv(served.get(), &room, 1, nullptr, &flags, &overlapped, nullptr);
  }

  Socket client, served;
  OVERLAPPED overlapped{};
  std::array<char, 16> bytes{};
};

void test_port(Socket listener) {
  step("made a Port, posted three packets, and waited for each.", "posted_packet",
       "post() or wait() mixes up the key and the OVERLAPPED, or keeps only a part of the key. "
       "Or wait() looks for an error behind a posted pointer, which may point to anything.");
  Port port;
  std::array<OVERLAPPED, 2> marks{};
  marks[1].Internal = 0xC0000120;  // What a posted pointer points to is not a status.
  const std::array<OVERLAPPED*, 3> posted{&marks[0], nullptr, &marks[1]};
  for (std::size_t i = 0; i < posted.size(); ++i) {
    port.post(kKey + i, posted[i]);
  }
  for (std::size_t i = 0; i < posted.size(); ++i) {
    const Completion done = port.wait();
    expect_packet(done, kKey + i, posted[i]);
    expect(done.error == 0, "`error` was not 0.");
  }

  step("attached two sockets, started a receive on each, and sent to one and then the other.",
       "socket_not_attached",
       "attach() must give CreateIoCompletionPort the socket, the existing port and the key. With "
       "no existing port, that call makes a new one, on which nobody waits.");
  Pair first(listener.get(), port, kKey);
  Pair second(listener.get(), port, 7);
  first.start_receive();
  second.start_receive();
  ::send(second.client.get(), "hello", 5, 0);
  Completion done = port.wait();
  expect_packet(done, 7, &second.overlapped);
  expect_success(done, 5);
  ::send(first.client.get(), "bye", 3, 0);
  done = port.wait();
  expect_packet(done, kKey, &first.overlapped);
  expect_success(done, 3);

  step("waited, while another thread posted a packet.", "post_from_a_thread",
       "post() must put the packet in the port itself. Nothing else wakes a thread in wait().");
  const std::jthread poster([&] { port.post(9, marks.data()); });
  expect_packet(port.wait(), 9, marks.data());
  finish("passed");
}

void test_failed_operations(Socket listener) {
  step("started a receive, cancelled it, and waited for its packet.", "failure_is_a_packet",
       "GetQueuedCompletionStatus returns FALSE for the packet of an operation that failed. If it "
       "has set the OVERLAPPED pointer, return that packet, with the error.");
  Port port;
  Pair pair(listener.get(), port, kKey);
  pair.start_receive();
  ::CancelIoEx(as_handle(pair.served.get()), &pair.overlapped);
  Completion done = port.wait();
  expect_packet(done, kKey, &pair.overlapped);
  expect(done.error != 0, "`error` was 0, so it looks like the end of the stream.");

  step("had one receive fail, and then waited for one that succeeded.", "stale_error",
       "GetLastError() means something only after a call that has failed. A call that succeeds may "
       "leave an older error there.");
  pair.start_receive();
  ::send(pair.client.get(), "hello", 5, 0);
  ::SetLastError(WSA_IO_PENDING);  // as a server's last WSARecv leaves it
  done = port.wait();
  expect_packet(done, kKey, &pair.overlapped);
  expect_success(done, 5);

  const char* const must_throw = "Each method must test its call's result, and throw if it failed.";
  expect_to_throw("called wait(), and made the wait itself fail.",
                  "FALSE with a null OVERLAPPED is not a packet. The wait has failed, so throw.",
                  [&] { port.wait(); });
  expect_to_throw("called post(), and made its call fail.", must_throw,
                  [&] { port.post(kKey, nullptr); });
  expect_to_throw("called attach(), and made its call fail.", must_throw,
                  [&] { port.attach(listener.get(), kKey); });
  expect_to_throw("made a Port, and made its call fail.", must_throw, [] { const Port another; });
  finish("passed");
}

void test_acceptor(Socket listener) {
  const SOCKET address = listener.get();
  Port port;
  step("made an Acceptor.", "first_accept", "Look at the arguments of the call that failed.");
  Acceptor acceptor(std::move(listener), port, kKey);
  for (int round = 0; round < 4; ++round) {
    if (round == 2) {
      step("called resume() while an accept was in flight.", "resume_starts_another",
           "resume() must leave an accept that is in flight alone.");
      acceptor.resume();
    }
    if (round == 0) {
      step("connected a client, which sent nothing, and waited for a packet.", "no_first_accept",
           "The constructor must attach the listener with its key, and start the first accept.");
    } else {
      step("connected another client, which sent nothing, and waited for a packet.", "next_accept",
           "Each AcceptEx gives one client. on_completion() must start the next.");
    }
    const Socket client = connect_to(address);
    const Completion done = port.wait();
    expect(done.key == kKey, "The packet did not have the key that the Acceptor was given.");
    step("gave an accept's packet to on_completion(), and used the socket that it returned.",
         "wrong_socket_returned",
         "Take the client's socket out of its member before the next accept puts a new one there.");
    const Socket served = acceptor.on_completion(done);
    expect(static_cast<bool>(served), "The Socket was empty.");
    expect(address_of(served.get()) == "127.0.0.1", "getpeername() failed on it.");
    char byte = 0;
    ::send(client.get(), "x", 1, 0);
    expect(::recv(served.get(), &byte, 1, 0) == 1 && byte == 'x',
           "It did not get the client's byte.");
    step("attached the new client's socket to the port.", "cannot_be_attached",
         "Make the socket with WSA_FLAG_OVERLAPPED, and leave it for the session to attach.");
    port.attach(served.get(), 1);
  }

  step("made an accept fail, and gave its packet to on_completion().", "failed_accept_returned",
       "If the packet has an error, that socket has no client. Close it, and return an empty one.");
  wine::shared->accept = wine::kFailLater;
  [[maybe_unused]] const Socket client = connect_to(address);
  acceptor.on_completion(port.wait());  // This starts the accept that fails.
  expect(!acceptor.on_completion(port.wait()), "It returned a socket.");

  step("connected a client, and made its SO_UPDATE_ACCEPT_CONTEXT fail.", "failed_accept_returned",
       "If setsockopt() fails, the client has left. Close that socket, and return an empty one.");
  wine::shared->option = wine::kFailAtOnce;
  [[maybe_unused]] const Socket last = connect_to(address);
  expect(!acceptor.on_completion(port.wait()), "It returned a socket.");

  step("made an Acceptor of a socket that does not listen.", "every_error_is_retried",
       "Only WSAECONNRESET is worth another try. If AcceptEx fails in any other way, throw.");
  try {
    const Acceptor wrong(Socket(::socket(AF_INET, SOCK_STREAM, IPPROTO_TCP)), port, kKey);
    finish("failed\tIt returned, and did not throw.");
  } catch (...) {
    finish("passed");
  }
}

void test_pool() {
  constexpr int kThreads = 3;
  constexpr int kJobs = 60;
  const DWORD loop = ::GetCurrentThreadId();
  Port port;
  auto pool = std::make_unique<Pool>(port, kKey, kThreads);
  int finished = 0;
  const auto finish_one = [&] {
    const Completion packet = port.wait();
    expect(packet.key == kKey, "The packet did not have the key that the Pool was given.");
    const int before = finished;
    pool->on_completion(packet);
    expect(finished == before + 1, "on_completion() did not call exactly one `done`.");
  };

  step("submitted one job, and waited for its packet.", "job_round_trip",
       "`work` runs on one of the pool's threads, which then posts to the loop's port. Only "
       "on_completion() calls `done`.");
  std::atomic<bool> has_worked = false;
  pool->submit(
      [&] {
        expect(::GetCurrentThreadId() != loop, "`work` ran on the loop's thread.");
        has_worked = true;
      },
      [&] {
        expect(::GetCurrentThreadId() == loop, "`done` ran on one of the pool's threads.");
        expect(has_worked, "`done` ran before `work` had returned.");
        ++finished;
      });
  finish_one();

  step("gave 3 threads 3 jobs, each of which waits until all 3 have begun.", "jobs_in_turn",
       "The pool runs fewer jobs at once than it was given threads.");
  std::latch all_begun(kThreads);
  for (int i = 0; i < kThreads; ++i) {
    pool->submit([&] { all_begun.arrive_and_wait(); }, [&] { ++finished; });
  }
  for (int i = 0; i < kThreads; ++i) {
    finish_one();
  }

  step("gave 3 threads one job that blocks, and then 10 that do not.", "job_behind_a_busy_thread",
       "A job waits for a thread that is busy, while another is free. All of the threads must take "
       "their jobs from one queue.");
  std::latch may_return(1);
  pool->submit([&] { may_return.wait(); }, [&] { ++finished; });
  for (int i = 0; i < 10; ++i) {
    pool->submit([] {}, [&] { ++finished; });
    finish_one();
  }
  may_return.count_down();
  finish_one();

  step("submitted one more job.", "job_round_trip", "Each job must have one packet.");
  std::atomic<bool> is_done = false;
  std::atomic<bool> went_early = false;
  const auto on_destruction = [&](void*) {
    went_early = !is_done || ::GetCurrentThreadId() != loop;
  };
  pool->submit([owned = std::shared_ptr<void>(nullptr, on_destruction)] {},
               [&] {
                 is_done = true;
                 ++finished;
               });
  finish_one();

  step("submitted 60 jobs at once to 3 threads.", "many_jobs",
       "Each job must run once, on one of the threads that the constructor started. "
       "on_completion() must then destroy it.");
  const auto token = std::make_shared<int>();
  std::vector<int> runs(kJobs);
  std::atomic<int> threads = 0;
  // Windows calls this as each thread ends. It is slow, so a destructor that does not wait is seen.
  static std::atomic<int> ended = 0;
  const DWORD has_counted = ::FlsAlloc([](void*) {
    ::Sleep(50);
    ++ended;
  });
  for (int& count : runs) {
    pool->submit(
        [&, token] {
          ++count;
          threads += ::FlsGetValue(has_counted) == nullptr;
          ::FlsSetValue(has_counted, &threads);
        },
        [&, token] {
          expect(count == 1, "A job's `work` had not run exactly once before its `done`.");
          ++finished;
        });
  }
  for (int i = 0; i < kJobs; ++i) {
    finish_one();
  }
  expect(threads <= kThreads, "They ran on " + std::to_string(threads) + " different threads.");

  step("destroyed the pool.", "pool_does_not_stop",
       "A packet wakes only one thread, and you cannot choose which. Post one for each thread, and "
       "only then join them.");
  pool.reset();
  step(
      "destroyed the pool.", "threads_not_joined",
      "The destructor must wait for its threads, which use the pool's members. Join each of them.");
  expect(ended == threads, "The destructor returned before its threads had ended.");
  step("had submitted a job whose `work` owned something.", "work_destroyed_early",
       "Both tasks must live until `done` has returned. Call `work` where it is, and let "
       "on_completion() destroy the whole job.");
  expect(!went_early, "That was destroyed on one of the pool's threads, or before `done` ran.");
  step("destroyed a pool that had finished 60 jobs.", "job_leaked",
       "on_completion() must destroy the job, and so its two tasks.");
  expect(token.use_count() == 1, "Some of their tasks have still not been destroyed.");
  finish("passed");
}

void run_test(const Options& options) {
  Socket listener = listen_on_loopback(options.port);
  if (options.test == "port") {
    test_port(std::move(listener));
  } else if (options.test == "failed_operations") {
    test_failed_operations(std::move(listener));
  } else if (options.test == "acceptor") {
    test_acceptor(std::move(listener));
  } else if (options.test == "pool") {
    test_pool();
  }
}

}  // namespace
}  // namespace course

int main(int argc, char** argv) { return course::run_server(argc, argv, course::run_test); }
