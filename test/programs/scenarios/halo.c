// halo [WHAT RANK]: each rank smooths its strip of a ring on the device, and trades its edges.
// It uploads `weights` at every step, for nothing. The named rank may be different:
//   big    its strip is 16 times as long
//   stale  it reads its strip with no copy back
//   crash  it aborts after the first step
//   idle   it only trades edges, on the host
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

enum { steps = 12, usual_cells = 1024 };

int main(int argc, char** argv) {
  int rank = 0;
  int size = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  const char* what = argc == 3 && strtol(argv[2], NULL, 10) == rank ? argv[1] : "";
  const int cells = usual_cells * (strcmp(what, "big") == 0 ? 16 : 1);
  const int offloads = strcmp(what, "idle") != 0;
  double* strip = malloc(cells * sizeof *strip);
  double* weights = malloc(cells * sizeof *weights);
  for (int i = 0; i < cells; ++i) {
    strip[i] = rank;
    weights[i] = 0.5;
  }

  double edge = rank;
  if (offloads) {
#pragma omp target enter data map(to : strip[0 : cells])
  }
  for (int step = 0; step < steps; ++step) {
    double left = 0;
    MPI_Sendrecv(&edge, 1, MPI_DOUBLE, (rank + 1) % size, 0, &left, 1, MPI_DOUBLE,
                 (rank + size - 1) % size, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (!offloads) continue;
#pragma omp target map(to : weights[0 : cells]) map(from : edge)
    {
      for (int i = 0; i < cells; ++i) strip[i] += weights[i] * (left + step + 1 - strip[i]);
      edge = strip[cells - 1];
    }
    if (strcmp(what, "crash") == 0) abort();
  }
  if (strcmp(what, "stale") == 0) {  // NOLINT(bugprone-branch-clone): the map types differ.
#pragma omp target exit data map(release : strip[0 : cells])
  } else if (offloads) {
#pragma omp target exit data map(from : strip[0 : cells])
  }
  const int is_right = strip[cells - 1] == edge;
  free(weights);
  free(strip);
  MPI_Finalize();
  return is_right || strcmp(what, "stale") == 0 ? 0 : 1;
}
