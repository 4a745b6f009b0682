#pragma once

#include <cstddef>
#include <deque>
#include <string>
#include <string_view>
#include <utility>

#include "labs/common/testing/model.h"

namespace course::testing {

// For the models: what a client should get from the server, and how much of it has come.
class Transcript {
 public:
  void owe(std::string name, std::string bytes) {
    total_ += bytes.size();
    parts_.emplace_back(std::move(name), std::move(bytes));
  }

  // A refusal's status is promised, and its fields and its body are not.
  void owe_refusal(int status) {
    owe("the response with status " + std::to_string(status), "HTTP/1.1 " + std::to_string(status));
    rest_is_free_ = true;
  }

  void receive(const std::string& who, std::string_view bytes) {
    while (!bytes.empty() && (!parts_.empty() || !rest_is_free_)) {
      if (parts_.empty()) {
        broke(who + " got " + describe(bytes) + ", when it should get nothing more.");
      }
      const std::string_view wanted =
          std::string_view(parts_.front().second).substr(place_, bytes.size());
      if (!bytes.starts_with(wanted)) {
        broke(who + " got " + (place_ == 0 ? describe(bytes) : "wrong bytes") + " in place of " +
              next() + ".");
      }
      bytes.remove_prefix(wanted.size());
      received_ += wanted.size();
      if (place_ += wanted.size(); place_ == parts_.front().second.size()) {
        parts_.pop_front();
        place_ = 0;
      }
    }
  }

  [[nodiscard]] std::size_t outstanding() const { return total_ - received_; }
  [[nodiscard]] const std::string& next() const { return parts_.front().first; }

 private:
  static std::string describe(std::string_view bytes) {
    if (bytes.starts_with("HTTP/1.1 ")) {
      return "a response with status " + std::string(bytes.substr(9, 3));
    }
    const auto byte = [&](std::size_t i) { return i < bytes.size() ? bytes[i] & 0xff : 0; };
    const std::string size = byte(1) < 126 ? " of " + std::to_string(byte(1)) + " bytes" : "";
    switch (byte(0)) {
      case 0x81:
        return "a text message" + size;
      case 0x82:
        return "a binary message" + size;
      case 0x88:
        return "a Close frame with code " + std::to_string(byte(2) * 256 + byte(3));
      case 0x89:
        return "a Ping" + size;
      case 0x8a:
        return "a Pong" + size;
      default:
        return "bytes that begin no frame";
    }
  }

  std::deque<std::pair<std::string, std::string>> parts_;
  std::size_t place_ = 0;  // in the first of them
  std::size_t total_ = 0;
  std::size_t received_ = 0;
  bool rest_is_free_ = false;
};

}  // namespace course::testing
