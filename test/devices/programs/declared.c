#include <omp.h>
#include <openacc.h>

#include "cases.h"

#pragma omp declare target
int number = 3;
int* pointer = &number;
int zeroed[5000];
const int constants[2] = {8, 9};
int* const constant_pointer = &number;
#pragma omp end declare target

int linked[4] = {1, 2, 3, 4};
#pragma omp declare target link(linked)

#pragma omp declare target
static int double_linked(int index) { return linked[index] *= 2; }
#pragma omp end declare target

// Naming this moves it from the library into the executable.
extern int exported[2];
int read_after_host_writes(void);

static int number_on(int device) {
  int seen = 0;
#pragma omp target device(device) map(from : seen)
  seen = number;
  return seen;
}

static void initial_values(void) {
  number = zeroed[4999] = -1;
  pointer = NULL;
  int sum = 0;
#pragma omp target map(tofrom : sum)
  sum = (*pointer)++ + zeroed[4999] + constants[sum] + (constant_pointer == pointer);
  CHECK(sum == 3 + 0 + 8 + 1);
  CHECK(number == -1 && pointer == NULL);
#pragma omp target update from(number)
  CHECK(number == 4);
}

static void in_library(void) {
  exported[0] = -1;
  CHECK(read_after_host_writes() == 6);
}

static void link_clause(void) {
  int seen = 0;
#pragma omp target data map(to : linked)
  {
#pragma omp target map(alloc : linked) map(from : seen)
    {
      linked[1] = 10;
      double_linked(1);
      seen = linked[1] + double_linked(2);
    }
    CHECK(seen == 26 && linked[1] == 2 && linked[2] == 3);
#pragma omp target update from(linked)
    CHECK(linked[1] == 20 && linked[2] == 6);
  }
  // This takes over the freed block, where the link pointer still points.
  int other[4] = {0};
#pragma omp target data map(tofrom : other)
#pragma omp target
  other[1] = 7;
  CHECK(other[1] == 7 && linked[1] == 20);
}

static void two_devices(void) {
  CHECK(omp_get_num_devices() == 2);
#pragma omp parallel num_threads(4)
  for (int round = 0; round < 500; ++round) {
    const int device = omp_get_thread_num() % 2;
#pragma omp target device(device)
#pragma omp atomic
    number += device + 1;
  }
  CHECK(number == 3 && number_on(0) == 1003 && number_on(1) == 2003);

  acc_set_device_num(1, acc_device_nvidia);
  acc_update_device(&number, sizeof number);
  CHECK(number_on(0) == 1003 && number_on(1) == 3);
}

static void update_during_kernel(void) {
  static volatile int stage;
  // As a number, so that the kernel reaches the host's flag and not a copy.
  volatile size_t stage_address = (size_t)&stage;
  number = 40;
#pragma omp parallel sections num_threads(2)
  {
#pragma omp section
#pragma omp target
    {
      *(volatile int*)stage_address = 1;
      while (*(volatile int*)stage_address != 2) continue;
      number += 2;
    }
#pragma omp section
    {
      while (stage != 1) continue;
#pragma omp target update to(number)
      stage = 2;
    }
  }
  CHECK(number == 40 && number_on(0) == 42);
}

static void shutdown_resets(void) {
  acc_init(acc_device_nvidia);
#pragma omp target
  number = 9;
  acc_shutdown(acc_device_nvidia);
  CHECK(number_on(0) == 3);
}

int main(int argc, char** argv) {
  CASE(initial_values)
  CASE(in_library)
  CASE(link_clause)
  CASE(two_devices)
  CASE(update_during_kernel)
  CASE(shutdown_resets)
  return 2;
}
