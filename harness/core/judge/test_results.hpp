// Concludes how each test of a suite ended, from what its ranks and workers reported.
#pragma once

#include "types/result.hpp"

namespace torchrepro {

// Returns the tests in the order in which they were collected. A test fails if it fails in any
// process. If a crash or a hang stopped the run, one test is blamed for that, and the tests that
// some process did not finish are `not-run`.
std::vector<TestResult> test_results_of(const Observation& observation);

// Adds the tests of a later process, which ran the tests that an earlier one did not reach.
void add_later_tests(const Result& later, Result& whole);

// Makes a crash or a hang name its test, and list the tests that failed besides.
void name_failed_tests(const std::vector<TestResult>& tests, Failure& failure);

}  // namespace torchrepro
