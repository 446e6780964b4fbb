#pragma once

#include <span>

// intel_gpu_top's flags and output, drawn from zes-top's samples.
namespace zes::top::igt {

// If `argv` calls intel_gpu_top, as a subcommand or through a symlink, the words from that name on.
// Otherwise none.
std::span<char*> own_words(std::span<char*> argv);

// Gives the exit code.
int run(std::span<char*> words);

}  // namespace zes::top::igt
