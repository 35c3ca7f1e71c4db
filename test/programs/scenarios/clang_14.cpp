// What only an old compiler's program shows: its entry points, its table of entries, and
// constructors that the runtime launches like kernels. It needs no header of the runtime's.
extern "C" int omp_target_is_present(const void* host, int device);

#pragma omp declare target
struct Counter {
#ifdef CONSTRUCTOR  // Later releases do not find Clang 14's.
  Counter() { value = 40; }
#endif
  int value = 40;
};
Counter counter;
#pragma omp end declare target

struct Vector {
  int length;
  int* data;
};
#pragma omp declare mapper(Vector v) map(v, v.data[0 : v.length])

int main() {
  int cells[16] = {1}, result = 0;
  // A routine is the first use of device 1, and a kernel that of device 0.
  if (omp_target_is_present(&counter, 1)) return 1;
#pragma omp target map(from : result)
  result = counter.value;
  if (result != 40 || !omp_target_is_present(&counter, 0)) return 2;

  Vector vector{16, cells};
#pragma omp target enter data map(to : vector)
#pragma omp parallel for num_threads(4)
  for (int i = 0; i < 16; ++i) {
#pragma omp target teams map(tofrom : cells[i : 1]) num_teams(1)
    cells[i] += 1;
  }
#pragma omp target exit data map(from : vector)
  return cells[0] == 2 && cells[15] == 1 ? 0 : 3;
}
