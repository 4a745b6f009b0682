// The contract of Buffer.

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

#include "buffer.h"
#include "labs/common/testing/model.h"

namespace course::testing {
namespace {

class BufferModel : public Model {
 public:
  BufferModel() {
    effort(60, 300);
    part("buffer");
    on("append 0..200000", kOutside, 4, [this](const Step& s) { append(s.size(0)); });
    on("append_a_little 0..100", kOutside | kRepeated, 2,
       [this](const Step& s) { append(s.size(0)); });
    on("consume 0..200000", kOutside | kRepeated, 4, [this](const Step& s) { consume(s.size(0)); });
    on("consume_all_but 0..5000", kOutside, 2,
       [this](const Step& s) { consume(held().size() - std::min(held().size(), s.size(0))); });
    on("consume_half", kOutside, 1, [this](const Step&) { consume(held().size() / 2); });
    // Over a megabyte is held, or less. It comes in few pieces, as append() may copy all of it.
    sweep(R"(
        append 200000
        append {20|200000}
        append {20|200000}
        append {20|200000}
        append {20|200000}
        append {20|200000}
        {consume 1|consume 65536|consume_half|consume_all_but 1|consume_all_but 0}
        {append 0|append 200000}
        consume_half
        append 5000
        consume_all_but 0
        append 5)");
    sweep(R"(
        repeat 5000
          append_a_little {1|100}
        repeat 1100
          consume {0|1|3}
        append 5)");
  }

 private:
  [[nodiscard]] std::string_view held() const { return std::string_view(appended_).substr(gone_); }

  void append(std::size_t count) {
    const std::string bytes = some_bytes(count);
    buffer_.append(bytes);
    appended_ += bytes;
  }

  void consume(std::size_t count) {
    count = std::min(count, held().size());
    buffer_.consume(count);
    gone_ += count;
  }

  void verify() override {
    expect_bytes("bytes()", buffer_.bytes(), held());
    expect_number("size()", buffer_.size(), held().size());
    expect_truth("empty()", buffer_.empty(), held().empty());
  }

  Buffer buffer_;
  std::string appended_;
  std::size_t gone_ = 0;
};

const Registered<BufferModel> registered("Buffer");

}  // namespace
}  // namespace course::testing
