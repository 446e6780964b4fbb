#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <functional>

namespace zes::test {

// Forks, and runs `body` in the child, which exits with its result or is ended after a minute.
inline pid_t start_child(const std::function<int()>& body) {
  const pid_t child = fork();
  if (child != 0) return child;
  alarm(60);
  _exit(body());
}

// The exit code, or 128 plus the signal.
inline int wait_for(pid_t child) {
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) != child) return -1;
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

inline int in_child(const std::function<int()>& body) { return wait_for(start_child(body)); }

}  // namespace zes::test
