! Built by GCC. The cases run as those of cases.h do.
module acc_arrays
  use openacc
  implicit none
  integer, parameter :: n = 1000, steps = 120
  logical :: fixed
  real(8) :: gain = 1
  !$acc declare create(gain)
  type mesh
    integer :: cells
    real(8), pointer :: values(:)
  end type
contains
  logical function module_variable()
    real(8) :: a(n)
    integer :: i
    a = 1
    gain = 3
    !$acc update device(gain)
    if (fixed) call acc_update_device(gain)
    !$acc parallel loop copy(a) ! module_variable: error missing-upload
    do i = 1, n
      a(i) = a(i) * amplification()
    end do
    module_variable = all(a == 3)
  end function

  real(8) function amplification()
    !$acc routine seq
    amplification = gain
  end function

  logical function finalized()
    real(8), allocatable :: a(:)
    allocate(a(n), source=1d0)
    !$acc enter data copyin(a)
    !$acc kernels present(a)
    a = 2
    !$acc end kernels
    !$acc update self(a) if(fixed)
    !$acc exit data delete(a) finalize ! finalized: error dropped-result
    finalized = all(a == 2)
  end function

  subroutine increase(old, new)
    real(8) :: old(:), new(:)
    integer :: i
    !$acc parallel loop present(old, new)
    do i = 1, n
      new(i) = old(i) + 1
    end do
  end subroutine

  logical function pointers_swapped()
    real(8), pointer :: old(:), new(:), spare(:)
    integer :: i, step
    allocate(old(n), new(n), source=0d0)
    !$acc enter data copyin(old, new)
    do step = 1, 2
      if (fixed) then
        call increase(old, new)
      else
        !$acc parallel loop present(old, new) ! pointers_swapped: error stale-attachment
        do i = 1, n
          new(i) = old(i) + 1
        end do
      end if
      spare => old
      old => new
      new => spare
    end do
    !$acc exit data copyout(old) delete(new)
    pointers_swapped = all(old == 2)
  end function

  logical function half_written()
    real(8) :: a(n)
    integer :: i
    a = 1
    !$acc data copyout(a) ! half_written: error unset-copy-back
    !$acc update device(a) if(fixed)
    !$acc parallel loop present(a)
    do i = 1, n / 2
      a(i) = 3
    end do
    !$acc end data
    half_written = sum(a) == 2 * n
  end function

  real(8) function first_of_local(value)
    real(8), value :: value
    real(8) :: local(64), first
    local = value
    !$acc enter data copyin(local) ! automatic_array: error frame-ended-while-mapped
    !$acc serial present(local) copyout(first)
    first = local(1)
    !$acc end serial
    !$acc exit data delete(local) if(fixed)
    first_of_local = first
  end function

  logical function automatic_array()
    real(8) :: first
    first = first_of_local(1d0)
    automatic_array = first + first_of_local(2d0) == 3
  end function

  logical function shallow_copy()
    type(mesh) :: m
    integer :: i
    m%cells = n
    allocate(m%values(n), source=1d0)
    !$acc enter data copyin(m)
    !$acc enter data copyin(m%values) if(fixed)
    !$acc serial present(m) ! shallow_copy: error unattached-pointer
    do i = 1, m%cells
      m%values(i) = 2
    end do
    !$acc end serial
    !$acc exit data copyout(m%values) if(fixed)
    !$acc exit data delete(m)
    shallow_copy = all(m%values == 2)
  end function

  logical function interior_only()
    real(8) :: a(n)
    integer :: first
    a = 1
    first = merge(1, 2, fixed)
    !$acc data copy(a(first:n))
    !$acc serial present(a) ! interior_only: error partly-present
    a(2) = 2
    !$acc end serial
    !$acc end data
    interior_only = a(2) == 2
  end function

  logical function no_data_region()
    real(8) :: a(n)
    a = 1
    !$acc enter data copyin(a) if(fixed)
    !$acc update self(a) ! no_data_region: error not-present
    !$acc exit data delete(a)
    no_data_region = .true.
  end function

  subroutine double_into(from, to)
    real(8) :: from(n), to(n)
    integer :: i
    !$acc parallel loop copyout(to) copyin(from) ! same_actual: error conflicting-clauses
    do i = 1, n
      to(i) = 2 * from(i)
    end do
  end subroutine

  logical function same_actual()
    real(8), target :: a(n), b(n)
    real(8), pointer, contiguous :: result(:)
    a = 1
    result => a
    if (fixed) result => b
    call double_into(a, result)
    same_actual = all(result == 2)
  end function

  logical function written_before_wait()
    real(8), allocatable :: a(:)
    real(8) :: first
    allocate(a(n), source=1d0)
    !$acc enter data create(a)
    !$acc update device(a) async(3)
    if (fixed) call acc_wait(3)
    a(1) = 9 ! written_before_wait: error queue-race
    !$acc wait
    a(1) = 1
    !$acc serial present(a) copyout(first)
    first = a(1)
    !$acc end serial
    !$acc exit data delete(a)
    written_before_wait = first == 1
  end function

  logical function implicit_copies()
    real(8) :: a(n)
    integer :: step, i
    a = 0
    !$acc data copy(a) if(fixed)
    do step = 1, steps
      !$acc parallel loop ! implicit_copies: waste round-trip
      do i = 1, n
        a(i) = a(i) + 1
      end do
    end do
    !$acc end data
    implicit_copies = all(a == steps)
  end function

  logical function work_array()
    real(8) :: work(n), total
    integer :: step
    total = 0
    !$acc data create(work) if(fixed)
    do step = 1, steps
      !$acc data create(work) ! work_array: waste allocation-in-loop
      !$acc serial present(work) copy(total)
      work = 1
      total = total + work(n)
      !$acc end serial
      !$acc end data
    end do
    !$acc end data
    work_array = total == steps
  end function

  logical function sent_twice()
    real(8), allocatable :: a(:)
    real(8) :: first
    allocate(a(20000), source=1d0)
    !$acc enter data create(a) if(fixed)
    !$acc enter data copyin(a) if(.not. fixed) ! sent_twice: waste unused-copy
    a = 2
    !$acc update device(a)
    !$acc serial present(a) copyout(first)
    first = a(1)
    !$acc end serial
    !$acc exit data delete(a)
    sent_twice = first == 2
  end function
end module

program main
  use acc_arrays
  character(40) :: name
  logical :: is_right
  call get_command_argument(1, name)
  fixed = command_argument_count() > 1
  select case (name)
  case ('module_variable'); is_right = module_variable()
  case ('finalized'); is_right = finalized()
  case ('pointers_swapped'); is_right = pointers_swapped()
  case ('half_written'); is_right = half_written()
  case ('automatic_array'); is_right = automatic_array()
  case ('shallow_copy'); is_right = shallow_copy()
  case ('interior_only'); is_right = interior_only()
  case ('no_data_region'); is_right = no_data_region()
  case ('same_actual'); is_right = same_actual()
  case ('written_before_wait'); is_right = written_before_wait()
  case ('implicit_copies'); is_right = implicit_copies()
  case ('work_array'); is_right = work_array()
  case ('sent_twice'); is_right = sent_twice()
  case default; stop 2
  end select
  if (.not. is_right) stop 1
end program
