#pragma once

// What the measuring programs share. Each sets itself up and prints "ready". Then, for every line
// on standard input, it does one round of work and prints one JSON object. That lets a driver
// interleave two of them, and take readings between rounds. By hand: `echo | program ...`.

#include <charconv>
#include <cstddef>
#include <cstdio>
#include <exception>
#include <initializer_list>
#include <map>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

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
inline bool parse(std::span<char*> words, Flags& flags) {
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
    if (parse(std::span(argv + 1, argv + argc), flags)) {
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

// `experiment.round()` returns Figures, or throws if the work was not done right. Among them is
// "verified": how many operations it checked.
void serve_rounds(auto&& experiment) {
  std::puts("ready");
  std::fflush(stdout);
  for (int next = std::getchar(); next != EOF; next = std::getchar()) {
    if (next == '\n') {
      const char* before = "{";
      for (const auto& [name, value] : experiment.round()) {
        std::printf("%s\"%s\": %.12g", before, std::string(name).c_str(), value);
        before = ", ";
      }
      std::puts("}");
      std::fflush(stdout);
    }
  }
}

}  // namespace bench
