! The comment before a call lists the names of its items, in any order.
module state
  implicit none
  type mesh
    real, allocatable :: field(:)
    integer :: cells
  end type
  real, allocatable :: pressure(:, :)
contains
  subroutine step(shaped, sized, n, maybe)
    integer :: n
    real :: shaped(:), sized(n)
    real, optional :: maybe(:)
    real :: automatic(n)
    ! names: shaped shaped sized sized automatic automatic maybe maybe | shaped shaped sized sized automatic automatic - #
    !$acc data copy(shaped, sized(2:n)) &
    !$acc&     create(automatic, MAYBE)
    !$acc end data
    call inner
  contains
    subroutine inner
      ! names: shaped shaped
      !$acc update device(shaped) if_present
    end subroutine
  end subroutine
end module

program arrays
  use openacc
  use state, renamed => pressure
  implicit none
  type(mesh) :: grid
  real, allocatable, target :: heap(:)
  real, pointer :: alias(:)
  real :: fixed(4), shared(3), first
  common /block/ first, shared

  allocate(heap(8), renamed(2, 2), grid%field(4))
  alias => heap
  ! names: renamed renamed renamed alias alias alias shared
  !$acc enter data create(renamed, alias, shared)
  ! names: grid
  !$acc enter data copyin(grid)
  ! names: grid%cells
  !$acc update device(grid%cells)
  ! names: grid%field
  call acc_copyin(grid%field)
  call step(heap, fixed, 4)
  call step(heap, fixed, 4, grid%field)
end program
