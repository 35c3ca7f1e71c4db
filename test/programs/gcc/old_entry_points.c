// The calls of earlier compilers, which libgomp still takes.
#include <assert.h>

#include "gcc_calls.h"

static int a[16], b[16];

static void count_in_first(void* arguments) { ++**(int**)arguments; }

int main(void) {
  void* addresses[] = {a, b};
  size_t sizes[] = {sizeof a, sizeof b};

  GOACC_enter_exit_data(-1, 2, addresses, sizes, (unsigned short[]){TO, ALLOC}, -2, 0);
  GOACC_parallel(-1, count_in_first, 1, addresses, sizes, (unsigned short[]){TO}, 1, 1, 1, -2, 0);
  assert(a[0] == 1);
  GOACC_enter_exit_data(-1, 2, addresses, sizes, (unsigned short[]){FROM, DELETE}, -2, 0);
  assert(a[0] == 0 && !acc_is_present(b, sizeof b));

  // The alignment follows three bits of kind.
  GOMP_target_data(-1, NULL, 2, addresses, sizes, (unsigned char[]){TO | 2 << 3, TO | 7 << 3});
  GOMP_target(-1, count_in_first, NULL, 1, addresses, sizes, (unsigned char[]){TOFROM | 2 << 3});
  assert(a[0] == 0);
  GOMP_target_update(-1, NULL, 1, addresses, sizes, (unsigned char[]){FROM | 2 << 3});
  GOMP_target_end_data();
  GOMP_target(-2, count_in_first, NULL, 1, addresses, sizes, (unsigned char[]){TO});
  assert(a[0] == 2);
}
