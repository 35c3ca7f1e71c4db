// dimensions rectangle|section: makes one transfer of 65 dimensions, which is past a trace's limit.
#include "check.h"

#define FOUR(x) x x x x
#define SIXTY_THREE(x) FOUR(FOUR(x x x)) FOUR(x x x) x x x

static char a SIXTY_THREE([1])[2][2];

int main(int argc, char** argv) {
  enum { DIMENSIONS = 65 };
  CHECK(argc == 2);
#pragma omp target enter data map(to : a)
  if (argv[1][0] == 's') {
#pragma omp target update to(a SIXTY_THREE([0:1])[0 : 2][0 : 1])
  } else {
    size_t ones[DIMENSIONS], zeros[DIMENSIONS] = {0};
    for (int i = 0; i < DIMENSIONS; i++) ones[i] = 1;
    CHECK(omp_target_memcpy_rect(omp_target_alloc(1, 0), a, 1, DIMENSIONS, ones, zeros, zeros, ones,
                                 ones, 0, omp_get_initial_device()) == 0);
  }
  puts("finished");
  return 0;
}
