// The calls of classic Flang that libomptarget still exports, with dependences where they take any.
// The other two of them register and unregister this program's image.
#include "calls.h"
#include "check.h"

static double a[100];

// libomp's kmp_depend_info.
static struct {
  void* address;
  size_t bytes;
  unsigned char in_and_out;
} dependence = {a, sizeof a, 3};
#define DEPENDS 1, &dependence, 0, NULL

static Items list;

static void take_first(int count, int64_t type) { list = one_item(a, a, 8 * count, type); }

int main(int argc, char** argv) {
  if (!argv[argc - 1]) {
#pragma omp target map(a)
    (void)0;
  }
  void* kernel = only_kernel();

  take_first(100, TO);
  __tgt_target_data_begin(DEFAULT_DEVICE, ITEMS(&list));
  take_first(10, TO | ALWAYS);
  __tgt_target_data_begin_nowait(DEFAULT_DEVICE, ITEMS(&list), DEPENDS);
  take_first(100, TO | FROM | TARGET_PARAM);
  CHECK(!__tgt_target(DEFAULT_DEVICE, kernel, ITEMS(&list)));
  take_first(20, FROM | ALWAYS | TARGET_PARAM);
  CHECK(!__tgt_target_nowait(DEFAULT_DEVICE, kernel, ITEMS(&list), DEPENDS));
  take_first(30, FROM);
  __tgt_target_data_update(DEFAULT_DEVICE, ITEMS(&list));
  take_first(100, FROM);
  __tgt_target_data_end_nowait(DEFAULT_DEVICE, ITEMS(&list), DEPENDS);
  __tgt_target_data_end(DEFAULT_DEVICE, ITEMS(&list));
  take_first(40, TO | TARGET_PARAM);
  CHECK(!__tgt_target_teams(DEFAULT_DEVICE, kernel, ITEMS(&list), 1, 0));
  take_first(50, FROM | TARGET_PARAM);
  CHECK(!__tgt_target_teams_nowait(DEFAULT_DEVICE, kernel, ITEMS(&list), 1, 0, DEPENDS));
  return 0;
}
