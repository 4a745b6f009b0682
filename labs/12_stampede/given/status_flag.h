#pragma once

#include <string>
#include <utility>

#include "coalescer.h"
#include "emitter.h"

namespace course {

// The well-known cure for a stampede: everyone listens once for the result, and a flag lets only
// the first of them start the load. It works, on a good day.
class StatusFlag {
 public:
  explicit StatusFlag(Loader loader) : loader_(std::move(loader)) {}

  void get(const std::string& key, Waiter waiter) {
    results_.once("loaded", std::move(waiter));
    if (!loading_) {
      loading_ = true;
      loader_(key, [this](const Answer& answer) {
        if (answer) {
          results_.emit("loaded", answer);
          loading_ = false;
        }
      });
    }
  }

 private:
  Loader loader_;
  Emitter<Answer> results_;
  bool loading_ = false;
};

}  // namespace course
