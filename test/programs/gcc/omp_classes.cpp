// References, `this` and lambdas, which g++ lowers to pointers that are set on the device.
#include <cassert>

struct Field {
  int length;
  int* values;
  int& scale;

  void multiply() {
#pragma omp target map(values[0 : length])
    for (int i = 0; i < length; i++) values[i] *= 3;
  }
};

struct Empty {};

static void add(int (&row)[8], int*& more, const int& amount) {
#pragma omp target map(row, more[2 : 4]) map(to : amount)
  for (int i = 2; i < 6; i++) row[i] += more[i] + amount;
}

int main() {
  int row[8] = {0, 0, 1}, other[8] = {0, 0, 2}, scale = 2, *more = other, *unmapped = other;
  add(row, more, 4);
  Field field{8, row, scale};
  field.multiply();
  assert(row[2] == 21);

  bool is_null = false;
  Empty empty;
#pragma omp target map(from : is_null) map(to : empty)
  is_null = unmapped == nullptr;
  assert(is_null);

  const auto bump = [&scale, more](int i) { more[i] += scale; };
#pragma omp target data map(more[0 : 8], scale)
#pragma omp target
  bump(2);
  assert(other[2] == 4);
}
