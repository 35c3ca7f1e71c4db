// `acc_shutdown` empties the device of every thread that lives, and no other.
#include <assert.h>
#include <omp.h>
#include <openacc.h>
#include <pthread.h>

static int rows[2][100];

static void* use_second_device(void* unused) {
  acc_set_device_num(1, acc_device_nvidia);
  acc_copyin(rows[1], sizeof rows[1]);
  return unused;
}

static int second_row_survives_shutdown(void) {
  acc_set_device_num(0, acc_device_nvidia);
  acc_shutdown(acc_device_nvidia);
  acc_set_device_num(1, acc_device_nvidia);
  return acc_is_present(rows[1], sizeof rows[1]);
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, use_second_device, NULL);
  pthread_join(thread, NULL);
  assert(second_row_survives_shutdown());

#pragma omp parallel num_threads(2)
  {
#pragma omp critical
    {
      acc_set_device_num(omp_get_thread_num(), acc_device_nvidia);
      acc_copyin(rows[omp_get_thread_num()], sizeof rows[0]);
    }
  }
  assert(!second_row_survives_shutdown());
}
