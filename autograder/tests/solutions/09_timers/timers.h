#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "labs/common/callback.h"
#include "labs/common/clock.h"

namespace course {

class Timers {
 public:
  enum class Id : std::uint64_t {};

  static constexpr Duration kShortest = std::chrono::milliseconds(1);
  static constexpr Duration kLongest = std::chrono::years(100);

  explicit Timers(const Clock& clock) : clock_(clock) {}

  Id after(Duration delay, Callback callback);

  Id every(Duration period, Callback callback);

  bool cancel(Id id);

  [[nodiscard]] bool active(Id id) const;

  [[nodiscard]] std::size_t size() const;

  [[nodiscard]] std::optional<Id> due(Time now) const;

  void fire_next();

  [[nodiscard]] int timeout_ms() const;

 private:
  // Lazy deletion: cancel() forgets the timer and leaves its entry in the heap. tidy() sees to it
  // that the top entry is always a live one, and that dead ones never far outnumber the living.
  struct Entry {
    Time deadline;
    std::uint64_t sequence;  // when it was armed, to break ties
    Id id;
  };
  struct Timer {
    Callback callback;
    Duration period;  // zero unless it is an interval
  };
  struct Later {
    bool operator()(const Entry& a, const Entry& b) const {
      return a.deadline != b.deadline ? a.deadline > b.deadline : a.sequence > b.sequence;
    }
  };

  Id arm(Duration delay, Duration period, Callback callback);
  void push(Time deadline, Id id);
  void pop();
  void tidy();

  const Clock& clock_;
  std::vector<Entry> heap_;
  std::unordered_map<Id, Timer> live_;
  std::uint64_t next_id_ = 1;
  std::uint64_t next_sequence_ = 0;
};

}  // namespace course
