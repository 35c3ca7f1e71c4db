// Each thread re-creates its struct's pointee; timing decides which pooled block it gets.
#include "check.h"

enum { THREADS = 4, ROUNDS = 200, N = 16 };
struct buffer {
  int n;
  int* data;
};

int main(void) {
#pragma omp parallel num_threads(THREADS)
  {
    int store[N] = {0};
    struct buffer b = {N, store};
#pragma omp target data map(to : b)
    for (int round = 0; round < ROUNDS; round++) {
#pragma omp target enter data map(to : b.data[0 : N])
#pragma omp target
      b.data[0]++;
      CHECK(store[0] == round);
#pragma omp target exit data map(from : b.data[0 : N])
    }
    CHECK(store[0] == ROUNDS && !MAPPED(store));
  }
  return 0;
}
