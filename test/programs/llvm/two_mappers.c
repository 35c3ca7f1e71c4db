// Two different mappers and a plain item on one directive, with a pointee in common.
#include "check.h"

typedef struct {
  int n;
  int* v;
} Row;
typedef struct {
  int *low, *high;
} Halves;
#pragma omp declare mapper(Row r) map(r, r.v[0 : r.n])
#pragma omp declare mapper(Halves h) map(h, h.low[0 : 4], h.high[0 : 2])

int main(void) {
  int x[4] = {1, 2, 3, 4}, y[2] = {0}, plain[3] = {10};
  Row row = {4, x};
  Halves halves = {x, y};
#pragma omp target map(tofrom : row, plain, halves)
  halves.high[0] = row.v[0] + halves.low[2] + plain[0]++;
  CHECK(y[0] == 14 && plain[0] == 11 && row.v == x && halves.high == y);

#pragma omp target enter data map(to : row, halves)
  x[3] = 40;
#pragma omp target update to(row, halves)
  CHECK(device_int(x + 3) == 40);
#pragma omp target update from(halves, row)
#pragma omp target exit data map(release : row, halves)
  CHECK(!MAPPED(x) && !MAPPED(y) && halves.low == x);
  return 0;
}
