#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "labs/common/callback.h"
#include "labs/common/clock.h"

namespace course {

// A set of timers. A timer is a callback and a deadline, which is the time to call it. Timers never
// sleeps. A loop does the sleeping, and then makes a *pass*, which fires every timer that is due:
//
//   poll(..., timers.timeout_ms());
//   const Time now = clock.now();
//   while (timers.due(now)) {
//     timers.fire_next();
//   }
//
// Timers fire in order of deadline. Those with equal deadlines fire in the order in which they were
// armed (started). Every method takes O(log n) time or less, on average.
//
// A callback may arm and cancel any timer. The destructor of an object that a callback captured may
// do so too, except while the Timers itself is being destroyed.
class Timers {
 public:
  // Identifies one timer. No id is given out twice, so it is harmless to use the id of a timer that
  // has ended. Id{} is never the id of a timer.
  enum class Id : std::uint64_t {};

  // A delay or period below kShortest counts as kShortest. One above kLongest counts as kLongest.
  static constexpr Duration kShortest = std::chrono::milliseconds(1);
  static constexpr Duration kLongest = std::chrono::years(100);

  // `clock` must exist for as long as this object does.
  explicit Timers(const Clock& clock) : clock_(clock) {}

  // Arms a timer that fires once. Its deadline is clock.now() plus `delay`.
  Id after(Duration delay, Callback callback);

  // Arms an interval: a timer that repeats. Its first deadline is the same as for after(period).
  // When its callback returns or throws, it is armed again. The new deadline is the time at which
  // that callback started, plus `period`.
  Id every(Duration period, Callback callback);

  // Stops a timer, and destroys its callback. If the callback is running, it is destroyed after it
  // has returned. Returns whether the timer was active.
  bool cancel(Id id);

  // An interval is active until it is cancelled. A timer from after() is active until it is
  // cancelled or its callback starts.
  [[nodiscard]] bool active(Id id) const;

  // The number of active timers.
  [[nodiscard]] std::size_t size() const;

  // The next timer to fire, if its deadline is `now` or earlier.
  [[nodiscard]] std::optional<Id> due(Time now) const;

  // Fires the timer that due() has just returned, by calling its callback. If the callback throws,
  // the exception reaches the caller. A callback that will not be called again is destroyed before
  // fire_next() returns.
  void fire_next();

  // The timeout to give poll(), so that it returns when the next timer is due and not before. It is
  // 0 if a timer is due already, and -1 if there are no timers. It is at most INT_MAX.
  [[nodiscard]] int timeout_ms() const;

 private:
  // The private part is yours to change. The handout explains this layout.
  struct Entry {
    Time deadline;
    std::uint64_t sequence;  // the order of arming, which decides between equal deadlines
    std::uint32_t slot;
  };
  struct Slot {
    Callback callback;
    Duration period{};             // zero unless it is an interval
    std::uint32_t position = 0;    // heap_[position].slot is this slot
    std::uint32_t generation = 1;  // goes up each time that the slot is freed
  };
  // SOLUTION

  Id arm(Duration delay, Duration period, Callback&& callback);
  Callback release(std::uint32_t slot);
  void push(std::uint32_t slot, Time deadline);
  void unlink(std::uint32_t slot);
  static bool before(const Entry& a, const Entry& b);
  void place(std::size_t position, const Entry& entry);
  void move_up(std::size_t hole, const Entry& entry);
  void move_down(std::size_t hole, const Entry& entry);
  // END SOLUTION

  const Clock& clock_;
  std::vector<Entry> heap_;
  std::vector<Slot> slots_;
  std::vector<std::uint32_t> free_slots_;
  std::uint64_t next_sequence_ = 0;
  std::size_t size_ = 0;
};

}  // namespace course
