#include "timers.h"

#include <algorithm>
#include <climits>
#include <utility>

namespace course {

// SOLUTION
namespace {

// The position of an interval that is out of the heap because its callback is running.
constexpr std::uint32_t kRunning = UINT32_MAX;

Timers::Id id_of(std::uint32_t slot, std::uint32_t generation) {
  return Timers::Id{std::uint64_t{generation} << 32U | slot};
}

std::uint32_t slot_of(Timers::Id id) { return static_cast<std::uint32_t>(id); }

std::size_t parent_of(std::size_t position) { return (position - 1) / 2; }
std::size_t first_child_of(std::size_t position) { return 2 * position + 1; }

// With no delay at all, a timer that armed another could keep one pass going for ever.
Duration within_limits(Duration delay) {
  return std::clamp(delay, Timers::kShortest, Timers::kLongest);
}

}  // namespace

// The private helpers are `inline`, which encourages the compiler to leave out the calls to them.

inline bool Timers::before(const Entry& a, const Entry& b) {
  return a.deadline != b.deadline ? a.deadline < b.deadline : a.sequence < b.sequence;
}

// Every entry is stored by this, so a slot always knows where its entry is.
inline void Timers::place(std::size_t position, const Entry& entry) {
  heap_[position] = entry;
  slots_[entry.slot].position = static_cast<std::uint32_t>(position);
}

// Moves the hole up to where `entry` belongs, and puts it there. The result is the same as swapping
// `entry` with each later parent, but `entry` is stored only once.
inline void Timers::move_up(std::size_t hole, const Entry& entry) {
  while (hole > 0 && before(entry, heap_[parent_of(hole)])) {
    place(hole, heap_[parent_of(hole)]);
    hole = parent_of(hole);
  }
  place(hole, entry);
}

// Moves the hole down instead. At each step, the earlier child moves up into the hole.
inline void Timers::move_down(std::size_t hole, const Entry& entry) {
  while (first_child_of(hole) < heap_.size()) {
    std::size_t child = first_child_of(hole);
    if (child + 1 < heap_.size() && before(heap_[child + 1], heap_[child])) {
      ++child;
    }
    if (!before(heap_[child], entry)) {
      break;
    }
    place(hole, heap_[child]);
    hole = child;
  }
  place(hole, entry);
}

inline void Timers::push(std::uint32_t slot, Time deadline) {
  heap_.emplace_back();
  move_up(heap_.size() - 1, {.deadline = deadline, .sequence = next_sequence_++, .slot = slot});
}

// The last entry takes the slot's place. It comes from another branch, so it may have to go up.
inline void Timers::unlink(std::uint32_t slot) {
  const std::uint32_t hole = std::exchange(slots_[slot].position, kRunning);
  const Entry last = heap_.back();
  heap_.pop_back();
  if (hole == heap_.size()) {
    return;  // The last entry was the slot's own.
  }
  if (hole > 0 && before(last, heap_[parent_of(hole)])) {
    move_up(hole, last);
  } else {
    move_down(hole, last);
  }
}

inline Timers::Id Timers::arm(Duration delay, Duration period, Callback&& callback) {
  const Time deadline = clock_.now() + within_limits(delay);
  if (free_slots_.empty()) {
    free_slots_.push_back(static_cast<std::uint32_t>(slots_.size()));
    slots_.emplace_back();
  }
  const std::uint32_t slot = free_slots_.back();
  free_slots_.pop_back();
  slots_[slot].callback = std::move(callback);
  slots_[slot].period = period;
  push(slot, deadline);
  ++size_;
  return id_of(slot, slots_[slot].generation);
}

// The callback is handed back and not destroyed here: its captures' destructors may call us.
inline Callback Timers::release(std::uint32_t slot) {
  if (++slots_[slot].generation != UINT32_MAX) {  // A slot that has run out of ids is retired.
    free_slots_.push_back(slot);
  }
  --size_;
  return std::move(slots_[slot].callback);
}

// END SOLUTION
Timers::Id Timers::after(Duration delay, Callback callback) {
  // SOLUTION task 1
  return arm(delay, Duration::zero(), std::move(callback));
  // END SOLUTION
}

std::size_t Timers::size() const {
  // SOLUTION task 1
  return size_;
  // END SOLUTION
}

std::optional<Timers::Id> Timers::due(Time now) const {
  // SOLUTION task 1
  if (heap_.empty() || heap_.front().deadline > now) {
    return std::nullopt;
  }
  return id_of(heap_.front().slot, slots_[heap_.front().slot].generation);
  // END SOLUTION
}

void Timers::fire_next() {
  // SOLUTION task 1
  const std::uint32_t slot = heap_.front().slot;
  const Duration period = slots_[slot].period;
  unlink(slot);
  if (period == Duration::zero()) {
    release(slot)();
    return;
  }
  // The callback runs from here and not from its slot, which it may free or cause to move.
  Callback callback = std::move(slots_[slot].callback);
  const Id id = id_of(slot, slots_[slot].generation);
  const Time start = clock_.now();
  const auto arm_again = [&] {
    if (active(id)) {
      slots_[slot].callback = std::move(callback);
      push(slot, start + period);
    }
  };
  try {
    callback();
  } catch (...) {
    arm_again();
    throw;
  }
  arm_again();
  // END SOLUTION
}

bool Timers::active(Id id) const {
  // SOLUTION task 2
  const std::uint32_t slot = slot_of(id);
  return slot < slots_.size() && id_of(slot, slots_[slot].generation) == id;
  // END SOLUTION
}

bool Timers::cancel(Id id) {
  // SOLUTION task 2
  if (!active(id)) {
    return false;
  }
  if (slots_[slot_of(id)].position != kRunning) {
    unlink(slot_of(id));
  }
  release(slot_of(id));
  return true;
  // END SOLUTION
}

Timers::Id Timers::every(Duration period, Callback callback) {
  // SOLUTION task 3
  return arm(period, within_limits(period), std::move(callback));
  // END SOLUTION
}

int Timers::timeout_ms() const {
  // SOLUTION task 4
  if (heap_.empty()) {
    return -1;
  }
  // Rounded down, the last part of a millisecond would be spent calling poll() with 0.
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(heap_[0].deadline - clock_.now());
  return static_cast<int>(std::clamp<std::int64_t>(left.count(), 0, INT_MAX));
  // END SOLUTION
}

}  // namespace course
