#pragma once

#include "zes-top/options.hpp"

// Each gives the exit code. docs/recordings.md is the reference.
namespace zes::top {

int run(const RecordCommand& command);
int run(const ReplayCommand& command);
int run(const ReportCommand& command);

}  // namespace zes::top
