// `acc_shutdown` frees what is mapped on the thread's own device. Declared variables come back only
// when a device is started again by name.
#include <assert.h>
#include <openacc.h>

int resident[4];
#pragma acc declare copyin(resident)

static int a[16], b[16], c[16];

int main(void) {
  for (int round = 0; round < 3; round++) {
    acc_init(acc_device_nvidia);
    assert(!acc_is_present(a, sizeof a) && acc_is_present(resident, sizeof resident));
#pragma acc enter data copyin(c, a) create(b)
#pragma acc serial async(1) present(a)
    a[0] = resident[0]++;
#pragma acc wait
    if (round == 2) {
      acc_set_device_num(1, acc_device_nvidia);
      acc_copyin(b, sizeof b);
      acc_set_device_num(0, acc_device_nvidia);
    }
    acc_shutdown(acc_device_nvidia);
  }
  assert(!acc_is_present(resident, sizeof resident));
  acc_set_device_num(1, acc_device_nvidia);
  assert(acc_is_present(b, sizeof b) && acc_is_present(resident, sizeof resident));
  acc_update_device(resident, sizeof resident);
  acc_copyout(b, sizeof b);

  // Without the query the thread would have no device, and `acc_delete` would crash.
  acc_shutdown(acc_device_nvidia);
  acc_get_property(0, acc_device_nvidia, acc_property_memory);
  acc_delete(b, sizeof b);

  // This starts another type of device, and the thread keeps its own.
  acc_set_device_num(0, acc_device_nvidia);
  acc_init(acc_device_host);
}
