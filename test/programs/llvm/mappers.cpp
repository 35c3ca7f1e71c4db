/* Default, named and nested mappers, on one object, on an array and in an update. */
#include "check.h"

struct Row {
  int n;
  double* v;
};
#pragma omp declare mapper(Row r) map(r, r.v[0 : r.n])
#pragma omp declare mapper(input : Row r) map(to : r.n, r.v, r.v[0 : r.n])
struct Labelled {
  int label;
  Row row;
};
#pragma omp declare mapper(Labelled l) map(l.label, l.row)

int main() {
  double store[3][6] = {{1, 2}, {3, 4, 5}, {6, 7, 8, 9}}, sum = 0;
  Row rows[3] = {{2, store[0]}, {3, store[1]}, {4, store[2]}};
#pragma omp target map(tofrom : rows[0 : 3])
  for (int i = 0; i < 3; i++)
    for (int j = 0; j < rows[i].n; j++) rows[i].v[j] *= 2;
  CHECK(store[0][1] == 4 && store[2][3] == 18 && rows[1].v == store[1]);

  Row one = rows[1];
#pragma omp target map(mapper(input), tofrom : one) map(tofrom : sum)
  for (int j = 0; j < one.n; j++) {
    sum += one.v[j];
    one.v[j] = 0;
  }
  CHECK(sum == 24 && store[1][0] == 6);

  Labelled l = {7, rows[2]};
#pragma omp target data map(to : l)
  {
#pragma omp target
    l.row.v[0] = l.label;
    CHECK(store[2][0] == 12);
#pragma omp target update from(l)
    CHECK(store[2][0] == 7 && l.row.v == store[2]);
  }
  /* The pointees are gone. libomptarget leaves rows, one and l mapped: a known leak. */
  CHECK(!MAPPED(store[0]) && !MAPPED(store[1]) && !MAPPED(store[2]));
  return 0;
}
