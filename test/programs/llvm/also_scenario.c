// This is a scenario too, whose calls must be those that Clang makes of it.
#include <omp.h>
#include <stdlib.h>

#define N 10

struct inner {
  int k;
  double *q, z[3];
};
typedef struct {
  int a;
  double x[4];
  double* p;
  int b;
  struct inner n, *next;
} Outer;
struct vector {
  int length;
  double* data;
  int other;
};
struct pair {
  int k;
  struct vector v, *more;
};
struct holder {
  int k;
  struct vector v;
  int z;
};
struct chain {
  struct inner* link;
};
#pragma omp declare mapper(struct vector v) map(v, v.data[0 : v.length])
#pragma omp declare mapper(part : struct vector v) map(to : v.length) map(v.data[0 : v.length])
#pragma omp declare mapper(struct pair w) map(w.k, w.v, w.more[0 : 2])
#pragma omp declare mapper(struct chain c) map(c, c.link -> q[0 : 2])

double declared[N], linked[N], plain[7];
#pragma omp declare target to(declared)
#pragma omp declare target link(linked)

int main(void) {
  int n = N, step = 2;
  double a[N], m[4][6], d = 1;
  double *p = malloc(n * sizeof *p), *q = calloc(n, sizeof(double));
  double* rows[2] = {p, q};
  double** table = rows;
  struct inner next = {.q = q};
  Outer s = {.p = p, .n = {.q = q}, .next = &next}, several[3];
  Outer* ps = (Outer*)malloc(sizeof(Outer));
  *ps = s;
  several[1] = s;
  struct vector v = {N, p}, vs[2] = {{N, p}, {5, q}};
  struct pair w = {1, v, vs};
  struct holder h = {1, v};
  struct chain c = {&next};

#pragma omp target data map(a[2 : 3], p[1 : 4], d) map(to : m[1 : 2][ : ], table[1][0 : n])
  {
#pragma omp target data map(from : a[3 : 1]) map(alloc : a[3 : 1]) map(present, to : d)
#pragma omp target data map(always, close, to : d) map(ompx_hold, to : ps -> a) map(ps->b)
    {
    }
  }
#pragma omp target data map(to : s.p[0 : n]) map(s)
  {
  }
#pragma omp target data map(to : s.b) map(s.a) map(s.p[0 : n], several[1].a, several[1].b)
  {
  }
#pragma omp target data map(to : s.x[1 : 2], ps[0 : 1], ps->p[0 : n]) device(1)
  {
  }
#pragma omp target data map(to : s.next->q[0 : n], s.next->k, s.next[0 : 1], s.a, *ps) if (n > 1)
  {
  }
#pragma omp target data map(ps->n.k, ps->n.z) device(2)
  {
  }
#pragma omp target data map(a, p[0 : n], linked[2 : 3], declared) use_device_ptr(p, q) \
    use_device_addr(a, d)
  {
  }

#pragma omp target enter data map(to : a, m, s) map(alloc : q[0 : n])
#pragma omp target update from(a[1 : 3 : 2], m[1 : 2][2 : 3]) to(s.a, s.b, s.p[0 : 3], linked)
#pragma omp target update from(m[0 : 2 : 2][ : ], s.x[0 : 2 : 2]) to(q[1 : 2 : 3])
#pragma omp target update from(m[1 : 2][1]) to(present : a[ : 4])
#pragma omp target update from(m[1][2 : 3]) if (n < 0)
#pragma omp target update from(a[1 : 3 : step], m[1 : 2][0 : step]) to(s.n.z[0 : 2 : 2])
#pragma omp target update from(m[2][0 : 2 : 3])
#pragma omp target update from(m[1 : 1][1 : 2])
#pragma omp target exit data map(delete : s.a, s.b) map(release : q[0 : 2], m) map(from : a)
#pragma omp target enter data map(to : a) nowait depend(out : a)
#pragma omp target exit data map(from : a) nowait depend(in : a)
#pragma omp taskwait

#pragma omp target map(to : d, m) map(a[2 : 3])
  {
    int twice = 2 * n;
    if (twice < 0) a[2] = p[0] + s.a + declared[0] + linked[0] + plain[0];
  }
#pragma omp target map(s.a, s.b, s.p[0 : n]) map(ps -> a, ps->b) firstprivate(a, d, q) private(m)
  m[0][0] = s.a + ps->a + a[0] + d + (q != 0);
#pragma omp target map(table[1][0 : n], several[1].p[0 : n], p[0 : n])
  (void)table, (void)several, (void)p;
#pragma omp target map(to : s) map(from : s.b) map(alloc : a) map(from : a) is_device_ptr(q)
  s.b = 1, a[0] = q != 0;
#pragma omp target map(to : next) map(from : next.z[1 : 1]) map(s.a, s.n.q[0 : n]) device(1)
  next.z[1] = s.a;
#pragma omp target teams distribute parallel for reduction(+ : d) defaultmap(to : aggregate)
  for (int i = 0; i < n; i++) d += a[i];
#pragma omp target defaultmap(tofrom : scalar) map(s.p[0 : n])
  d = s.p[0];

  for (int i = 0; i < 3; i++) {
    omp_set_default_device(i);
#pragma omp target enter data map(to : rows[i % 2][i : n - i])
#pragma omp target exit data map(delete : rows[i % 2][i : n - i])
  }
  double* block = omp_target_alloc(sizeof a, 2);
  omp_target_memcpy(block, a, 16, 8, 24, 2, omp_get_initial_device());
  omp_target_associate_ptr(a, block, sizeof a, 0, 2);
  if (!omp_target_is_present(a, 2)) return 1;
  omp_target_disassociate_ptr(a, 2);
  omp_target_free(block, 2);

#pragma omp target data map(mapper(part), always, to : v) map(vs)
  {
  }
#pragma omp target data map(w, h, c) device(3)
  {
  }
#pragma omp target update to(v) from(vs[0 : 2])
#pragma omp target exit data map(delete : vs)
  return 0;
}
