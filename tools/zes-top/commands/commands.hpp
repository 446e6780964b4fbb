#pragma once

#include "zes-top/cli/options.hpp"

// The subcommands. Each gives the exit code.
namespace zes::top {

int run(const DoctorCommand& command);
int run(const ExecCommand& command);
int run(const ListCommand& command);
int run(const RecordCommand& command);
int run(const ReplayCommand& command);
int run(const ReportCommand& command);
int run(const ServeCommand& command);

}  // namespace zes::top
