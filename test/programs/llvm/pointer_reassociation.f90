! A mapped Fortran pointer is associated with other targets and other bounds.
program pointer_reassociation
  implicit none
  integer, target :: first(10), second(20)
  integer, pointer :: view(:)
  integer :: bounds(2)

  first = 1
  second = 2
  !$omp target enter data map(to: first, second)
  view => first
  !$omp target enter data map(to: view)
  call stamp(10)
  if (any(bounds /= [1, 10])) error stop 1

  view => second(5:12)
  call stamp(20)
  if (any(bounds /= [1, 8])) error stop 2

  view(0:) => second(5:9)  ! the same address with other bounds
  call stamp(30)
  if (any(bounds /= [0, 4])) error stop 3
  if (first(10) /= 1 .or. second(12) /= 2) error stop 4

  view => first
  !$omp target exit data map(release: view)
  !$omp target exit data map(from: first, second)
  if (first(10) /= 10 .or. second(12) /= 20 .or. second(9) /= 30) error stop 5

contains

  subroutine stamp(mark)
    integer, value :: mark
    !$omp target map(tofrom: view) map(from: bounds)
    bounds(1) = lbound(view, 1)
    bounds(2) = ubound(view, 1)
    view(bounds(2)) = mark
    !$omp end target
  end subroutine
end program
