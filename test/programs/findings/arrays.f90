! Built by Flang. The cases run as those of cases.h do.
module arrays
  implicit none
  integer, parameter :: n = 1000, steps = 120
  logical :: fixed
contains
  logical function nested_enter()
    real(8), allocatable :: a(:)
    allocate(a(n), source=1d0)
    !$omp target enter data map(to: a)
    if (.not. fixed) then
      !$omp target enter data map(to: a)
    end if
    !$omp target
    a(1) = 2
    !$omp end target
    !$omp target exit data map(from: a) ! nested_enter: error hidden-copy-back
    nested_enter = a(1) == 2
  end function

  logical function changed_allocatable()
    real(8), allocatable :: a(:)
    real(8) :: first
    allocate(a(n), source=1d0)
    !$omp target enter data map(to: a)
    a = 5
    !$omp target update to(a) if(fixed)
    !$omp target map(to: a) map(from: first) ! changed_allocatable: error skipped-upload
    first = a(1)
    !$omp end target
    !$omp target exit data map(release: a)
    changed_allocatable = first == 5
  end function

  logical function integer_counts()
    integer :: counts(n), i
    counts = 1
    !$omp target enter data map(alloc: counts)
    !$omp target update to(counts) if(fixed)
    !$omp target ! integer_counts: error unset-read
    do i = 1, n
      counts(i) = counts(i) + 1
    end do
    !$omp end target
    !$omp target exit data map(from: counts)
    integer_counts = all(counts == 2)
  end function

  logical function deallocated()
    real(8), allocatable :: a(:)
    real(8) :: total
    integer :: round
    total = 0
    do round = 1, 2
      allocate(a(100), source=real(round, 8))
      !$omp target enter data map(to: a)
      !$omp target map(total)
      total = total + a(1)
      !$omp end target
      !$omp target exit data map(release: a) if(fixed)
      deallocate(a) ! deallocated: error freed-while-mapped
    end do
    deallocated = total == 3
  end function

  subroutine tick_matrix(m)
    real(8), intent(inout) :: m(:, :)
    !$omp target map(m) ! matrix_argument: waste descriptor-storm
    m(1, 1) = m(1, 1) + 1
    !$omp end target
  end subroutine

  subroutine tick_pointer(p)
    real(8), pointer, intent(in) :: p(:, :)
    !$omp target map(p) ! pointer_argument: waste descriptor-storm
    p(1, 1) = p(1, 1) + 1
    !$omp end target
  end subroutine

  subroutine tick_explicit(m)
    real(8), intent(inout) :: m(10, 10)
    !$omp target
    m(1, 1) = m(1, 1) + 1
    !$omp end target
  end subroutine

  logical function ticks(by_pointer)
    logical, intent(in) :: by_pointer
    real(8), target :: m(10, 10)
    real(8), pointer :: p(:, :)
    integer :: step
    m = 0
    p => m
    !$omp target data map(m)
    do step = 1, steps
      if (fixed) then
        call tick_explicit(m)
      else if (by_pointer) then
        call tick_pointer(p)
      else
        call tick_matrix(m)
      end if
    end do
    !$omp end target data
    ticks = m(1, 1) == steps
  end function

  logical function resident_allocatable()
    real(8), allocatable :: a(:)
    integer :: step
    allocate(a(n), source=0d0)
    !$omp target data map(a) ! resident_allocatable: correct
    do step = 1, steps
      !$omp target
      a(1) = a(1) + 1
      !$omp end target
    end do
    !$omp end target data
    resident_allocatable = a(1) == steps
  end function

  logical function component_updated()
    type grid
      integer :: cells
      real(8), allocatable :: u(:), w(:)
    end type
    type(grid) :: g
    integer :: step
    allocate(g%u(100), g%w(100), source=0d0)
    !$omp target enter data map(to: g%u, g%w) ! component_updated: correct
    do step = 1, steps
      call tick_explicit(g%u)
      !$omp target update from(g%u)
      g%u(2) = step
      !$omp target update to(g%u)
    end do
    call tick_explicit(g%u)
    !$omp target exit data map(from: g%u) map(delete: g%w)
    component_updated = g%u(1) == steps + 1
  end function
end module

program main
  use arrays
  character(40) :: name
  logical :: is_right
  call get_command_argument(1, name)
  fixed = command_argument_count() > 1
  select case (name)
  case ('nested_enter'); is_right = nested_enter()
  case ('changed_allocatable'); is_right = changed_allocatable()
  case ('integer_counts'); is_right = integer_counts()
  case ('deallocated'); is_right = deallocated()
  case ('matrix_argument'); is_right = ticks(.false.)
  case ('pointer_argument'); is_right = ticks(.true.)
  case ('resident_allocatable'); is_right = resident_allocatable()
  case ('component_updated'); is_right = component_updated()
  case default; stop 2
  end select
  if (.not. is_right) stop 1
end program
