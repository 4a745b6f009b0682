#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <utility>

namespace course {

// Node's EventEmitter. Every event passes `Args` to its listeners. The emitter needs no loop,
// because emit() calls the listeners directly. A listener may call every method, but must not
// destroy the emitter.
//
// Adding, removing or calling one listener takes O(log n) time or less. An event that has no
// listeners uses no memory.
template <typename... Args>
class Emitter {
 public:
  // The emitter never returns the same id twice, so it is harmless to use an old one. Id{} is not
  // the id of any listener.
  enum class Id : std::uint64_t {};
  using Listener = std::move_only_function<void(const Args&...)>;

  Id on(const std::string& event, Listener listener);

  // Like on(), but the listener is removed just before it is called.
  Id once(const std::string& event, Listener listener);

  // Removes the listener with this id from this event, and returns whether it was there. The
  // listener is destroyed now or, if an emit() is running, at the latest when that emit() ends.
  bool off(const std::string& event, Id id);

  // Calls the event's listeners, oldest first, and returns how many it called. It skips listeners
  // that were added after this emit() began, and listeners that were removed before their turn. If
  // a listener throws, the exception goes to the caller of emit(), and the listeners that have not
  // been called yet stay registered.
  std::size_t emit(const std::string& event, const Args&... args);

  [[nodiscard]] std::size_t listener_count(const std::string& event) const;

 private:
  // The private part is yours to change. Ids only increase, so each std::map has its oldest entry
  // first.
  struct Entry {
    Listener listener;
    bool once;
  };
  using Entries = std::map<Id, std::shared_ptr<Entry>>;
  // SOLUTION

  Id add(const std::string& event, Listener listener, bool once) {
    const Id id{++last_id_};
    events_[event].emplace(id, std::make_shared<Entry>(std::move(listener), once));
    return id;
  }
  // END SOLUTION

  std::unordered_map<std::string, Entries> events_;
  std::uint64_t last_id_ = 0;
};

template <typename... Args>
auto Emitter<Args...>::on(const std::string& event, Listener listener) -> Id {
  // SOLUTION task 1
  return add(event, std::move(listener), false);
  // END SOLUTION
}

template <typename... Args>
auto Emitter<Args...>::once(const std::string& event, Listener listener) -> Id {
  // SOLUTION task 1
  return add(event, std::move(listener), true);
  // END SOLUTION
}

template <typename... Args>
bool Emitter<Args...>::off(const std::string& event, Id id) {
  // SOLUTION task 1
  const auto found = events_.find(event);
  if (found == events_.end()) {
    return false;
  }
  const auto removed = found->second.extract(id);  // Destroyed last: its captures may call us.
  if (found->second.empty()) {
    events_.erase(found);
  }
  return !removed.empty();
  // END SOLUTION
}

template <typename... Args>
std::size_t Emitter<Args...>::emit(const std::string& event, const Args&... args) {
  // SOLUTION task 1
  // Any call may change anything, so nothing is kept across one but the place reached.
  const Id newest{last_id_};
  Id reached{};
  std::size_t called = 0;
  for (auto found = events_.find(event); found != events_.end(); found = events_.find(event)) {
    const auto next = found->second.upper_bound(reached);
    if (next == found->second.end() || next->first > newest) {
      break;
    }
    reached = next->first;
    const std::shared_ptr<Entry> entry = next->second;  // It may remove itself while it runs.
    if (entry->once) {
      off(event, reached);
    }
    ++called;
    entry->listener(args...);
  }
  return called;
  // END SOLUTION
}

template <typename... Args>
std::size_t Emitter<Args...>::listener_count(const std::string& event) const {
  // SOLUTION task 1
  const auto found = events_.find(event);
  return found == events_.end() ? 0 : found->second.size();
  // END SOLUTION
}

}  // namespace course
