#pragma once

// What runs in the renderer: a "page" that calls fetch(), and prints what comes of it.

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <boost/crc.hpp>
#include <chrono>
#include <cstddef>
#include <cstdio>
#include <map>
#include <memory>
#include <sstream>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <utility>

#include "event_loop.h"
#include "fetcher.h"
#include "labs/common/callback.h"
#include "labs/common/eintr.h"
#include "labs/common/error.h"
#include "labs/common/fd.h"

namespace course {

class Page {
 public:
  // `is_driven`: it reports to the grader, and not to a person.
  Page(EventLoop& loop, Fetcher& fetcher, bool is_driven)
      : loop_(loop), fetcher_(fetcher), is_driven_(is_driven) {}

  // Unless `reads`, it leaves the body unread until it is told to read it.
  void fetch(const std::string& name, const std::string& url, Duration timeout, bool reads = true) {
    const auto load = std::make_shared<Load>(name);
    loads_[name] = load;
    load->reads = reads;
    fetcher_.fetch(url, {.timeout = timeout, .signal = load->stop.get_token()})
        .when_settled([this, load](const Outcome<Response>& response) {
          if (!response) {
            return report_end(*load, "failed " + message_of(response.error()));
          }
          load->response = *response;
          if (is_driven_) {
            eintr::print_line(load->name + " status " + std::to_string(response->status));
          }
          if (load->reads) {
            read(load);
          }
        });
  }

  // Obeys lines that are typed or piped to it. NAME is any word, and MS is a timeout.
  //
  //   fetch NAME URL [MS]    fetches, and reads the body
  //   hold NAME URL [MS]     fetches, and leaves the body unread
  //   read NAME              reads a body that was held
  //   abort NAME
  void take_commands() {
    Fd input(check("fcntl", ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)));
    if (struct stat about{}; ::fstat(input.get(), &about) == 0 && S_ISREG(about.st_mode)) {
      throw std::invalid_argument("epoll cannot watch a file: pipe the commands in, with cat");
    }
    commands_ = loop_.watch(std::move(input), kReadable, [this](Events) {
      std::array<char, 65536> chunk;
      const auto read_chunk = [&] { return ::read(STDIN_FILENO, chunk.data(), chunk.size()); };
      const ssize_t got = check("read", eintr::retry(read_chunk));
      if (got == 0) {
        loop_.close(commands_);
      }
      typed_.append(chunk.data(), static_cast<std::size_t>(got));
      for (std::size_t end = 0; (end = typed_.find('\n')) != std::string::npos;) {
        obey(typed_.substr(0, end));
        typed_.erase(0, end + 1);
      }
    });
    eintr::print_line("ready");
  }

  // Whether every fetch has had its whole response.
  [[nodiscard]] bool is_whole() const { return loads_.empty() && !has_failed_; }

 private:
  struct Load {
    explicit Load(std::string its_name) : name(std::move(its_name)) {}

    std::string name;
    std::stop_source stop;
    Response response{};
    bool reads = true;
    std::size_t bytes = 0;
    boost::crc_32_type checksum;
  };

  void obey(const std::string& line) {
    std::istringstream words(line);
    std::string verb, name, url;
    long ms = 30'000;
    words >> verb >> name >> url >> ms;
    const auto found = loads_.find(name);
    const std::shared_ptr<Load> load = found == loads_.end() ? nullptr : found->second;
    if (verb == "fetch" || verb == "hold") {
      fetch(name, url, std::chrono::milliseconds(ms), verb == "fetch");
    } else if (load && verb == "abort") {
      load->stop.request_stop();
    } else if (load && verb == "read" && !std::exchange(load->reads, true) && load->response.body) {
      read(load);
    } else if (verb != "read" && verb != "abort") {
      std::fputs("The commands are fetch, hold, read and abort: see given/page.h.\n", stderr);
    }
  }

  void read(const std::shared_ptr<Load>& load) {
    load->response.body->read().when_settled([this, load](const Outcome<std::string>& bytes) {
      if (!bytes) {
        report_end(*load, "failed " + message_of(bytes.error()));
      } else if (bytes->empty()) {
        const std::string size = std::to_string(load->bytes);
        report_end(*load, is_driven_
                              ? "done " + size + " " + std::to_string(load->checksum.checksum())
                              : std::to_string(load->response.status) + ", " + size + " bytes");
      } else {
        load->bytes += bytes->size();
        load->checksum.process_bytes(bytes->data(), bytes->size());
        read(load);
      }
    });
  }

  void report_end(const Load& load, const std::string& how) {
    has_failed_ = has_failed_ || how.starts_with("failed");
    std::array<char, 32> when{};
    if (!is_driven_) {
      const std::chrono::duration<double> taken = loop_.now() - began_;
      std::snprintf(when.data(), when.size(), "%6.2f s  ", taken.count());
    }
    eintr::print_line(when.data() + load.name + " " + how);
    loads_.erase(load.name);
  }

  EventLoop& loop_;
  Fetcher& fetcher_;
  bool is_driven_;
  bool has_failed_ = false;
  Time began_ = loop_.now();
  std::map<std::string, std::shared_ptr<Load>> loads_;
  Handle commands_;
  std::string typed_;
};

}  // namespace course
