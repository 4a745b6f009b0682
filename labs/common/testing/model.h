#pragma once

// A model is a class's contract, written so that it can be run. It names the steps that a test may
// take, carries each out on your class, and says whether the outcome is one that the header allows.
// The grader makes up the sequences of steps. docs/exploring.md explains them.

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace course {
class Receipt;
}

namespace course::testing {

// One line of a sequence, such as `after a 5`. The lines that are indented under it are its body.
struct Step {
  std::string verb;
  std::vector<std::string> words;
  std::vector<Step> body;

  const std::string& operator[](std::size_t i) const { return words.at(i); }
  [[nodiscard]] long number(std::size_t i) const;
  [[nodiscard]] std::size_t size(std::size_t i) const { return number(i); }
};

// Where the grader may put a step. A step that makes no sense when its turn comes does nothing.
enum Place : std::uint8_t {
  kOutside = 1,  // not in a callback
  kInside = 2,   // in a callback
  kAnywhere = kOutside | kInside,
  kRepeated = 4,  // under `repeat N`, so it must be cheap
  kFirst = 8,     // before all others, to set the scene
};

// Ends the program, with a sentence that says what your code did and what it should have done.
[[noreturn]] void broke(const std::string& sentence);

inline void expect(bool kept, const char* otherwise) {
  if (!kept) {
    broke(otherwise);
  }
}

// "`what` is `found`, and should be `wanted`", unless they are equal.
void expect_truth(std::string_view what, bool found, bool wanted);
void expect_text(std::string_view what, std::string_view found, std::string_view wanted);
void expect_bytes(std::string_view what, std::string_view found, std::string_view wanted);
void expect_number(std::string_view what, std::integral auto found, std::integral auto wanted) {
  if (std::cmp_not_equal(found, wanted)) {
    expect_text(what, std::to_string(found), std::to_string(wanted));
  }
}

// For what another thread or TCP will do. It calls `unmet` until that returns "", and gives up with
// its last sentence after two seconds of sleep.
void await(const std::function<std::string()>& unmet);

// Something for a callback to capture. `gone` becomes true when that is destroyed.
using Token = std::shared_ptr<void>;
Token token(bool& gone);

class Model {
 public:
  using Action = std::function<void(const Step&)>;

  Model() = default;
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;
  virtual ~Model() = default;

  // One line for each kind of step: its check, place, weight and form. Then one for each sweep.
  [[nodiscard]] std::vector<std::string> grammar() const;

  void play(std::span<const Step> steps, const std::set<std::string>& checks);

 protected:
  // The steps that are declared after this belong to that check.
  void part(const char* check) { part_ = check; }

  // Declares a step. In `form`, `1..9` is a number, `a|b` is a choice, and a last `...` is a body.
  // A step with a `weight` of 3 or more is in nearly every sequence.
  void on(const char* form, int place, int weight, Action action);

  // Declares sequences that are not left to chance, one step to a line. `{x|y}` stands for x and
  // for y, and every combination is played. Braces with the same text in them make the same choice.
  // A choice may be empty, or have several lines, each ended by `;`.
  void sweep(std::string_view pattern);

  // How many sequences each check tries, and the most that `repeat` may ask for.
  void effort(int sequences, int repeats = 0);

  // Called after each step that is not in a callback, and after the last.
  virtual void verify() {}
  virtual void finish() {}

  // Call it from the callback that `step` made.
  void play_body(const Step& step);

  // Whether that check's promises are being tested.
  [[nodiscard]] bool covers(const char* check) const { return checks_->contains(check); }

  // The next bytes of a stream that has every value.
  std::string some_bytes(std::size_t count);

 private:
  struct Verb {
    std::string description;
    Action action;
  };

  void carry_out(const Step& step);

  std::map<std::string, Verb> verbs_;
  std::vector<std::string> sweeps_;
  std::string part_;
  std::string effort_;
  const std::set<std::string>* checks_ = nullptr;
  std::size_t position_ = 0;
  int callbacks_ = 0;  // that are taking steps now
  int fuel_ = 3000;    // Callbacks take this many steps in all, so every sequence ends.
};

using MakeModel = std::unique_ptr<Model> (*)();
void register_model(const char* name, MakeModel make) noexcept;

// Define one beside each model, under the name that lab.toml gives it.
template <typename Which>
struct Registered {
  explicit Registered(const char* name) noexcept {
    register_model(name, [] -> std::unique_ptr<Model> { return std::make_unique<Which>(); });
  }
};

// What the unit tests' program does with `--grammar MODEL`, or with `--play` or `--play-quickly`
// and a file.
int run_models(std::string_view option, const char* argument, const Receipt& receipt);

}  // namespace course::testing
