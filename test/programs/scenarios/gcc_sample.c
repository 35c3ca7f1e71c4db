// gcc_sample [fork]: never asks what is present, so it makes the same calls with a device as
// without.
#include <assert.h>
#include <omp.h>
#include <openacc.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

int resident[8];
#pragma omp declare target to(resident)

static int values[100];

// Needs `values` to be present, and copies it back once.
static void count(void) {
  const uint64_t secret = 0x1122334455667788 + (uint64_t)values[1];
#pragma omp target firstprivate(secret) map(resident)
  values[0] += secret != 0;
#pragma omp target update from(values)
}

static void in_openacc(void) {
  uint64_t secret = 0x1122334455667788, other[4] = {0};
  acc_set_device_num(0, acc_get_device_type());
#pragma acc serial copyout(other) async(1)
  other[0] = secret;
#pragma acc wait
  assert(other[0] == secret);
}

int main(int argc, char** argv) {
  in_openacc();
#pragma omp target enter data map(to : values)
  if (argc > 1) {
    const pid_t child = fork();
    if (child == 0) {
      count();
      _exit(values[0] != 1);
    }
    int status = -1;
    assert(waitpid(child, &status, 0) == child && status == 0);
  }
  count();
#pragma omp target nowait map(to : values) depend(out : values)
  values[2]++;
#pragma omp target exit data map(from : values) nowait depend(in : values)
#pragma omp target update to(values) nowait depend(out : values)  // ABSENT
#pragma omp taskwait
  printf("%d %d\n", values[0], values[2]);
  return 0;
}
