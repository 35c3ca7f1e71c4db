// A kernel's explicit map starts in a present section and runs past its end.
int main(void) {
  int a[16] = {0};
#pragma omp target map(tofrom : a)
  a[0] = 1;
#pragma omp target enter data map(to : a[4 : 8])
#pragma omp target map(tofrom : a[8 : 8])  // HERE
  a[8] = 1;
  return 0;
}
