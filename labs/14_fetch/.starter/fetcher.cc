#include "fetcher.h"

#include <cstddef>

// For the gaps below.
#include "labs/common/todo.h"

namespace course {

using enum Message::Kind;

Promise<Response> Fetcher::fetch(const std::string& url, const FetchOptions& options) {
  todo(2);
}

void Fetcher::on_message(const Message& message) {
  todo(2);
}

void Fetcher::on_network_gone() {
  todo(2);
}

}  // namespace course
