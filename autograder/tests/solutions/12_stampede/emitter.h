#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

namespace course {

template <typename... Args>
class Emitter {
 public:
  enum class Id : std::uint64_t {};
  using Listener = std::move_only_function<void(const Args&...)>;

  Id on(const std::string& event, Listener listener);

  Id once(const std::string& event, Listener listener);

  bool off(const std::string& event, Id id);

  std::size_t emit(const std::string& event, const Args&... args);

  [[nodiscard]] std::size_t listener_count(const std::string& event) const;

 private:
  struct Entry {
    Id id;
    bool once;
    Listener listener;
    bool removed = false;
  };
  using Order = std::list<std::shared_ptr<Entry>>;
  struct Event {
    Order order;  // oldest first
    std::unordered_map<Id, typename Order::iterator> places;
  };

  Id add(const std::string& event, Listener listener, bool once);

  std::map<std::string, Event> events_;
  std::uint64_t last_id_ = 0;
};

template <typename... Args>
auto Emitter<Args...>::add(const std::string& event, Listener listener, bool once) -> Id {
  const Id id{++last_id_};
  Event& to = events_[event];
  to.order.push_back(std::make_shared<Entry>(id, once, std::move(listener)));
  to.places.emplace(id, std::prev(to.order.end()));
  return id;
}

template <typename... Args>
auto Emitter<Args...>::on(const std::string& event, Listener listener) -> Id {
  return add(event, std::move(listener), false);
}

template <typename... Args>
auto Emitter<Args...>::once(const std::string& event, Listener listener) -> Id {
  return add(event, std::move(listener), true);
}

template <typename... Args>
bool Emitter<Args...>::off(const std::string& event, Id id) {
  const auto found = events_.find(event);
  if (found == events_.end()) {
    return false;
  }
  Event& from = found->second;
  const auto place = from.places.find(id);
  if (place == from.places.end()) {
    return false;
  }
  // The listener dies last, when the emitter is in order again.
  const std::shared_ptr<Entry> entry = std::move(*place->second);
  entry->removed = true;
  from.order.erase(place->second);
  from.places.erase(place);
  if (from.order.empty()) {
    events_.erase(found);
  }
  return true;
}

template <typename... Args>
std::size_t Emitter<Args...>::emit(const std::string& event, const Args&... args) {
  const auto found = events_.find(event);
  if (found == events_.end()) {
    return 0;
  }
  // The snapshot is weak, so that off() destroys a listener that is not running at once.
  const Order& order = found->second.order;
  const std::vector<std::weak_ptr<Entry>> snapshot(order.begin(), order.end());
  std::size_t called = 0;
  for (const std::weak_ptr<Entry>& weak : snapshot) {
    const std::shared_ptr<Entry> entry = weak.lock();
    if (!entry || entry->removed) {
      continue;
    }
    if (entry->once) {
      off(event, entry->id);
    }
    ++called;
    entry->listener(args...);
  }
  return called;
}

template <typename... Args>
std::size_t Emitter<Args...>::listener_count(const std::string& event) const {
  const auto found = events_.find(event);
  return found == events_.end() ? 0 : found->second.order.size();
}

}  // namespace course
