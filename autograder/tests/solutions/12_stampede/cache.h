#pragma once

#include <cstddef>
#include <list>
#include <map>
#include <memory>
#include <string>

#include "coalescer.h"
#include "event_loop.h"

namespace course {

class Cache {
 public:
  struct Limits {
    Duration keep_for;  // a value has expired once this long has passed since it was delivered
    Duration timeout;   // for one load
  };

  Cache(EventLoop& loop, Loader loader, Limits limits);
  Cache(const Cache&) = delete;
  Cache& operator=(const Cache&) = delete;

  ~Cache();

  void get(const std::string& key, Waiter waiter);

  void invalidate(const std::string& key);

  [[nodiscard]] std::size_t size() const;

 private:
  struct Entry {
    std::string key;
    std::shared_ptr<const Answer> answer;
    Time expires;
  };

  void keep(const std::string& key, const std::string& value);
  void drop(const std::string& key);
  void sweep();
  void arm();

  EventLoop& loop_;
  Duration keep_for_;
  Coalescer loads_;
  std::list<Entry> by_age_;  // All are kept equally long, so the oldest expires first.
  std::map<std::string, std::list<Entry>::iterator> by_key_;
  Handle sweeper_;  // the only timer; it is due no later than the oldest entry
};

}  // namespace course
