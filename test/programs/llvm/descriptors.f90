! Descriptors of a reallocated array, an assumed-shape argument and an allocatable scalar.
program descriptors
  implicit none
  integer, allocatable :: grid(:, :), total
  integer :: n

  allocate (total)
  total = 0
  !$omp target enter data map(to: total)
  do n = 2, 4
    allocate (grid(n, -1:n))
    grid = n
    !$omp target enter data map(to: grid)
    call double_corner(grid)
    !$omp target map(tofrom: grid, total)
    total = total + grid(1, -1)
    !$omp end target
    if (grid(1, -1) /= n) error stop 1
    !$omp target exit data map(from: grid)
    if (grid(1, -1) /= 2*n .or. lbound(grid, 2) /= -1) error stop 2
    deallocate (grid)
  end do
  !$omp target exit data map(from: total)
  if (total /= 18) error stop 3
  deallocate (total)

contains

  subroutine double_corner(values)
    integer, intent(inout) :: values(:, :)
    !$omp target map(tofrom: values)
    values(1, 1) = 2*values(1, 1)
    !$omp end target
  end subroutine
end program
