// An item that takes no reference is copied in whenever its entry's count is 1, however old it is.
#include "calls.h"
#include "check.h"

struct pair {
  int a, gap, b;
};
#pragma omp declare mapper(ends : struct pair p) map(p.a, p.b)

int main(void) {
  static struct pair p = {1, 1, 1};
  Items member = one_item(&p, &p.a, sizeof p.a, TO | MEMBER_OF(0));
#pragma omp target enter data map(to : p)
  p.a = 2;
  call_begin(DEFAULT_DEVICE, member);
  CHECK(device_int(&p.a) == 2);

  int got = 0;
  p.b = 3;
#pragma omp target map(mapper(ends), to : p) map(from : got)
  got = p.b;
  CHECK(got == 3);

#pragma omp target enter data map(to : p)  // at count 2 neither is copied
  p.a = p.b = 4;
  call_begin(DEFAULT_DEVICE, member);
#pragma omp target map(mapper(ends), to : p) map(from : got)
  got = p.a + p.b;
  CHECK(got == 5);
#pragma omp target exit data map(delete : p)
  CHECK(!MAPPED(&p));
  return 0;
}
