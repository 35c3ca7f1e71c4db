// Threads with a queue each, on two devices.
#include <assert.h>
#include <openacc.h>
#include <pthread.h>

enum { THREADS = 4, ROUNDS = 60, N = 64 };

static int input[N] = {1}, outputs[THREADS][N];

static void* work(void* argument) {
  int* own = argument;
  const int queue = (int)(own - outputs[0]) / N;
  acc_set_device_num(queue == 0, acc_device_nvidia);
  for (int round = 0; round < ROUNDS; round++) {
#pragma acc data copyin(input)
    {
#pragma acc serial copy(own[0 : N]) async(queue)
      own[0] += input[0];
#pragma acc enter data copyin(own[0 : N]) async(queue)
#pragma acc serial present(own[0 : N]) async(queue)
      own[0] += input[0];
#pragma acc exit data copyout(own[0 : N]) async(queue)
#pragma acc wait(queue)
    }
  }
  assert(own[0] == 2 * ROUNDS);
  return NULL;
}

int main(void) {
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, work, outputs[i]);
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
}
