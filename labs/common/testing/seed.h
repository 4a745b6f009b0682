#pragma once

#include <cstdlib>
#include <random>

namespace course::testing {

// The seed that the grader's report shows. Set LAB_SEED to it when you run a test by hand.
inline unsigned graders_seed() {
  const char* number = std::getenv("LAB_SEED");
  return number != nullptr ? static_cast<unsigned>(std::strtoul(number, nullptr, 10)) : 0;
}

// For a random test: numbers that are known to reach the hard cases, and after `known` of those,
// numbers that cannot be learnt.
class Dice {
 public:
  Dice(unsigned seed, unsigned known) : random_(seed), known_(known) {}

  std::minstd_rand::result_type operator()() {
    if (++thrown_ == known_) {
      random_.seed(graders_seed());
    }
    return random_();
  }

 private:
  std::minstd_rand random_;
  unsigned known_;
  unsigned thrown_ = 0;
};

}  // namespace course::testing
