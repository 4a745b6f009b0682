#pragma once

// What the measuring programs share. Each sets itself up and prints "ready". Then, for every line
// on standard input, it does one round of work and prints one JSON object. That lets a driver take
// readings between rounds. A line may hold flags, which then stay so. By hand: `echo | program
// ...`.

#include <charconv>
#include <cstddef>
#include <cstdio>
#include <exception>
#include <initializer_list>
#include <iostream>
#include <iterator>
#include <map>
#include <span>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace bench {

using Figures = std::map<std::string_view, double>;

// Each is given as `--name NUMBER`.
using Flags = std::map<std::string_view, std::size_t>;

inline void require(bool holds, const char* otherwise) {
  if (!holds) {
    throw std::runtime_error(otherwise);
  }
}

// Overwrites the defaults in `flags`. Returns false for wrong usage.
inline bool parse(std::span<const std::string> words, Flags& flags) {
  for (; words.size() >= 2 && flags.contains(words[0]); words = words.subspan(2)) {
    const std::string_view text = words[1];
    const auto [end, error] = std::from_chars(text.begin(), text.end(), flags.at(words[0]));
    if (error != std::errc{} || end != text.end()) {
      return false;
    }
  }
  return words.empty();
}

// The body of main(). Returns 2 for wrong usage, and 1 after printing an exception from `body`.
inline int run_program(int argc, char** argv, void (*body)(const Flags&),
                       std::initializer_list<Flags::value_type> defaults) {
  try {
    Flags flags = defaults;
    if (parse(std::vector<std::string>(argv + 1, argv + argc), flags)) {
      body(flags);
      return 0;
    }
    std::fprintf(stderr, "usage: %s", argv[0]);
    for (const auto& [name, value] : defaults) {
      std::fprintf(stderr, " [%s %zu]", std::string(name).c_str(), value);
    }
    std::fputs("\nIt does one round for each line on standard input.\n", stderr);
    return 2;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s: %s\n", argv[0], error.what());
    return 1;
  }
}

// `experiment.round(flags)` returns Figures, or throws if the work was not done right. Among them
// is "verified": how many operations it checked.
void serve_rounds(auto&& experiment, Flags flags, const std::string& greeting = "ready") {
  std::puts(greeting.c_str());
  std::fflush(stdout);
  for (std::string line; std::getline(std::cin, line);) {
    std::istringstream text(line);
    const std::vector<std::string> words(std::istream_iterator<std::string>(text), {});
    require(parse(words, flags), "a round takes the same flags as the program");
    const char* before = "{";
    for (const auto& [name, value] : experiment.round(flags)) {
      std::printf("%s\"%s\": %.12g", before, std::string(name).c_str(), value);
      before = ", ";
    }
    std::puts("}");
    std::fflush(stdout);
  }
}

}  // namespace bench
