#include "labs/common/http/response_parser.h"

#include <boost/beast/http/parser.hpp>
#include <cstddef>
#include <utility>

namespace course {
namespace {

namespace http = boost::beast::http;

constexpr std::size_t kLongestHead = 65536;

// A body as Beast wants one described. Its own string_body would reserve the whole length at once.
struct Pieces {
  using value_type = std::string;

  struct reader {
    reader(auto& /*head*/, value_type& into) : body(into) {}
    void init(const auto& /*length*/, boost::system::error_code& error) { error = {}; }
    void finish(boost::system::error_code& error) { error = {}; }
    std::size_t put(boost::asio::const_buffer piece, boost::system::error_code& error) {
      error = {};
      body.append(static_cast<const char*>(piece.data()), piece.size());
      return piece.size();
    }

    value_type& body;
  };
};

struct Parser : http::response_parser<Pieces> {
  Parser() {
    header_limit(kLongestHead);
    body_limit(boost::none);
  }
};

}  // namespace

struct ResponseParser::Parts {
  std::unique_ptr<Parser> parser = std::make_unique<Parser>();
  std::string unparsed;
  bool begun = false;
  bool told_status = false;
};

ResponseParser::ResponseParser() : parts_(std::make_unique<Parts>()) {}
ResponseParser::ResponseParser(ResponseParser&&) noexcept = default;
ResponseParser& ResponseParser::operator=(ResponseParser&&) noexcept = default;
ResponseParser::~ResponseParser() = default;

ResponseParser::Progress ResponseParser::feed(std::string_view bytes) {
  auto& [parser, unparsed, begun, told_status] = *parts_;
  begun = begun || !bytes.empty();
  std::string_view rest = unparsed.append(bytes);
  Progress progress;
  boost::system::error_code error;
  while (!rest.empty() && !error && !parser->is_done()) {
    rest.remove_prefix(parser->put(boost::asio::buffer(rest), error));
    if (parser->is_header_done() && !told_status) {
      const int status = static_cast<int>(parser->get().result_int());
      if (status / 100 == 1) {
        parser = std::make_unique<Parser>();
      } else {
        progress.status = status;
        told_status = true;
      }
    }
  }
  progress.body = std::exchange(parser->get().body(), {});
  if (parser->is_done()) {
    progress.state = parser->keep_alive() && rest.empty() ? State::kKeepAlive : State::kLast;
  } else if ((error && error != http::error::need_more) || rest.size() > kLongestHead) {
    progress.state = State::kMalformed;
  }
  unparsed = std::string(rest);
  return progress;
}

bool ResponseParser::has_begun() const { return parts_->begun; }

bool ResponseParser::ends_with_the_stream() const {
  return parts_->told_status && parts_->parser->need_eof();
}

}  // namespace course
