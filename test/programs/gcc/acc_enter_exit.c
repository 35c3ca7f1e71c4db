/* Dynamic and structured counts, finalize, and update with if_present. */
#include <assert.h>
#include <openacc.h>

enum { N = 100 };
static double a[N], absent[N];

static void add(double x) {
#pragma acc parallel loop present(a)
  for (int i = 0; i < N; i++) a[i] += x;
}

int main(void) {
  for (int i = 0; i < 3; i++) {
#pragma acc enter data copyin(a)
  }
  add(1);
#pragma acc exit data copyout(a)
  assert(a[0] == 0); /* two references remain */
#pragma acc update self(a[10 : 5], absent) if_present
  assert(a[9] == 0 && a[10] == 1 && a[14] == 1 && a[15] == 0);
#pragma acc exit data copyout(a) finalize
  assert(a[0] == 1 && !acc_is_present(a, sizeof a));

#pragma acc data copy(a)
  {
#pragma acc enter data create(a)
    add(2);
#pragma acc exit data copyout(a) finalize
    assert(a[0] == 1 && acc_is_present(a, sizeof a)); /* the region still holds it */
  }
  assert(a[0] == 3);

#pragma acc data copy(a)
  {
#pragma acc enter data create(a)
    add(4);
  }
#pragma acc exit data delete(a, absent)
  assert(a[0] == 3 && !acc_is_present(a, sizeof a)); /* neither exit copied the 7 back */
  return 0;
}
