// The present modifier on absent data, at enter data.
int main(void) {
  int a[16] = {0};
#pragma omp target map(tofrom : a)
  a[0] = 1;
#pragma omp target enter data map(present, to : a)  // HERE
  return 0;
}
