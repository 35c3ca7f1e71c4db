#include <openacc.h>

#include "cases.h"

#pragma acc routine(exit) seq

enum { count = 1000 };
static int first[count], second[count];

static void missing_wait(void) {
#pragma acc parallel loop copyout(first) async(1)
  for (int i = 0; i < count; ++i) first[i] = 1;
  printf("%d then ", first[0]);
#pragma acc wait(1)
  printf("%d\n", first[0]);
}

static void dependency(void) {
#pragma acc enter data copyin(first)
#pragma acc parallel loop present(first) async(1)
  for (int i = 0; i < count; ++i) first[i] = 1;
  acc_wait_async(1, 2);
#pragma acc parallel loop present(first) async(1)
  for (int i = 0; i < count; ++i) first[i] = 2;
#pragma acc update self(first[0 : count]) async(2)
  acc_wait(2);
  CHECK(first[0] == 1);
}

static void scalars(void) {
  int sum = 0;
  for (int step = 1; step <= 4; ++step) {
#pragma acc serial firstprivate(step) copy(sum) async(1)
    sum += step;
  }
  while (!acc_async_test(1)) continue;
  CHECK(sum == 10);
}

static void free_under_work(void) {
  for (int i = 0; i < count; ++i) first[i] = i;
#pragma acc data copyin(first)
#pragma acc parallel loop copyout(second) async(1)
  for (int i = 0; i < count; ++i) second[i] = first[i];
  // This would be given the block of `first`, had that really been freed.
  static int zeros[count];
  acc_copyin(zeros, sizeof zeros);
#pragma acc wait
  CHECK(memcmp(first, second, sizeof first) == 0);
}

static void kernel_exits(void) {
  printf("before\n");
  int status = 7;
#pragma acc serial async(1)
  if (status != 0) exit(status);
#pragma acc wait
}

int main(int argc, char** argv) {
  CASE(missing_wait)
  CASE(dependency)
  CASE(scalars)
  CASE(free_under_work)
  CASE(kernel_exits)
  return 2;
}
