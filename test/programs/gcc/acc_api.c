/* The runtime routines, with memory that the program allocates and maps itself. */
#include <assert.h>
#include <openacc.h>

enum { N = 48 };

int main(void) {
  int a[N], b[N], peek[N];
  for (int i = 0; i < N; i++) a[i] = i, b[i] = 0;

  int* device_a = acc_copyin(a, sizeof a);
  assert(device_a != a && acc_deviceptr(a + 5) == device_a + 5 && acc_hostptr(device_a) == a);
  assert(acc_create(a + 4, 16) == device_a + 4);

  int* device_b = acc_malloc(sizeof b);
  acc_map_data(b, device_b, sizeof b);
  acc_update_device(b, sizeof b);
#pragma acc parallel loop copy(b) deviceptr(device_a)
  for (int i = 0; i < N; i++) b[i] += ++device_a[i];
  assert(b[7] == 0); /* a mapping from acc_map_data outlives every region */
  acc_update_self(b + 7, sizeof *b);
  assert(b[7] == 8 && b[8] == 0);

  int* seen = 0;
  int* host_b = b;
#pragma acc host_data use_device(host_b)
  seen = host_b;
  assert(seen == device_b);

  acc_unmap_data(b);
  assert(!acc_is_present(b, sizeof b));
  acc_memcpy_to_device(device_b, a, 2 * sizeof *a);
  acc_memcpy_from_device(peek, device_b, sizeof peek);
  assert(peek[1] == 1 && peek[2] == 3);
  acc_free(device_b);

  acc_delete(a, sizeof a);
  assert(acc_is_present(a, sizeof a));
  acc_copyout(a, 8 * sizeof *a); /* copies 8 elements, removes all 48 */
  assert(a[7] == 8 && a[8] == 8 && !acc_is_present(a + 20, sizeof *a));
  return 0;
}
