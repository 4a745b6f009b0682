// The contract of RunQueue.

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "labs/common/testing/model.h"
#include "run_queue.h"

namespace course::testing {
namespace {

class RunQueueModel : public Model {
 public:
  RunQueueModel() {
    effort(40);
    part("run_queue");
    on("push 0..70000", kOutside | kRepeated, 5, [this](const Step& s) { push(s.number(0)); });
    on("push_the_last_again", kOutside, 2, [this](const Step&) { push(last_); });
    on("push_all_up_to 1..5000", kOutside, 1, [this](const Step& s) {
      for (long fd = s.number(0); fd >= 0; --fd) {
        push(fd);
      }
    });
    on("push_the_next", kOutside | kRepeated, 1, [this](const Step&) { push(++next_); });
    on("take_all", kOutside | kRepeated, 3, [this](const Step&) { take_all(); });
    sweep(R"(
        push_all_up_to {70|1100|5000}
        {|push_all_up_to 5000}
        take_all
        push 3
        push_all_up_to 1100)");
    // Descriptors come back after a long absence.
    sweep(R"(
        push_all_up_to 20
        repeat {250|65530}
          take_all
          push 100
        repeat 12
          push_the_next
          take_all)");
  }

 private:
  void push(long fd) {
    last_ = static_cast<int>(fd);
    queue_.push(last_);
    places_.try_emplace(last_, places_.size());
  }

  void take_all() {
    const std::vector<int> taken = queue_.take_all();
    expect_number("The size of what take_all() returns", taken.size(), places_.size());
    for (const auto& [fd, place] : places_) {
      if (taken[place] != fd) {
        expect_number("Element " + std::to_string(place) + " of take_all()", taken[place], fd);
      }
    }
    places_.clear();
  }

  void verify() override { expect_truth("empty()", queue_.empty(), places_.empty()); }
  void finish() override { take_all(); }

  RunQueue queue_;
  std::map<int, std::size_t> places_;
  int last_ = 0;
  int next_ = 0;
};

const Registered<RunQueueModel> registered("RunQueue");

}  // namespace
}  // namespace course::testing
