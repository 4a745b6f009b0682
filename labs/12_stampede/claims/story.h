// The real StatusFlag, with a database that answers when it is told to. It prints what happens.
#pragma once

#include <cstdio>

#include "labs/12_stampede/claims/stand_ins.h"
// The stand-ins must come first.
#include "labs/12_stampede/given/status_flag.h"

class Story {
 public:
  // The caller runs `afterwards` inside the callback that receives its answer.
  void ask(const char* caller, const char* key, void (*afterwards)(Story&) = nullptr) {
    std::printf("%s asks for %s\n", caller, key);
    ++unanswered_;
    flag_.get(key, [this, caller, afterwards](const Answer& answer) {
      std::printf("  %s gets %s\n", caller, answer ? answer->c_str() : "an error");
      --unanswered_;
      if (afterwards) {
        afterwards(*this);
      }
    });
  }

  // These end the oldest query.
  void answer() { end_query("answers", "the value of " + queries_.front().first); }
  void fail() { end_query("fails", std::unexpected(std::exception_ptr())); }

  void show() const {
    std::printf("still waiting: %d; queries in progress: %zu\n", unanswered_, queries_.size());
  }

 private:
  void end_query(const char* how, const Answer& answer) {
    std::printf("the database %s\n", how);
    const Waiter deliver = std::move(queries_.front().second);
    queries_.pop_front();
    deliver(answer);
  }

  std::deque<std::pair<std::string, Waiter>> queries_;
  int unanswered_ = 0;
  course::StatusFlag flag_{[this](const std::string& key, Waiter deliver) {
    std::printf("  a query for %s starts\n", key.c_str());
    queries_.emplace_back(key, std::move(deliver));
  }};
};
