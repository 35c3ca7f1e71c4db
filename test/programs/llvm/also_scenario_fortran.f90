! This is a scenario too, whose calls must be those that Flang makes of it.
program also_scenario
  implicit none
  integer, parameter :: length = 10
  type grid
    integer :: n
    real(8), allocatable :: v(:)
    real(8) :: x(4)
  end type
  real(8), allocatable :: a(:), m(:,:)
  real(8), pointer :: p(:)
  real(8), dimension(0:length - 1), target :: b
  type(grid) :: s
  type(grid), allocatable :: grids(:)
  integer :: n, i

  allocate(a(length), m(3, -1:2), s%v(5), grids(2))
  p => b(2:7)
  n = 1
  !$omp target enter data map(to: a)
  !$omp target update to(a)
  !$omp target update from(a(2:4))
  !$omp target exit data map(from: a)
  !$omp target enter data map(alloc: m(:,0:1), p, &
  !$omp&                             b(3:5))
  !$omp target exit data map(delete: m(:,0:1))
  !$omp target exit data map(release: p, b(3:5))
  !$omp target enter data map(to: s%v)
  !$omp target exit data map(release: s%v)
  !$omp target enter data map(to: s, s%v)
  !$omp target update to(s%v)
  !$omp target exit data map(release: s%v, s)
  !$omp target enter data map(to: s%n, s%x, grids)
  !$omp target exit data map(release: s%n, s%x, grids)
  allocate(grids(2)%v(3))
  !$omp target data map(to: s, grids(2)%v)
  !$omp target update to(s)
  !$omp end target data
  !$omp target data map(a)
  do i = 1, 2
    !$omp target map(from: a)
    a(i) = n
    m(1, 1) = 2
    !$omp end target
  end do
  !$omp target map(to: s%x) map(from: b)
  b(1) = s%x(1)
  !$omp end target
  !$omp end target data
end program
