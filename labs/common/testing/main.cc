// The unit tests' main(), and a listener that gives the grader its evidence.

#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <span>
#include <string>
#include <string_view>

#include "labs/common/grading/receipt.h"
#include "labs/common/testing/model.h"

namespace {

[[gnu::init_priority(101)]] const course::Receipt receipt;

// Writes `listed TITLE`, `passed TITLE` or `failed TITLE`. A case that asserts nothing has no line.
class Witness : public doctest::IReporter {
 public:
  explicit Witness(const doctest::ContextOptions& /*options*/) {}

  void report_query(const doctest::QueryData& query) override {
    for (const doctest::TestCaseData* each : std::span(query.data, query.num_data)) {
      receipt.write(std::string("listed ") + each->m_name);
    }
  }
  void test_case_start(const doctest::TestCaseData& started) override { title_ = started.m_name; }
  void test_case_end(const doctest::CurrentTestCaseStats& stats) override {
    if (stats.numAssertsCurrentTest > 0) {
      receipt.write((stats.testCaseSuccess ? "passed " : "failed ") + title_);
    }
  }
  // doctest is about to print the values that it compared, and would stop at a NUL.
  void log_assert(const doctest::AssertData& assertion) override {
    if (assertion.m_failed) {
      auto& values = const_cast<doctest::String&>(assertion.m_decomp);
      std::string shown;
      for (const char each : std::span(values.c_str(), values.size())) {
        shown += each == '\0' ? "\\x00" : std::string(1, each);
      }
      values = shown.c_str();
    }
  }

  void test_run_start() override {}
  void test_run_end(const doctest::TestRunStats& /*unused*/) override {}
  void test_case_reenter(const doctest::TestCaseData& /*unused*/) override {}
  void test_case_exception(const doctest::TestCaseException& /*unused*/) override {}
  void test_case_skipped(const doctest::TestCaseData& /*unused*/) override {}
  void subcase_start(const doctest::SubcaseSignature& /*unused*/) override {}
  void subcase_end() override {}
  void log_message(const doctest::MessageData& /*unused*/) override {}

 private:
  std::string title_;
};

}  // namespace

REGISTER_LISTENER("witness", 0, Witness);

int main(int argc, char** argv) {
  const std::string_view option = argc == 3 ? argv[1] : "";
  if (option == "--grammar" || option.starts_with("--play")) {
    return course::testing::run_models(option, argv[2], receipt);
  }
  return doctest::Context(argc, argv).run();
}
