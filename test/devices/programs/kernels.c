#include <omp.h>
#include <openacc.h>
#include <stdint.h>

#include "cases.h"

static void scale_with_openacc(int* value) {
#pragma acc parallel present(value[0 : 1])
  *value *= 10;
}

static void separate_memory(void) {
  // libgomp refuses to start OpenACC on a device that OpenMP has started.
  acc_init(acc_device_nvidia);
  int value = 1;
#pragma omp target data map(to : value)
  {
#pragma omp target map(tofrom : value) nowait
    value += 1;
#pragma omp taskwait
    scale_with_openacc(&value);
    CHECK(value == 1);
#pragma omp target update from(value)
  }
  CHECK(value == 20);
}

static void allocation(void) {
  CHECK(acc_get_device_type() == acc_device_nvidia);
  const size_t before = acc_get_property(0, acc_device_nvidia, acc_property_free_memory);
  void* block = acc_malloc(4096);
  CHECK((uintptr_t)block % 256 == 0);
  CHECK(acc_get_property(0, acc_device_nvidia, acc_property_free_memory) <= before - 4096);
  acc_free(block);
  CHECK(acc_get_property(0, acc_device_nvidia, acc_property_free_memory) == before);
  CHECK(omp_target_alloc(0, 0) != NULL);
  CHECK(omp_target_alloc(SIZE_MAX / 2, 0) == NULL);
}

static void fresh_team(void) {
  CHECK(omp_get_num_devices() == 1);
  const int initial = omp_get_max_threads();
  omp_set_num_threads(initial + 5);
#pragma omp parallel num_threads(2)
  {
    int level = -1, threads = -1, limit = -1;
#pragma omp target map(from : level, threads, limit) thread_limit(3)
    {
      level = omp_get_level();
      threads = omp_get_max_threads();
      limit = omp_get_thread_limit();
    }
    CHECK(level == 0 && threads == initial && limit == 3);
    CHECK(omp_get_level() == 1);
  }
}

static void kernel_exits(void) {
  printf("before\n");
#pragma omp target
  exit(7);
}

int main(int argc, char** argv) {
  CASE(separate_memory)
  CASE(allocation)
  CASE(fresh_team)
  CASE(kernel_exits)
  return 2;
}
