/* firstprivate scalars, packed small and separate large arrays, a lambda and a member function. */
#include "check.h"

struct Counter {
  int base = 5, value = 0;
  void add(int n) {
#pragma omp target
    value = base + n;
  }
};

int main() {
  int scalar = 1, got = 0;
  alignas(16) char tag[3] = {1, 2, 3};
  alignas(16) double small[4] = {10, 20, 30, 40};
  int large[300] = {100}, scratch[8];
#pragma omp target firstprivate(scalar, tag, small, large) private(scratch) map(from : got)
  {
    scratch[0] = scalar + tag[2] + (int)small[1] + large[0];
    got = scratch[0];
    scalar = tag[2] = 0;
    small[1] = large[0] = 0;
  }
  CHECK(got == 124 && scalar == 1 && tag[2] == 3 && small[1] == 20 && large[0] == 100);

  int data[6] = {1, 2, 3, 4, 5, 6}, *p = data;
  auto scale = [p, &scalar](int i) { p[i] *= scalar; };
  scalar = 7;
#pragma omp target data map(tofrom : p[0 : 6]) map(to : scalar)
  {
#pragma omp target
    for (int i = 0; i < 6; i++) scale(i);
    CHECK(data[5] == 6);
  }
  CHECK(data[5] == 42);

  Counter c;
  c.add(4);
  CHECK(c.value == 9 && !MAPPED(&c));
  return 0;
}
