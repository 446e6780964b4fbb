// sleepers COUNT PROGRAM...: starts that many processes that sleep, and runs the program. They
// share one memory, and so cost little. Run it in a pid namespace, which ends them.

#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STACK_BYTES = 4096 };

static int sleep_for_good(void* unused) {
  (void)unused;
  for (;;) syscall(SYS_ppoll, NULL, 0L, NULL, NULL, 0L);
  return 0;
}

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  syscall(SYS_getpid);  // binds the symbol, for which a sleeper's stack is too small
  for (long left = strtol(argv[1], NULL, 10); left > 0; --left) {
    char* stack = malloc(STACK_BYTES);
    if (!stack || clone(sleep_for_good, stack + STACK_BYTES, CLONE_VM | SIGCHLD, NULL) < 0) {
      perror("sleepers");
      exit(77);
    }
  }
  const pid_t program = fork();
  if (program == 0) {
    execvp(argv[2], argv + 2);
    perror(argv[2]);
    _exit(1);
  }
  int status = 1;
  waitpid(program, &status, 0);
  return status != 0;
}
