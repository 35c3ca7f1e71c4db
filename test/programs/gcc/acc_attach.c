/* Attachment counters, seen through the device's copy of the pointer. */
#include <assert.h>
#include <openacc.h>
#include <stdlib.h>

struct vector {
  long size;
  float* data;
};

static float* on_device(float** pointer) {
  float* value;
  acc_memcpy_from_device(&value, acc_deviceptr(pointer), sizeof value);
  return value;
}

int main(void) {
  float* storage = calloc(32, sizeof *storage);
  struct vector v = {32, storage};

#pragma acc enter data copyin(v)
  assert(on_device(&v.data) == storage);
#pragma acc enter data copyin(v.data[0 : 32])
  assert(on_device(&v.data) == acc_deviceptr(storage));
#pragma acc enter data attach(v.data)
  acc_attach((void**)&v.data);

#pragma acc parallel loop present(v)
  for (int i = 0; i < 32; i++) v.data[i] = (float)(i + v.size);

#pragma acc exit data detach(v.data)
  assert(on_device(&v.data) != storage); /* 3 down to 2 */
#pragma acc exit data detach(v.data) finalize
  assert(on_device(&v.data) == storage);

#pragma acc data attach(v.data)
  assert(on_device(&v.data) != storage);
  assert(on_device(&v.data) == storage);

  acc_attach((void**)&v.data);
  acc_attach((void**)&v.data);
  acc_detach_finalize((void**)&v.data);
#pragma acc exit data copyout(storage[0 : 32])
#pragma acc exit data copyout(v)
  assert(v.data == storage && storage[5] == 37);
  free(storage);
  return 0;
}
