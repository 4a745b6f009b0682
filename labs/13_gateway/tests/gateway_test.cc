#include "gateway.h"

#include <doctest/doctest.h>

#include <chrono>
#include <cstddef>
#include <deque>
#include <exception>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "wire.h"

#include "labs/common/testing/likely.h"

namespace course::testing {
namespace {

using namespace std::chrono_literals;

Answer failure(std::errc why) {
  return std::unexpected(std::make_exception_ptr(std::system_error(std::make_error_code(why))));
}

Answer missing() { return failure(std::errc::no_such_file_or_directory); }

// A gateway whose files are read when the test says so. `log` has the name of each one asked for.
struct Site : SteppedLoop {
  Wire& connect(const std::string& head) {
    Wire& client = wires.emplace_back(*this);
    gateway.admit(client.server_end());
    client.say(head);
    return client;
  }

  void finish_reading(const Answer& file) {
    REQUIRE_MESSAGE(!reads.empty(), "the gateway has not asked for the file");
    const Deliver deliver = std::move(reads.front());
    reads.pop_front();
    deliver(file);
    turn();
  }

  Wire& join(const std::string& topic) {
    Wire& client = connect(upgrade("/topic/" + topic));
    finish_reading(missing());
    REQUIRE(client.heard() == "101");
    return client;
  }

