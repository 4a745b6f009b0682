#include "timers.h"

#include <algorithm>
#include <climits>
#include <utility>

// For the gaps below.
#include "labs/common/todo.h"

namespace course {

Timers::Id Timers::after(Duration delay, Callback callback) {
  todo(1);
}

std::size_t Timers::size() const {
  todo(1);
}

std::optional<Timers::Id> Timers::due(Time now) const {
  todo(1);
}

void Timers::fire_next() {
  todo(1);
}

bool Timers::active(Id id) const {
  todo(2);
}

bool Timers::cancel(Id id) {
  todo(2);
}

Timers::Id Timers::every(Duration period, Callback callback) {
  todo(3);
}

int Timers::timeout_ms() const {
  todo(4);
}

}  // namespace course
