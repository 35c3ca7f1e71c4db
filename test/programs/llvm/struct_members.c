/* Partly mapped structs: one combined entry, padding, and per-member copies. */
#include "check.h"

struct inner {
  short lo, hi;
};
struct record {
  int before, in, gap[5];
  struct inner pair;
  double out;
  int after;
};

int main(void) {
  _Alignas(16) struct record r = {1, 2, {3}, {4, 5}, 6.0, 7};
#pragma omp target data map(to : r.in) map(tofrom : r.pair.hi) map(from : r.out)
  {
    CHECK(!MAPPED(&r.before) && MAPPED(&r.gap[2]) && !MAPPED(&r.after));
#pragma omp target map(alloc : r.in, r.pair.hi, r.out)
    {
      r.out = r.in + r.pair.hi;
      r.pair.hi = 50;
      r.in = 20;
    }
    CHECK(r.out == 6.0);
  }
  CHECK(r.in == 2 && r.gap[0] == 3 && r.pair.lo == 4 && r.pair.hi == 50 && r.out == 7.0);

#pragma omp target enter data map(to : r)
  r.in = 99;
#pragma omp target map(tofrom : r.in, r.out) /* members of a present struct: no copies */
  r.out = r.in;
#pragma omp target update from(r.out)
  CHECK(r.in == 99 && r.out == 2.0);
#pragma omp target exit data map(release : r)
  CHECK(!MAPPED(&r));
  return 0;
}
