#pragma once

#include <any>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <tuple>

namespace course {

// Points to a tuple of an event's arguments. Only Emitter<Args...> knows their types.
struct ErasedArguments {
  const void* tuple;
};

// The reference's emitter, compiled once for arguments of any type. --on-reference uses it.
class ErasedEmitter {
 public:
  using Listener = std::move_only_function<void(const ErasedArguments&)>;

  std::uint64_t on(const std::string& event, Listener listener);
  std::uint64_t once(const std::string& event, Listener listener);
  bool off(const std::string& event, std::uint64_t id);
  std::size_t emit(const std::string& event, ErasedArguments arguments);
  [[nodiscard]] std::size_t listener_count(const std::string& event) const;

 private:
  std::any emitter_;  // empty until it is first used
};

}  // namespace course
