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

#pragma omp target enter data map(to : grid, grid.now[0 : N]) map(alloc : grid.next[0 : N])
  for (int step = 0; step < 3; step++) {
#pragma omp target  // HERE
    for (int i = 0; i < N; i++) grid.next[i] = grid.now[i] + 1;
    std::swap(grid.now, grid.next);
  }
#pragma omp target exit data map(from : grid.now[0 : N]) map(release : grid.next[0 : N], grid)

  std::printf("cell %g\n", grid.now[N - 1]);
  return grid.now[N - 1] != 13;
}
