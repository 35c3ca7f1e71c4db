// Strided updates in two and three dimensions move the runtime's pieces, right or wrong.
#include <string.h>

#include "check.h"

static int plane[6][8], cube[4][5][6];

// Counts the cells that an update brought back, and clears them for the next one.
static int arrived(void* cells, size_t size) {
  int count = 0;
  for (size_t i = 0; i < size / sizeof(int); i++) count += ((int*)cells)[i];
  memset(cells, 0, size);
  return count;
}
#define ARRIVED(array) arrived(array, sizeof(array))

int main(void) {
#pragma omp target enter data map(alloc : plane, cube)
#pragma omp target
  {
    for (int i = 0; i < 48; i++) plane[i / 8][i % 8] = 1;
    for (int i = 0; i < 120; i++) cube[i / 30][i / 6 % 5][i % 6] = 1;
  }
#pragma omp target update from(plane[0 : 3 : 2][0 : 4 : 2])
  CHECK(ARRIVED(plane) == 12);
#pragma omp target update from(plane[0 : 2 : 3][0 : 3 : 2])
  CHECK(ARRIVED(plane) == 6);
#pragma omp target update from(plane[1 : 2][2 : 3])
  CHECK(ARRIVED(plane) == 2);  // one cell a row, not three
#pragma omp target update from(plane[0 : 3 : 2][0 : 8])
  CHECK(ARRIVED(plane) == 3);  // one cell a row, not eight
#pragma omp target update from(cube[0 : 2 : 2][0 : 2 : 3][0 : 2 : 4])
  CHECK(ARRIVED(cube) == 8);
#pragma omp target update from(cube[1 : 2][1 : 3][1 : 1], plane[0 : 6][7 : 1])
  CHECK(ARRIVED(cube) == 6 && ARRIVED(plane) == 6);
#pragma omp target update from(cube[2 : 2 : 1][0 : 2 : 2][0 : 6])
  CHECK(ARRIVED(cube) == 4);  // one cell a row, not six
#pragma omp target update to(cube[0 : 2 : 2][0 : 2 : 3][0 : 2 : 4])
#pragma omp target exit data map(from : cube) map(release : plane)
  CHECK(ARRIVED(cube) == 112);

#pragma omp target data map(to : plane[0 : 3])  // the pieces in the other rows are skipped
  {
#pragma omp target update to(plane[0 : 3 : 2][0 : 2 : 3])
  }
  return 0;
}
