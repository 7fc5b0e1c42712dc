#pragma once

namespace torchrepro::cli {

// Parses the command line and returns the subcommand's exit status. Throws UsageError, with no
// message where the parser has printed its own, and Error.
int parse_and_act(int argc, char** argv);

}  // namespace torchrepro::cli
