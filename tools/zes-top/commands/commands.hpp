#pragma once

#include <span>

#include "zes-top/cli/options.hpp"
#include "zes-top/model/sample.hpp"

// The subcommands. Those that give a number choose their own exit code.
namespace zes::top {

Result<> run(const MonitorCommand& command);
Result<> run(const ListCommand& command);
Result<> run(const ServeCommand& command);
Result<> run(const RecordCommand& command);
Result<> run(const ReplayCommand& command);
Result<> run(const ReportCommand& command);
Result<> run(const ImportCommand& command);
Result<> run(const AdviseCommand& command);
int run(const DoctorCommand& command);
int run(const ExecCommand& command);

// `words` begin with the command's name.
Result<> run_intel_gpu_top(std::span<char*> words);

}  // namespace zes::top
