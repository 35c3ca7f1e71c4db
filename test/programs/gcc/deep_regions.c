// Regions of both models, on both devices and the host, nested far deeper than people write them.
#include <assert.h>
#include <openacc.h>

enum { DEPTH = 40 };

static int levels[DEPTH][4];

static void descend(int depth) {
  if (depth == DEPTH) return;
  int* level = levels[depth];
  if (depth % 3 == 0) {
#pragma acc data copy(level[0 : 4])
    {
      descend(depth + 1);
#pragma acc serial present(level[0 : 4])
      level[0] = depth;
    }
  } else {
#pragma omp target data map(level[0 : 4]) device(depth % 2) if (depth % 5 != 1)
    {
      descend(depth + 1);
#pragma omp target device(depth % 2) if (depth % 5 != 1)
      level[0] = depth;
    }
  }
}

int main(void) {
  descend(0);
  for (int depth = 0; depth < DEPTH; depth++) assert(levels[depth][0] == depth);
}
