// The present modifier on absent data, at exit data.
int main(void) {
  int a[16] = {0};
#pragma omp target map(tofrom : a)
  a[0] = 1;
#pragma omp target exit data map(present, from : a)  // HERE
  return 0;
}
