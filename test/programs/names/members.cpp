// The comment before a call lists the names of its items, in any order.
namespace physics {
double constants[4];
}

struct Base {
  int steps = 1;
};

class Solver : public Base {
 public:
  void upload(double (&reference)[4]) {
    // names: values_ reference steps
#pragma omp target update to(values_[0 : 4], reference, steps)
    // names: this->values_
#pragma omp target update to(this->values_[0 : 4])
    // names: this this values_ values_
#pragma omp target
    steps = values_ != nullptr ? 1 : 0;
  }

 private:
  double storage_[4] = {};
  double* values_ = storage_;
};

int main() {
  double shared[4] = {};
  int count = 0;
  Solver().upload(shared);
  // names: physics::constants
#pragma omp target update to(physics::constants)
#pragma omp parallel num_threads(3)
  {
    double own[2] = {};
    // names: shared own
#pragma omp target update to(shared, own)
  }
  [&] {
  // names: count
#pragma omp target update to(count)
  }();
  // names: shared count
#pragma omp target map(tofrom : count)
  count = static_cast<int>(shared[0]);
  return count;
}
