// Moves 2,000 particles by one step.
#include <cstdio>
#include <vector>

constexpr int N = 2000;

struct Particle {
  double position, speed, age;
};
#pragma omp declare mapper(each : Particle p) map(p.position, p.speed, p.age)

int main() {
  std::vector<Particle> store(N);
  for (int i = 0; i < N; i++) store[i] = {1.0 * i, 2.0 * N + 2 * i, 0.25 + i};
  Particle* cloud = store.data();

#pragma omp target enter data map(alloc : cloud[0 : N])
#pragma omp target update to(mapper(each) : cloud[0 : N])  // HERE
#pragma omp target
  for (int i = 0; i < N; i++) {
    cloud[i].position += cloud[i].speed;
    cloud[i].speed /= 2;
    cloud[i].age += 0.5;
  }
#pragma omp target update from(mapper(each) : cloud[0 : N])  // HERE
#pragma omp target exit data map(release : cloud[0 : N])

  int wrong = 0;
  for (int i = 0; i < N; i++)
    wrong +=
        cloud[i].position != 2 * N + 3 * i || cloud[i].speed != N + i || cloud[i].age != 0.75 + i;
  std::printf("wrong %d\n", wrong);
  return wrong != 0;
}
