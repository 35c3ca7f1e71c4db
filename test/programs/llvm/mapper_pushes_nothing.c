// A mapper on a zero-length section pushes nothing, before, between and after others that push.
#include "check.h"

typedef struct {
  int n;
  int* v;
} Row;
#pragma omp declare mapper(Row r) map(r, r.v[0 : r.n])

int main(void) {
  static int store[3][4];
  static Row rows[3] = {{4, store[0]}, {4, store[1]}, {4, store[2]}};
  Row *a = &rows[0], *b = &rows[1], *c = &rows[2];
  for (int chosen = 0; chosen < 8; chosen++) {
    int na = chosen & 1, nb = chosen >> 1 & 1, nc = chosen >> 2;
#pragma omp target data map(tofrom : a[0 : na], b[0 : nb], c[0 : nc])
    {
      CHECK(MAPPED(store[0]) == na && MAPPED(store[1]) == nb && MAPPED(store[2]) == nc);
#pragma omp target update to(a[0 : na], b[0 : nb], c[0 : nc])
    }
#pragma omp target map(tofrom : a[0 : na], b[0 : nb], c[0 : nc])
    {
      if (na) a->v[0]++;
      if (nb) b->v[0]++;
      if (nc) c->v[0]++;
    }
  }
  for (int i = 0; i < 3; i++) CHECK(store[i][0] == 4 && rows[i].v == store[i]);
  return 0;
}
