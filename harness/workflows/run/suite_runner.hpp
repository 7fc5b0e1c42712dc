// Runs a suite to its end, in as many processes as its crashes and hangs make necessary.
#pragma once

#include "run/run_settings.hpp"

namespace torchrepro {

// Runs and judges a cell. If one test of a plain target crashes or hangs, the target starts again
// without the tests that have run. The result has the first process's verdict, and every test.
Result run_every_test(Executor& executor, const Cell& cell, const Attempt& attempt,
                      const RunSettings& settings, Status& status);

// Returns the same cell, narrowed to the tests with these ids. No id means every test. The ids come
// from `earlier`.
Cell with_only_tests(const Cell& cell, const Strings& ids, const Result& earlier);

}  // namespace torchrepro
