// The contracts of Body and Fetcher. Times are in milliseconds.

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <deque>
#include <map>
#include <memory>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "body.h"
#include "fetcher.h"
#include "labs/common/testing/model.h"
#include "labs/common/testing/sockets.h"
#include "labs/common/testing/turned_loop.h"

#define NAME " a|b|c"

namespace course::testing {
namespace {

using enum Message::Kind;

// What one promise should be settled with, once that is known.
struct Owed {
  std::string label;
  bool known = false;
  bool heard = false;
  std::string bytes;
  std::string error;

  void fulfil(std::string with, std::string problem) {
    if (!std::exchange(known, true)) {
      bytes = std::move(with);
      error = std::move(problem);
    }
  }

  void compare(const std::string& found, const std::string& problem) {
    heard = true;
    if (!known) {
      broke("The promise of " + label + " was settled too soon, with " +
            (problem.empty() ? "a value" : problem) + ".");
    }
    expect_text("The error of " + label, problem, error);
    expect_bytes("The value of " + label, found, bytes);
  }
};

// All that has been done to a body, from which follows what each read is owed.
class History {
 public:
  void read(Owed& owed) {
    reads_.push_back(&owed);
    match();
  }

  void push(const std::string& bytes) {
    pushed_ += over_ ? "" : bytes;
    match();
  }

  void end(const std::string& error) {
    error_ = std::exchange(over_, true) ? error_ : error;
    match();
  }

  std::vector<std::size_t> to_report;  // counts that are owed to on_taken

 private:
  void match() {
    for (; answered_ < reads_.size() && (over_ || given_ < pushed_.size());
         given_ = pushed_.size()) {
      if (!over_) {
        to_report.push_back(pushed_.size() - given_);
      }
      reads_[answered_++]->fulfil(error_.empty() ? pushed_.substr(given_) : "", error_);
    }
  }

  std::vector<Owed*> reads_;
  std::string pushed_;
  std::string error_;
  std::size_t given_ = 0;
  std::size_t answered_ = 0;
  bool over_ = false;
};

class RendererModel : public Model, protected TurnedLoop {
 protected:
  virtual void before_hearing(const Owed& /*owed*/) {}

  Owed& owe(const std::string& label) { return owed_.emplace_back("`" + label + "`"); }

  void read(Body& body, History& history, const Step& step) {
    Owed& owed = owe(step.words.empty() ? step.verb : step.verb + " " + step[0]);
    history.read(owed);
    body.read().when_settled([this, &owed, &step](const Outcome<std::string>& bytes) {
      before_hearing(owed);
      owed.compare(bytes.value_or(""), bytes ? "" : message_of(bytes.error()));
      play_body(step);
    });
  }

  void expect_all_heard() {
    for (const Owed& each : owed_) {
      if (each.known && !each.heard) {
        broke("The promise of " + each.label + " is not settled. It should have " +
              (each.error.empty() ? "a value" : each.error) + ".");
      }
    }
  }

 private:
  std::deque<Owed> owed_;
};

class BodyModel : public RendererModel {
 public:
  BodyModel() {
    effort(25, 300);
    part("body");
    on("read ...", kAnywhere | kRepeated, 4, [this](const Step& s) {
      read(body_, history_, s);
      verify();
    });
    on("push 0..300000", kAnywhere, 4, [this](const Step& s) { push(s.size(0)); });
    on("push_a_little 0..9", kAnywhere | kRepeated, 2, [this](const Step& s) { push(s.size(0)); });
    on("end", kAnywhere, 1, [this](const Step&) {
      history_.end("");
      body_.end();
    });
    on("fail aborted|timed_out", kAnywhere, 1, [this](const Step& s) {
      history_.end(s[0]);
      body_.fail(std::make_exception_ptr(std::runtime_error(s[0])));
    });
    on("run_the_microtasks", kOutside, 2, [this](const Step&) { finish(); });
    sweep(R"(
        repeat 1100
          {read|push_a_little 1}
        {end|fail aborted|push 1}
        read)");
    sweep(R"(
        push 300000
        push 300000
        push 300000
        push 300000
        {end|fail aborted|}
        read
        push 1
        read)");
  }

 private:
  void push(std::size_t count) {
    const std::string bytes = some_bytes(count);
    history_.push(bytes);
    body_.push(bytes);
  }

  void verify() override {
    expect_number("The number of calls of on_taken", reported_.size(), history_.to_report.size());
    expect(reported_ == history_.to_report, "on_taken was told another count than a read took.");
  }

  void finish() override {
    turn();
    verify();
    expect_all_heard();
  }

