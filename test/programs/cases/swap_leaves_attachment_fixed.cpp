// Three time steps over two buffers that change roles after each step.
#include <cstdio>
#include <utility>
#include <vector>

constexpr int N = 128;

struct Grid {
  double *now, *next;
};

int main() {
  std::vector<double> first(N, 10), second(N);
  Grid grid{first.data(), second.data()};

  double *now = grid.now, *next = grid.next;
#pragma omp target enter data map(to : now[0 : N]) map(alloc : next[0 : N])
  for (int step = 0; step < 3; step++) {
#pragma omp target
    for (int i = 0; i < N; i++) next[i] = now[i] + 1;
    std::swap(now, next);
  }
#pragma omp target exit data map(from : now[0 : N]) map(release : next[0 : N])
  grid = {now, next};

  std::printf("cell %g\n", grid.now[N - 1]);
  return grid.now[N - 1] != 13;
}
