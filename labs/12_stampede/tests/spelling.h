#pragma once

// Steps call their keys and events x, y and z. After `spell_names`, your class is given three names
// that are easier to confuse.

#include <array>
#include <cstddef>
#include <map>
#include <string>

#define SPELLINGS "prefixes|cases|blanks|nuls|long|special"

namespace course::testing {

inline std::string spelled(const std::string& spelling, const std::string& name) {
  using namespace std::string_literals;
  static const std::string kLong(5000, 'n');
  static const std::map<std::string, std::array<std::string, 3>> kNames{
      {"prefixes", {"n", "n.1", ""}},
      {"cases", {"name", "Name", "NAME"}},
      {"blanks", {"n", "n ", " n\r"}},
      {"nuls", {"n\0a"s, "n\0b"s, "n"}},
      {"long", {kLong + "a" + kLong, kLong + "b" + kLong, kLong + "a" + kLong + "a"}},
      {"special", {"error", "*", "loaded"}},
  };
  const std::size_t which = "xyz"s.find(name);
  return spelling.empty() || which == std::string::npos ? name : kNames.at(spelling).at(which);
}

}  // namespace course::testing