  std::deque<Wire> wires;
  std::deque<Deliver> reads;
  Setting setting{.loop = loop, .handshake = 1000ms, .closing = 200ms, .heartbeat = 30s};
  Gateway gateway{setting, [this](const std::string& name, Deliver deliver) {
                    note(name);
                    reads.push_back(std::move(deliver));
                  }};
};

TEST_SUITE("routes") {
  TEST_CASE_FIXTURE(Site, "two clients are on /echo") {
    Wire& one = connect(upgrade("/echo"));
    Wire& other = connect(upgrade("/echo?x=1"));
    one.say(frame(kText, "a") + frame(kBinary, "b"));
    REQUIRE(one.heard() == "101 text:a binary:b");
    REQUIRE(other.heard() == "101");
    REQUIRE(log == "");
  }

  TEST_CASE_FIXTURE(Site, "the page is there, is missing, and cannot be read") {
    for (const auto& [file, answer] : {std::pair<Answer, std::string>{"<p>", "200:<p> end"},
                                       {missing(), "404 end"},
                                       {failure(std::errc::too_many_files_open), "503 end"}}) {
      Wire& client = connect(get("/"));
      finish_reading(file);
      REQUIRE(client.heard() == answer);
    }
    REQUIRE(log == "index.html index.html index.html");
  }

  TEST_CASE_FIXTURE(Site, "anything else is 404, and reads no file") {
    likely("routing",
           "A request is given the wrong route. It wants a WebSocket if it has a key, and only "
           "topic_in() may turn a path to a name.");
    for (const std::string& head : {get("/echo"), get("/topic/a"), get("/index.html"), upgrade("/"),
                                    upgrade("/topic/"), upgrade("/topic/../index.html")}) {
      INFO(head.substr(0, head.find('\r')));
      REQUIRE(connect(head).heard() == "404 end");
    }
    REQUIRE(log == "");
  }
}

TEST_SUITE("topics") {
  TEST_CASE_FIXTURE(Site, "everyone on a topic gets its messages, in one order") {
    likely(
        "A message misses a member of its topic, or reaches a client that is not one. The sender "
        "is a member too.");
    Wire& first = join("a");
    Wire& second = join("a");
    Wire& elsewhere = join("b");
    first.say(frame(kText, "1"));
    second.say(frame(kBinary, "2"));
    REQUIRE(first.heard() == "text:1 binary:2");
    REQUIRE(second.heard() == "text:1 binary:2");
    REQUIRE(elsewhere.heard() == "");
  }

  TEST_CASE_FIXTURE(Site, "members leave, from the front, the back and the middle") {
    likely("member_index",
           "A member takes the place of another, and its own record of its place does not follow.");
    std::vector<Wire*> members;
    while (members.size() < 6) {
      members.push_back(&join("a"));
    }
    for (const int place : {0, 4, 1, 2, 0}) {
      members[static_cast<std::size_t>(place)]->hang_up();
      members.erase(members.begin() + place);
      members.front()->say(frame(kText, "x"));
      for (Wire* member : members) {
        REQUIRE(member->heard() == "text:x");
      }
    }
    likely("members_not_erased",
           "A client is not erased in on_closed(), or a topic is kept after its last member.");
    members.front()->hang_up();
    REQUIRE(gateway.clients() == 0);
    REQUIRE(gateway.topics() == 0);
  }

  TEST_CASE_FIXTURE(Site, "a member has gone, and the gateway finds out as it publishes") {
    likely(
        "The list of members changes while the gateway goes through it, or keeps one that has "
        "gone.");
    Wire& sender = join("a");
    Wire& leaver = join("a");
    Wire& stayer = join("a");
    leaver.vanish();
    sender.say(frame(kText, "1") + frame(kText, "2"));
    REQUIRE(stayer.heard() == "text:1 text:2");
    REQUIRE(gateway.clients() == 2);
  }
}

TEST_SUITE("snapshots") {
  TEST_CASE_FIXTURE(Site, "three join a topic while its file is being read") {
    const std::vector clients{&connect(upgrade("/topic/a")), &connect(upgrade("/topic/a")),
                              &connect(upgrade("/topic/a"))};
    likely("file_not_coalesced",
           "The file is read for each client. Ask the Coalescer for it, with its name as the key.");
    REQUIRE(log == "topics/a");
    likely("accepted_too_early",
           "A client is accepted before the file has come. One that has had its 101 must be a "
           "member.");
    REQUIRE(clients[0]->heard() == "");
    finish_reading("so far");
    for (Wire* client : clients) {
      REQUIRE(client->heard() == "101 text:so far");
    }
  }

  TEST_CASE_FIXTURE(Site, "a newcomer's first message is behind its head") {
    likely("snapshot_order", "The snapshot goes to others than the newcomer, or after a message.");
    Wire& member = join("a");
    Wire& newcomer = connect(upgrade("/topic/a") + frame(kText, "hello"));
    member.say(frame(kText, "before"));
    finish_reading("so far");
    REQUIRE(newcomer.heard() == "101 text:so far text:hello");
    REQUIRE(member.heard() == "text:before text:hello");
  }

  TEST_CASE_FIXTURE(Site, "a snapshot is not UTF-8, is empty, or cannot be read") {
    likely("snapshot_kind",
           "A snapshot is sent as the wrong kind, or an empty or unreadable one is taken for none. "
           "It is text only if it is UTF-8.");
    for (const auto& [file, answer] : {std::pair<Answer, std::string>{"\xff", "101 binary:\xff"},
                                       {"", "101 text:"},
                                       {failure(std::errc::io_error), "503 end"}}) {
      Wire& client = connect(upgrade("/topic/a"));
      finish_reading(file);
      REQUIRE(client.heard() == answer);
    }
  }

  TEST_CASE_FIXTURE(Site, "a client is dropped while it waits, and then its file comes") {
    likely("waiter_outlives_client",
           "The waiter uses a client that has gone. Keep the client's id, and look it up again.");
    Wire& late = connect("GET /topic/a");
    sleep(900ms);
    late.say(upgrade("/topic/a").substr(12));
    sleep(101ms);
    REQUIRE(late.heard() == "end");
    Wire& other = connect(upgrade("/echo"));
    finish_reading("so far");
    REQUIRE(other.heard() == "101");
    REQUIRE(gateway.topics() == 0);
  }
}

TEST_SUITE("beats_and_shutdown") {
  TEST_CASE_FIXTURE(Site, "one client answers its pings, and two do not") {
    Wire& alive = join("a");
    Wire& dead = join("a");
    Wire& mute = connect(upgrade("/echo"));
    sleep(30s);
    REQUIRE(alive.heard() == "ping:");
    alive.say(frame(kPong));
    sleep(30s);
    REQUIRE(alive.heard() == "ping:");
    REQUIRE(dead.heard() == "ping: end");
    REQUIRE(mute.heard() == "101 ping: end");
    REQUIRE(gateway.clients() == 1);
  }

  TEST_CASE_FIXTURE(Site, "shut_down() finds clients in every state") {
    Wire& member = join("a");
    Wire& echoer = connect(upgrade("/echo"));
    Wire& reading = connect("GET /");
    Wire& asking = connect(upgrade("/topic/b"));
    gateway.shut_down();
    finish_reading("too late");
    REQUIRE(member.heard() == "close:1001 end");
    REQUIRE(echoer.heard() == "101 close:1001 end");
    REQUIRE(reading.heard() == "end");
    REQUIRE(asking.heard() == "end");
    member.hang_up();
    loop.run();
    REQUIRE(elapsed_ms() == 200);
    REQUIRE(gateway.clients() == 0);
    REQUIRE(gateway.topics() == 0);
  }
}

}  // namespace
}  // namespace course::testing

#include "labs/common/testing/canary.h"
