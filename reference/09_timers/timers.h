#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "labs/common/callback.h"
#include "labs/common/clock.h"

namespace course {

// Callbacks that wait for a time. It never sleeps; a loop does that, and then makes a pass:
//
//   poll(..., timers.timeout_ms());
//   const Time now = clock.now();
//   while (timers.due(now)) {
//     timers.fire_next();
//   }
//
// Timers fire in order of deadline, and equal deadlines in the order armed. Every method takes
// O(log n) time or less, on average. A callback may arm and cancel any timer. So may the destructor
// of something that it captured, unless it is the Timers that is being destroyed.
class Timers {
 public:
  // Names one timer. No id is given out twice, so an old one is harmless. Id{} names nothing.
  enum class Id : std::uint64_t {};

  // A delay or period outside these limits counts as the nearer one.
  static constexpr Duration kShortest = std::chrono::milliseconds(1);
  static constexpr Duration kLongest = std::chrono::years(100);

  // `clock` must outlive the timers.
  explicit Timers(const Clock& clock) : clock_(clock) {}

  // Arms a timer that fires once. Its deadline is the clock's reading now, plus `delay`.
  Id after(Duration delay, Callback callback);

  // Arms an interval, which first fires as after() would. When its callback returns or throws, it
  // is armed again, for `period` after that callback started.
  Id every(Duration period, Callback callback);

  // Stops a timer, and destroys its callback (once that has returned, if it is running).
  // Returns whether it was active.
  bool cancel(Id id);

  // An interval is active until it is cancelled. Any other timer, until its callback starts.
  [[nodiscard]] bool active(Id id) const;

  // How many are active.
  [[nodiscard]] std::size_t size() const;

  // The next timer to fire, if its deadline is `now` or earlier.
  [[nodiscard]] std::optional<Id> due(Time now) const;

  // Calls the timer that due() has just named. An exception from it passes through. A callback that
  // will not be called again is destroyed before this returns.
  void fire_next();

  // What to give poll() so that it returns when the next timer is due and not before: 0 if one is
  // due already, and -1 if there are none. At most INT_MAX.
  [[nodiscard]] int timeout_ms() const;

 private:
  // The private part is yours to change. The handout explains this layout.
  struct Entry {
    Time deadline;
    std::uint64_t sequence;  // when it was armed, to break ties
    std::uint32_t slot;
  };
  struct Slot {
    Callback callback;
    Duration period{};             // zero unless it is an interval
    std::uint32_t position = 0;    // heap_[position].slot is this slot
    std::uint32_t generation = 1;  // goes up each time that the slot is given up
  };
  // SOLUTION

  Id arm(Duration delay, Duration period, Callback&& callback);
  Callback release(std::uint32_t slot);
  void push(std::uint32_t slot, Time deadline);
  void unlink(std::uint32_t slot);
  void settle(std::size_t hole, Entry entry);
  // END SOLUTION

  const Clock& clock_;
  std::vector<Entry> heap_;
  std::vector<Slot> slots_;
  std::vector<std::uint32_t> free_slots_;
  std::uint64_t next_sequence_ = 0;
  std::size_t size_ = 0;
};

}  // namespace course
