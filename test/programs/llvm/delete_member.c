// delete on a member resets the count of the whole struct.
#include "calls.h"
#include "check.h"

static struct {
  int a, gap, b;
} s;

static void enter_three_times(void) {
  for (int i = 0; i < 3; i++) {
#pragma omp target enter data map(to : s)
  }
}

int main(void) {
  enter_three_times();
#pragma omp target exit data map(delete : s.b)
  CHECK(!MAPPED(&s));

  enter_three_times();
#pragma omp target
  s.a = 5;
#pragma omp target exit data map(from : s.a) map(delete : s.b)
  CHECK(s.a == 5 && !MAPPED(&s));

  // Without the item for its parent, the member leaves the entry at count 1.
  enter_three_times();
  call_end(DEFAULT_DEVICE, one_item(&s, &s.b, sizeof s.b, DELETE | MEMBER_OF(0)));
  CHECK(MAPPED(&s));
#pragma omp target exit data map(release : s)
  CHECK(!MAPPED(&s));
  return 0;
}
