/* Nested data regions: only the outermost one transfers, and no_create never allocates. */
#include <assert.h>
#include <openacc.h>

enum { N = 64 };

int main(void) {
  int in[N], out[N], scratch[N], spare[N];
  for (int i = 0; i < N; i++) in[i] = i, out[i] = -1, scratch[i] = -2;

#pragma acc data copyin(in) copyout(out) create(scratch)
  {
    in[3] = 1000; /* the device keeps 3 */
#pragma acc data copy(in[0 : 8], out[8 : 8]) no_create(spare)
    {
      assert(!acc_is_present(spare, sizeof spare));
#pragma acc parallel loop present(in) no_create(scratch)
      for (int i = 0; i < N; i++) scratch[i] = 2 * in[i];
#pragma acc parallel loop default(present)
      for (int i = 0; i < N; i++) out[i] = scratch[i] + 1;
    }
    assert(out[8] == -1);
#pragma acc data copy(spare) if (in[0] != 0)
    assert(!acc_is_present(spare, sizeof spare));
  }
  for (int i = 0; i < N; i++) assert(out[i] == 2 * i + 1 && scratch[i] == -2);
  assert(in[3] == 1000 && !acc_is_present(in, sizeof in));
  return 0;
}
