module state
  implicit none
  integer :: table(3) = [1, 2, 3]
  integer, allocatable :: field(:)
  !$acc declare copyin(table) create(field)
contains
  subroutine scale_field()
    !$acc routine seq
    field(2) = field(2) * table(3)
  end subroutine
end module

program module_variables
  use state
  implicit none
  table = 0
  allocate(field(2), source=5)
  !$acc data copy(field)
  !$acc serial present(field)
  call scale_field()
  !$acc end serial
  if (field(2) /= 5) stop 1
  !$acc end data
  if (field(2) /= 15 .or. table(3) /= 0) stop 2
  print '(a)', 'passed'
end program
