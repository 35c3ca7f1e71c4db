// An item that a mapper pushes extends a present section, after earlier ones were mapped.
typedef struct {
  int n;
  int* v;
} Row;
#pragma omp declare mapper(Row r) map(r, r.v[0 : r.n])

int main(void) {
  int a[16] = {0};
#pragma omp target map(tofrom : a)
  a[0] = 1;
  Row row = {16, a};
#pragma omp target enter data map(to : a[0 : 8])
#pragma omp target enter data map(to : row)  // HERE
  return 0;
}
