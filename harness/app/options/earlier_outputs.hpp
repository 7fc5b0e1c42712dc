// Removes what an earlier command wrote, so that CI cannot take it for this command's result.
#pragma once

#include "util/text.hpp"

namespace torchrepro::cli {

// Removes the files that `--json` and `--junit` name, if torchrepro wrote them. This reads the
// command line without the parser, because the parser may go on to refuse it.
void remove_earlier_outputs(const Strings& arguments);

}  // namespace torchrepro::cli
