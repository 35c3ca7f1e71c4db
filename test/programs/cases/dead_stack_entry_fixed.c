// Two unrelated functions, each with a local array.
#include <stdio.h>

__attribute__((noinline)) static int add_weights(void) {
  int weights[64], sum;
  for (int i = 0; i < 64; i++) weights[i] = i;

#pragma omp target enter data map(to : weights)
#pragma omp target map(from : sum)
  {
    sum = 0;
    for (int i = 0; i < 64; i++) sum += weights[i];
  }
#pragma omp target exit data map(release : weights)
  return sum;
}

__attribute__((noinline)) static int last_label(void) {
  int labels[1024];
#pragma omp target map(from : labels)
  for (int i = 0; i < 1024; i++) labels[i] = i;

  int largest = 0;
  for (int i = 0; i < 1024; i++)
    if (labels[i] > largest) largest = labels[i];
  return largest;
}

int main(void) {
  int sum = add_weights();
  int label = last_label();
  printf("results %d %d\n", sum, label);
  return sum != 2016 || label != 1023;
}
