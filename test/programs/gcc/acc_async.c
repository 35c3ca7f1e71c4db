/* Two queues with a dependency between them. Right for any legal order of execution. */
#include <assert.h>
#include <openacc.h>

enum { N = 256 };
static int a[N], b[N], sum[N];

int main(void) {
  for (int i = 0; i < N; i++) a[i] = i, b[i] = 3 * i;

#pragma acc enter data copyin(a) async(1)
  acc_copyin_async(b, sizeof b, 2);
#pragma acc parallel loop present(a) async(1)
  for (int i = 0; i < N; i++) a[i] += 1;
#pragma acc parallel loop present(b) async(2)
  for (int i = 0; i < N; i++) b[i] += 2;
#pragma acc parallel loop present(a, b) copyout(sum) async(2) wait(1)
  for (int i = 0; i < N; i++) sum[i] = a[i] + b[i];
#pragma acc update self(a[0 : 4]) async(2)
#pragma acc wait(2) async(1)
#pragma acc exit data delete(a) async(1)
  acc_copyout_async(b, sizeof b, 2);
#pragma acc wait

  assert(acc_async_test_all() && !acc_is_present(a, sizeof a));
  for (int i = 0; i < N; i++)
    assert(sum[i] == 4 * i + 3 && b[i] == 3 * i + 2 && a[i] == i + (i < 4));
  return 0;
}
