! Allocatable, pointer, assumed-shape and optional arrays, whose descriptors are mapped too.
program descriptors
  implicit none
  integer, allocatable :: grown(:)
  integer, target :: left(8), right(8)
  integer, pointer :: side(:)

  !$omp target enter data map(to: grown)
  allocate(grown(3:10))
  grown = 1
  call add(grown)
  call add(grown, grown(3:4) + 0)
  !$omp target map(grown)
  grown(4) = 7
  !$omp end target
  if (grown(3) /= 4 .or. grown(4) /= 7) stop 1

  left = 0
  right = 0
  side => left
  !$omp target enter data map(to: side)
  side => right
  !$omp target map(side)
  side(1) = 5
  !$omp end target
  !$omp target exit data map(release: left)
  if (left(1) /= 0 .or. right(1) /= 5) stop 2
contains
  subroutine add(values, extra)
    integer :: values(:)
    integer, optional :: extra(:)
    !$omp target map(values) map(to: extra)
    values(1) = values(1) + merge(2, 1, present(extra))
    !$omp end target
  end subroutine
end program
