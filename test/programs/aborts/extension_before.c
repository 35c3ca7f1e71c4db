// An explicit map starts before a present section and reaches into it.
int main(void) {
  int a[16] = {0};
#pragma omp target map(tofrom : a)
  a[0] = 1;
#pragma omp target enter data map(to : a[4 : 8])
#pragma omp target enter data map(to : a[0 : 8])  // HERE
  return 0;
}
