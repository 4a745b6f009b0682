#include "labs/common/testing/model.h"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <fstream>
#include <iterator>
#include <sstream>
#include <thread>
#include <utility>

#include "labs/common/grading/receipt.h"
#include "labs/common/testing/sockets.h"

namespace course::testing {
namespace {

const Receipt* witness = nullptr;
int most_naps = 2000;

std::map<std::string, MakeModel>& models() {
  static std::map<std::string, MakeModel> all;
  return all;
}

std::unique_ptr<Model> make_model(const std::string& name) {
  if (!models().contains(name)) {
    broke("This lab has no model called " + name + ".");
  }
  return models().at(name)();
}

std::vector<std::string> words_of(const std::string& line) {
  std::istringstream stream(line);
  return {std::istream_iterator<std::string>(stream), {}};
}

// Each level of a body is indented by two more spaces.
void add_step(std::vector<Step>& steps, const std::string& line) {
  std::vector<Step>* level = &steps;
  for (std::size_t depth = line.find_first_not_of(' ') / 2; depth > 0 && !level->empty(); --depth) {
    level = &level->back().body;
  }
  std::vector<std::string> words = words_of(line);
  level->push_back({.verb = words.at(0), .words = {words.begin() + 1, words.end()}, .body = {}});
}

// The first line is `model NAME CHECK...`. An empty line ends each sequence.
void play_file(const char* path) {
  std::ifstream file(path);
  std::string line;
  std::getline(file, line);
  const std::vector<std::string> heading = words_of(line);
  expect(heading.size() > 2, "The file does not begin with `model NAME CHECK`.");
  const std::set<std::string> checks(heading.begin() + 2, heading.end());
  while (file.peek() != EOF) {
    std::vector<Step> steps;
    while (std::getline(file, line) && !line.empty()) {
      add_step(steps, line);
    }
    make_model(heading[1])->play(steps, checks);
    witness->write("played");
  }
}

}  // namespace

long Step::number(std::size_t i) const { return std::stol(words.at(i)); }

void broke(const std::string& sentence) {
  witness->write("broke " + sentence);
  std::printf("%s\n", sentence.c_str());
  std::fflush(stdout);
  std::_Exit(EXIT_FAILURE);
}

void expect_text(std::string_view what, std::string_view found, std::string_view wanted) {
  if (found != wanted) {
    const auto shown = [](std::string_view text) {
      return std::string(text.empty() ? "nothing" : text);
    };
    broke(std::string(what) + " is " + shown(found) + ", and should be " + shown(wanted) + ".");
  }
}

void expect_truth(std::string_view what, bool found, bool wanted) {
  expect_text(what, found ? "true" : "false", wanted ? "true" : "false");
}

void expect_bytes(std::string_view what, std::string_view found, std::string_view wanted) {
  if (found != wanted) {
    const auto right = std::ranges::mismatch(found, wanted).in1 - found.begin();
    broke(std::string(what) + " has " + std::to_string(found.size()) +
          " bytes, of which the first " + std::to_string(right) + " are right. It should have " +
          std::to_string(wanted.size()) + ".");
  }
}

void await(const std::function<std::string()>& unmet) {
  constexpr int kTriesAwake = 30;
  for (int tries = 0;; ++tries) {
    const std::string sentence = unmet();
    if (sentence.empty()) {
      return;
    }
    if (tries > kTriesAwake + most_naps) {
      broke(sentence);
    }
    std::this_thread::sleep_for(std::chrono::microseconds(tries < kTriesAwake ? 1 : 1000));
  }
}

Token token(bool& gone) {
  return {&gone, [](bool* flag) { *flag = true; }};
}

std::vector<std::string> Model::grammar() const {
  std::vector<std::string> lines{effort_};
  for (const auto& [name, verb] : verbs_) {
    lines.push_back(verb.description);
  }
  for (const std::string& each : sweeps_) {
    std::ranges::replace(lines.emplace_back(each), '\n', ';');
  }
  return lines;
}

void Model::on(const char* form, int place, int weight, Action action) {
  const std::string_view text = form;
  verbs_[std::string(text.substr(0, text.find(' ')))] = {
      .description =
          part_ + " " + std::to_string(place) + " " + std::to_string(weight) + " " + form,
      .action = std::move(action)};
}

void Model::sweep(std::string_view pattern) {
  sweeps_.push_back(("* " + part_ + " ").append(pattern));
}

void Model::effort(int sequences, int repeats) {
  effort_ = std::to_string(sequences) + " " + std::to_string(repeats);
}

void Model::play(std::span<const Step> steps, const std::set<std::string>& checks) {
  checks_ = &checks;
  try {
    for (const Step& step : steps) {
      carry_out(step);
      verify();
    }
    finish();
  } catch (const std::exception& error) {
    broke(std::string("An exception came out of it: ") + error.what() + ".");
  } catch (...) {
    broke("An exception that a callback threw came out in the wrong place.");
  }
  fuel_ = 0;
}

void Model::play_body(const Step& step) {
  if (step.body.empty()) {
    return;
  }
  ++callbacks_;
  const Token afterwards(nullptr, [this](void*) { --callbacks_; });
  for (const Step& inner : step.body) {
    if (fuel_ > 0) {
      --fuel_;
      carry_out(inner);
    }
  }
}

void Model::carry_out(const Step& step) {
  if (step.verb == "repeat") {
    for (long left = step.number(0); left > 0 && (callbacks_ == 0 || fuel_ > 0); --left) {
      fuel_ -= callbacks_ == 0 ? 0 : 1;
      for (const Step& inner : step.body) {
        carry_out(inner);
      }
    }
  } else {
    verbs_.at(step.verb).action(step);
  }
}

std::string Model::some_bytes(std::size_t count) {
  static const std::string cycle = pattern(16381);  // a prime, so no buffer's size is a multiple
  std::string bytes;
  bytes.reserve(count);
  while (bytes.size() < count) {
    const std::size_t piece = std::min(count - bytes.size(), cycle.size() - position_);
    bytes.append(cycle, position_, piece);
    position_ = (position_ + piece) % cycle.size();
  }
  return bytes;
}

void register_model(const char* name, MakeModel make) noexcept { models()[name] = make; }

int run_models(std::string_view option, const char* argument, const Receipt& receipt) {
  witness = &receipt;
  if (option == "--grammar") {
    for (const std::string& line : make_model(argument)->grammar()) {
      receipt.write(line);
    }
    return 0;
  }
  const char* slowness = std::getenv("LAB_SLOWNESS");  // as the grader has measured it
  most_naps = (option == "--play-quickly" ? 30 : most_naps) *
              (slowness != nullptr ? std::stoi(slowness) : 1);
  play_file(argument);
  return 0;
}

}  // namespace course::testing