  History history_;
  std::vector<std::size_t> reported_;
  Body body_{loop, [this](std::size_t count) { reported_.push_back(count); }};
};

class FetcherModel : public RendererModel {
 public:
  FetcherModel() {
    effort(60, 130);
    part("fetcher");
    on("fetch" NAME " ...", kAnywhere | kRepeated, 4,
       [this](const Step& s) { fetch(s, 3'600'000, "none"); });
    on("read" NAME " ...", kAnywhere, 4, [this](const Step& s) {
      if (Fetch* found = named_[s[0]]; found != nullptr && found->body && !found->just_stopped) {
        read(*found->body, found->history, s);
      }
    });
    // The network process says these. What it has `held` comes with the next that it says `now`.
    on("head" NAME " 200|204|404|503 now|held", kOutside, 4,
       [this](const Step& s) { say(s, kHead, s.size(1)); });
    on("data" NAME " 1..100 now|held", kOutside, 4,
       [this](const Step& s) { say(s, kData, s.size(1)); });
    on("much_data" NAME " 1..300000", kOutside, 1, [this](const Step& s) {
      send_held();
      verify();
      say({.verb = "", .words = {s[0], "now"}, .body = {}}, kData, s.size(1));
    });
    on("end" NAME " now|held", kOutside, 2, [this](const Step& s) { say(s, kEnd, 0); });
    on("failed" NAME " 0..3 now|held", kOutside, 1,
       [this](const Step& s) { say(s, kFailed, s.size(1)); });
    on("drop_the_response" NAME, kAnywhere, 1, [this](const Step& s) {
      if (Fetch* found = named_[s[0]]) {
        found->body.reset();
      }
    });
    sweep(R"(
        fetch a
        head a 200 now
        much_data a 300000
        {read a|end a now}
        data a 1 now
        read a)");
    part("giving_up");
    // The last is 50 more than 32 bits can count.
    on("fetch_with" NAME " 0|50|100|3600000|4294967346 s|t|none ...", kAnywhere | kRepeated, 5,
       [this](const Step& s) { fetch(s, s.number(1), s[2]); });
    on("fetch_and_get_a_head_and_data" NAME " 50|100 s|none", kOutside, 3, [this](const Step& s) {
      fetch(s, s.number(1), s[2]);
      verify();
      const Step now{.verb = "", .words = {s[0], "now"}, .body = {}};
      say(now, kHead, 200);
      say(now, kData, 10);
    });
    on("request_stop s|t", kAnywhere, 2, [this](const Step& s) { stop(s[0]); });
    on("new_signal s|t", kAnywhere, 1,
       [this](const Step& s) { signals_[s[0]] = std::stop_source(); });
    on("sleep 1|49|50|100", kOutside, 2, [this](const Step& s) {
      sleep(s.number(0));
      while (time_out_one()) {
      }
    });
    on("network_dies", kOutside, 1, [this](const Step&) {
      send_held();
      verify();
      network_.reset();
      for (Fetch& each : fetches_) {
        end(each, "network_died");
      }
    });
    sweep(R"(
        repeat 300
          fetch_with a 50 s
        head a 200 now
        read a
        {request_stop s|sleep 50|network_dies}
        fetch b)");
  }

 private:
  struct Fetch {
    std::string name;
    Owed* head;
    Time deadline;
    std::stop_token signal;
    FetchId id = 0;
    History history{};
    std::shared_ptr<Body> body;
    std::vector<std::size_t> credits;  // that have come
    int aborts_owed = 0;
    bool out = true;
    bool just_stopped = false;  // The abort may take effect at once, or in a tick.
    bool said_head = false;
    bool said_all = false;
  };

  struct Held {
    Fetch* fetch;
    Message::Kind kind;
    std::size_t number;
    std::string text;
  };

  void fetch(const Step& step, long timeout_ms, const std::string& signal) {
    const std::stop_token token =
        signal == "none" ? std::stop_token() : signals_[signal].get_token();
    const std::chrono::milliseconds timeout(timeout_ms);
    Fetch& made =
        fetches_.emplace_back(step[0], &owe(step.verb + " " + step[0]),
                              clock.now() + std::max(timeout, std::chrono::milliseconds(1)), token);
    named_[step[0]] = &made;
    if (!network_ || token.stop_requested()) {
      end(made, network_ ? "aborted" : (token.stop_requested() ? "" : "network_died"));
    } else {
      starting_.push_back(&made);
    }
    const bool either = !network_ && token.stop_requested();
    fetcher_->fetch("http://host/" + step[0], {.timeout = timeout, .signal = token})
        .when_settled([this, &made, &step, either](const Outcome<Response>& response) {
          const std::string error = response ? "" : message_of(response.error());
          if (either) {
            made.head->fulfil("", error == "aborted" ? error : "network_died");
          }
          before_hearing(*made.head);
          made.head->compare(response ? std::to_string(response->status) : "", error);
          made.body = response ? response->body : nullptr;
          play_body(step);
        });
  }

  void end(Fetch& fetch, const std::string& error) {
    if (std::exchange(fetch.out, false)) {
      if (!error.empty()) {
        fetch.head->fulfil("", error);
      }
      fetch.history.end(error);
    }
  }

  void give_up(Fetch& fetch, const std::string& error) {
    fetch.aborts_owed += fetch.out ? 1 : 0;
    end(fetch, error);
  }

  void stop(const std::string& signal) {
    for (Fetch& each : fetches_) {
      if (each.signal == signals_[signal].get_token()) {
        each.just_stopped = each.out;
        give_up(each, "aborted");
      }
    }
    signals_[signal].request_stop();
  }

