// A load generator for lab 13's gateway. It checks every byte that comes back, and answers pings.
//
// A round first opens WebSockets until there are --echoers on /echo and --members on one topic.
// Then it does --echoes, shared among the first --active echoers; then --broadcasts, one at a time;
// and then it waits until every member has answered --pings more pings.

#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstddef>
#include <deque>
#include <random>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "autograder/bench/native/rounds.h"
#include "autograder/bench/native/sockets.h"
#include "autograder/bench/native/ws_bytes.h"
#include "labs/common/error.h"
#include "labs/common/fd.h"

namespace bench {

using namespace std::literals;

constexpr auto kPing = "\x89\x00"sv;
constexpr auto kPong = "\x8a\x80MASK"sv;

// A message, as a client sends it and as a server does.
struct Text {
  explicit Text(std::minstd_rand& random) {
    for (std::size_t i = 0; i < kLetters; ++i) {
      plain += static_cast<char>('a' + random() % 26);
      masked += static_cast<char>(plain.back() ^ kMask[i % kMask.size()]);
    }
  }

  std::string masked{kClientHeader};
  std::string plain{kServerHeader};
};

struct Peer {
  explicit Peer(course::Fd connecting) : socket(std::move(connecting)) {}

  // Does all that the socket allows, so edge triggering is enough. True if all that is owed came.
  bool advance() {
    std::array<char, 4096> arrived;
    const ssize_t got = ::recv(socket.get(), arrived.data(), arrived.size(), 0);
    if (got >= 0 || errno != EAGAIN) {
      require(course::check("recv", got) > 0, "the server closed a connection");
      inbox.append(arrived.data(), static_cast<std::size_t>(got));
    }
    bool paid = false;
    for (bool going = true; going;) {
      if (inbox.starts_with(kPing)) {
        inbox.erase(0, kPing.size());
        unsent += kPong;
        ++pings;
      } else if (!owed.empty() && inbox.starts_with(owed)) {
        inbox.erase(0, std::exchange(owed, {}).size());
        paid = true;
      } else {
        going = false;
      }
    }
    require(owed.starts_with(inbox) || kPing.starts_with(inbox),
            "the server sent bytes that it did not owe");
    send({});
    return paid;
  }

  void send(std::string_view bytes) {
    if (!unsent.append(bytes).empty()) {
      const ssize_t sent = ::send(socket.get(), unsent.data(), unsent.size(), MSG_NOSIGNAL);
      if (sent >= 0 || errno != EAGAIN) {
        unsent.erase(0, static_cast<std::size_t>(course::check("send", sent)));
      }
    }
  }

  course::Fd socket;
  std::string_view owed = kAccepted;
  std::string inbox;
  std::string unsent;
  std::size_t pings = 0;
};

class Load {
 public:
  Load() {
    for (std::minstd_rand random; texts_.size() < 1021;) {
      texts_.emplace_back(random);
    }
  }

  Figures round(const Flags& flags) {
    grow(echoers_, flags.at("--echoers"), "/echo", flags.at("--port"));
    grow(members_, flags.at("--members"), "/topic/bench", flags.at("--port"));
    require(
        flags.at("--active") <= echoers_.size() && flags.at("--active") > 0 && !members_.empty(),
        "there must be a member, and from 1 to --echoers must be --active");
    const std::size_t before = verified_;
    echo(flags.at("--active"), flags.at("--echoes"));
    for (std::size_t i = 0; i < flags.at("--broadcasts"); ++i) {
      const Text& text = next_text();
      for (Peer* member : members_) {
        member->owed = text.plain;
      }
      members_.front()->send(text.masked);
      collect(members_.size(), [](Peer&) {});
    }
    await_pings(flags.at("--pings"));
    return {{"verified", verified_ - before}};
  }

 private:
  static constexpr std::size_t kAtOnce = 500;  // fewer than a listen queue holds

  const Text& next_text() { return texts_[++sent_ % texts_.size()]; }

  void grow(std::vector<Peer*>& group, std::size_t size, std::string_view path, std::size_t port) {
    while (group.size() < size) {
      const std::size_t more = std::min(kAtOnce, size - group.size());
      for (std::size_t i = 0; i < more; ++i) {
        group.push_back(&peers_.emplace_back(connect_to(port, peers_.size())));
        group.back()->unsent.append("GET ").append(path).append(kFields);
        edges_.add(group.back()->socket.get(), peers_.size() - 1);
      }
      collect(more, [](Peer&) {});
    }
  }

  void echo(std::size_t active, std::size_t count) {
    auto start = [&, left = count](Peer& peer) mutable {
      if (left > 0) {
        --left;
        const Text& text = next_text();
        peer.owed = text.plain;
        peer.send(text.masked);
      }
    };
    for (std::size_t i = 0; i < active; ++i) {
      start(*echoers_[i]);
    }
    collect(count, start);
  }

  // Calls `then` for each of the next `count` peers to get what they are owed.
  void collect(std::size_t count, auto then) {
    for (const std::size_t last = verified_ + count; verified_ < last;) {
      edges_.await([&](std::size_t number) {
        if (peers_[number].advance()) {
          ++verified_;
          then(peers_[number]);
        }
      });
    }
  }

  void await_pings(std::size_t count) {
    for (Peer* member : members_) {
      member->pings = 0;
    }
    for (const Peer* member : members_) {
      while (member->pings < count) {
        edges_.await([&](std::size_t number) { peers_[number].advance(); });
      }
    }
  }

  Edges edges_;
  std::deque<Peer> peers_;
  std::vector<Peer*> echoers_;
  std::vector<Peer*> members_;
  std::vector<Text> texts_;
  std::size_t sent_ = 0;
  std::size_t verified_ = 0;
};

}  // namespace bench

int main(int argc, char** argv) {
  return bench::run_program(
      argc, argv, [](const bench::Flags& flags) { bench::serve_rounds(bench::Load(), flags); },
      {{"--port", 0},
       {"--echoers", 1},
       {"--members", 1},
       {"--active", 1},
       {"--echoes", 0},
       {"--broadcasts", 0},
       {"--pings", 0}});
}
