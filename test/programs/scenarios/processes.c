// processes MODE: maps an array, and starts or becomes other processes while it is mapped.
#include <errno.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

static int a[16];

// Relies on `a` being present, and copies it back once.
static void use_mapping(void) {
  const int before = a[0];
#pragma omp target map(present, alloc : a)
  a[0]++;
#pragma omp target update from(a)
  CHECK(a[0] == before + 1);
}

static void wait_for(pid_t child) {
  int status = -1;
  CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

static void descend(int generations) {
  if (generations == 0) return;
  const pid_t child = fork();
  if (child == 0) {
    use_mapping();
    descend(generations - 1);
    _exit(0);
  }
  wait_for(child);
}

static void become(const char* program) { execl(program, program, "alone", (char*)NULL); }

int main(int argc, char** argv) {
  CHECK(argc == 2);
  const char* mode = argv[1];
  if (strcmp(mode, "idle") == 0) return 0;
#pragma omp target enter data map(to : a)
  if (strcmp(mode, "child") == 0) descend(1);
  if (strcmp(mode, "grandchild") == 0) descend(2);
  if (strcmp(mode, "exec") == 0) become(argv[0]);
  if (strcmp(mode, "failed_exec") == 0) {
    become("./no-such-program");
    CHECK(errno == ENOENT);
  }
  if (strcmp(mode, "fork_exec") == 0) {
    const pid_t child = fork();
    if (child == 0) {
      become(argv[0]);
      _exit(1);
    }
    wait_for(child);
  }
  use_mapping();
#pragma omp target exit data map(release : a)
  puts(mode);
  return 0;
}