  bool time_out_one() {
    Fetch* first = nullptr;
    for (Fetch& each : fetches_) {
      if (each.out && each.deadline <= clock.now() &&
          (first == nullptr || each.deadline < first->deadline)) {
        first = &each;
      }
    }
    if (first != nullptr) {
      give_up(*first, "timed_out");
    }
    return first != nullptr;
  }

  void before_hearing(const Owed& owed) override {
    while (!owed.known && time_out_one()) {
    }
  }

  void say(const Step& step, Message::Kind kind, std::size_t number) {
    Fetch* fetch = named_[step[0]];
    if (fetch == nullptr || fetch->id == 0 || fetch->said_all ||
        (kind != kFailed && fetch->said_head == (kind == kHead))) {
      return;
    }
    fetch->said_head = true;
    fetch->said_all = kind == kEnd || kind == kFailed;
    held_.emplace_back(fetch, kind, kind == kData ? 0 : number,
                       kind == kData ? some_bytes(number) : "");
    if (step.words.back() == "now" || held_.size() == 3) {
      send_held();
    }
  }

  void send_held() {
    for (const auto& [fetch, kind, number, text] : std::exchange(held_, {})) {
      if (!network_) {
        return;
      }
      network_->send({.kind = kind, .id = fetch->id, .number = number, .text = text});
      if (fetch->out && kind == kHead) {
        fetch->head->fulfil(std::to_string(number), "");
      } else if (kind == kData) {
        fetch->history.push(text);
      } else {
        end(*fetch, kind == kFailed ? name_of(static_cast<Problem>(number)) : "");
      }
    }
  }

  void hear(const Message& message) {
    ++messages_;
    if (message.kind == kStart) {
      expect(!starting_.empty(),
             "It sent a kStart for a fetch that should fail with nothing sent.");
      expect_text("The URL in a kStart", message.text, "http://host/" + starting_.front()->name);
      expect(message.id > (by_id_.empty() ? 0 : by_id_.rbegin()->first),
             "A fetch's id is not above all earlier ones.");
      starting_.front()->id = message.id;
      by_id_[message.id] = starting_.front();
      return starting_.pop_front();
    }
    expect(by_id_.contains(message.id), "It sent a message about a fetch that it has not started.");
    Fetch& fetch = *by_id_[message.id];
    if (message.kind == kCredit) {
      return fetch.credits.push_back(message.number);
    }
    expect(message.kind == kAbort,
           "It sent a kind of message that only the network process sends.");
    --fetch.aborts_owed;
  }

  void verify() override {
    for (long before = -1; std::exchange(before, messages_) != messages_;) {
      for (int i = 0; i < (network_ ? 2 : 4); ++i) {
        turn();
        messages_ += network_ && unread(fetchers_end_) > 0 ? 1 : 0;  // One is on its way.
      }
    }
    expect_all_heard();
    expect(starting_.empty(), "It sent no kStart for a fetch.");
    for (Fetch& each : fetches_) {
      each.just_stopped = false;
      expect(each.aborts_owed <= 0, "A fetch was aborted or timed out, and no kAbort was sent.");
      expect(each.aborts_owed >= 0,
             "It sent a kAbort twice, or for a fetch that had not been given up.");
      expect(each.credits == each.history.to_report,
             "The kCredits of a fetch are not the counts that its reads took while it was out.");
    }
  }

  void finish() override {
    send_held();
    verify();
    const auto any_out = [this] { return std::ranges::any_of(fetches_, &Fetch::out); };
    const bool was_out = any_out();
    expect_truth("Whether it keeps the loop alive", is_alive(), was_out);
    while (time_out_one()) {
    }
    verify();
    if (!any_out()) {
      fetcher_.reset();
      for (auto& [name, signal] : signals_) {
        signal.request_stop();
      }
      for (Fetch& each : fetches_) {
        if (each.body) {
          read(*each.body, each.history, last_read_);
        }
      }
      turn();
      expect_all_heard();
    }
  }

  std::deque<Fetch> fetches_;
  std::deque<Fetch*> starting_;
  std::map<std::string, Fetch*> named_;
  std::map<FetchId, Fetch*> by_id_;
  std::map<std::string, std::stop_source> signals_;
  std::vector<Held> held_;
  Step last_read_{.verb = "a read after the Fetcher has gone", .words = {}, .body = {}};
  long messages_ = 0;
  SocketPair pair_ = nonblocking_pair();
  int fetchers_end_ = pair_.server.get();
  std::unique_ptr<Fetcher> fetcher_ = std::make_unique<Fetcher>(loop, std::move(pair_.server));
  std::unique_ptr<Channel> network_ = [this] {
    auto channel = std::make_unique<Channel>(
        loop, std::move(pair_.client), [this](const Message& message) { hear(message); }, [] {});
    channel->unref();
    return channel;
  }();
};

const Registered<BodyModel> body("Body");
const Registered<FetcherModel> fetcher("Fetcher");

}  // namespace
}  // namespace course::testing
