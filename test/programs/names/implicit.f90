! For Flang, which names no item that it maps implicitly.
subroutine fill(dummy, n)
  integer :: n
  real :: dummy(n), local(4)
  real, allocatable :: heap(:)
  allocate(heap(4))
  !$omp target
  local(1) = 1
  heap(1) = 2
  dummy(1) = 3
  !$omp end target
end subroutine

program implicit_items
  real, allocatable :: actual(:)
  allocate(actual(4))
  call fill(actual, 4)
end program
