// A mapper pushes over 65535 items, so the parent index in their types wraps around.
// The item whose index wraps to zero is counted, and the cells from there on are not copied.
#include "check.h"

enum { N = 22000, COPIED = 65535 / 3 };
typedef struct {
  unsigned in, skipped, out;
} Cell;
#pragma omp declare mapper(Cell c) map(to : c.in) map(from : c.out)  // three pushes a cell

int main(void) {
  static Cell cells[N];
  for (int i = 0; i < N; i++) cells[i].in = i;
#pragma omp target map(tofrom : cells[0 : N])
  for (int i = 0; i < N; i++) cells[i].out = cells[i].in + 1;
  for (int i = 0; i < N; i++) CHECK(cells[i].out == (i < COPIED ? i + 1 : 0));
  return 0;
}
