#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <utility>

// For the gaps below.
#include "labs/common/todo.h"

namespace course {

// Node's EventEmitter, for events that all carry `Args`. It needs no loop: emit() makes the calls
// itself. A listener may use every method, but must not destroy the emitter.
//
// Adding, removing or calling one listener takes O(log n) time or less. An event with no listeners
// takes no memory.
template <typename... Args>
class Emitter {
 public:
  // No id is given out twice, so an old one is harmless. Id{} names nothing.
  enum class Id : std::uint64_t {};
  using Listener = std::move_only_function<void(const Args&...)>;

  Id on(const std::string& event, Listener listener);

  // The same, but the listener is removed just before it is called.
  Id once(const std::string& event, Listener listener);

  // Removes a listener of this event, and returns whether there was one. It is destroyed now, or
  // by the end of any emit() that is under way.
  bool off(const std::string& event, Id id);

  // Calls the event's listeners, oldest first, and returns how many it called. It leaves out those
  // added since it began, and those removed before their turn. An exception from one passes
  // through; those not yet called then stay as they were.
  std::size_t emit(const std::string& event, const Args&... args);

  [[nodiscard]] std::size_t listener_count(const std::string& event) const;

 private:
  // The private part is yours to change. Ids only go up, so each std::map is oldest first.
  struct Entry {
    Listener listener;
    bool once;
  };
  using Entries = std::map<Id, std::shared_ptr<Entry>>;

  std::unordered_map<std::string, Entries> events_;
  std::uint64_t last_id_ = 0;
};

template <typename... Args>
auto Emitter<Args...>::on(const std::string& event, Listener listener) -> Id {
  todo(1);
}

template <typename... Args>
auto Emitter<Args...>::once(const std::string& event, Listener listener) -> Id {
  todo(1);
}

template <typename... Args>
bool Emitter<Args...>::off(const std::string& event, Id id) {
  todo(1);
}

template <typename... Args>
std::size_t Emitter<Args...>::emit(const std::string& event, const Args&... args) {
  todo(1);
}

template <typename... Args>
std::size_t Emitter<Args...>::listener_count(const std::string& event) const {
  todo(1);
}

}  // namespace course
