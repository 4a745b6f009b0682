// The least that a broadcast can cost: `bare_sender --model send|ring`.
//
// It is not a gateway. It knows only what ws_load sends: a request that arrives whole, and then
// messages of 64 letters from the first member of the topic. It hands one frame to the kernel for
// every member, either with a send() for each, or with one io_uring submission for all.

#include <liburing.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "autograder/bench/native/rounds.h"
#include "autograder/bench/native/ws_bytes.h"
#include "labs/common/error.h"
#include "labs/common/fd.h"
#include "labs/common/listener.h"
#include "labs/common/program.h"

namespace bench {

using course::check;
using course::Fd;

constexpr int kFlags = MSG_NOSIGNAL | MSG_DONTWAIT;

void send_to_each(std::span<const Fd> members, std::string_view frame) {
  for (const Fd& member : members) {
    const ssize_t sent = check("send", ::send(member.get(), frame.data(), frame.size(), kFlags));
    require(std::cmp_equal(sent, frame.size()), "a send was short");
  }
}

class Submitter {
 public:
  Submitter() {
    constexpr unsigned kEntries = 32768;  // the most that a ring can have
    if (const int error = -io_uring_queue_init(kEntries, &ring_, 0)) {
      throw std::system_error(error, std::generic_category(), "io_uring_queue_init");
    }
  }
  Submitter(const Submitter&) = delete;
  Submitter& operator=(const Submitter&) = delete;
  ~Submitter() { io_uring_queue_exit(&ring_); }

  void operator()(std::span<const Fd> members, std::string_view frame) {
    require(members.size() <= io_uring_sq_space_left(&ring_), "the ring is too small");
    for (const Fd& member : members) {
      io_uring_prep_send(io_uring_get_sqe(&ring_), member.get(), frame.data(), frame.size(),
                         kFlags);
    }
    const int submitted = io_uring_submit_and_wait(&ring_, static_cast<unsigned>(members.size()));
    require(std::cmp_equal(submitted, members.size()), "a send was not submitted");
    for (std::size_t i = 0; i < members.size(); ++i) {
      io_uring_cqe* done = nullptr;
      require(io_uring_wait_cqe(&ring_, &done) == 0 && std::cmp_equal(done->res, frame.size()),
              "a send failed, or was short");
      io_uring_cqe_seen(&ring_, done);
    }
  }

 private:
  io_uring ring_{};
};

std::string receive(const Fd& socket) {
  std::array<char, 4096> bytes;
  const ssize_t got = check("recv", ::recv(socket.get(), bytes.data(), bytes.size(), 0));
  return {bytes.data(), static_cast<std::size_t>(got)};
}

std::string frame_for_members(std::string_view masked) {
  require(masked.starts_with(kClientHeader) && masked.size() == kClientHeader.size() + kLetters,
          "a message did not arrive whole");
  std::string frame(kServerHeader);
  for (std::size_t i = 0; i < kLetters; ++i) {
    frame += static_cast<char>(masked[kClientHeader.size() + i] ^ kMask[i % kMask.size()]);
  }
  return frame;
}

void relay(const Fd& listener, auto&& broadcast) {
  std::vector<Fd> members;
  std::vector<Fd> others;
  for (;;) {
    std::array<pollfd, 2> watched{
        {{.fd = listener.get(), .events = POLLIN, .revents = 0},
         {.fd = members.empty() ? -1 : members.front().get(), .events = POLLIN, .revents = 0}}};
    check("poll", ::poll(watched.data(), watched.size(), -1));
    if (watched[0].revents != 0) {
      Fd client(check("accept", ::accept(listener.get(), nullptr, nullptr)));
      const bool joins = receive(client).starts_with("GET /topic/");
      send_to_each({&client, 1}, kAccepted);
      (joins ? members : others).push_back(std::move(client));
    }
    if (watched[1].revents != 0) {
      broadcast(members, frame_for_members(receive(members.front())));
    }
  }
}

void serve(const course::Options& options) {
  const Fd listener = course::listen_on_loopback(options.port);
  if (options.model == "ring") {
    relay(listener, Submitter());
  } else {
    relay(listener, send_to_each);
  }
}

}  // namespace bench

int main(int argc, char** argv) {
  return course::run_server(argc, argv, bench::serve, {"send", "ring"});
}
