! The Fortran routines, which libgomp passes on to the C ones.
program routines
  use openacc
  implicit none
  integer :: a(10), b(20)

  a = 1
  b = 2
  call acc_init(acc_device_nvidia)
  call acc_copyin(a)  ! COPYIN
  call acc_create(b, 80)  ! CREATE
  call acc_pcopyin(a, 40_8)
  call acc_update_device_async(b(1:5), 1)  ! UPDATE
  call acc_wait(1)
  !$acc serial present(a, b)
  a(1) = a(1) + b(1)
  !$acc end serial
  call acc_copyout(a)
  if (a(1) /= 1 .or. .not. acc_is_present(a)) stop 1
  call acc_copyout_finalize(a)  ! COPYOUT
  call acc_delete_async(b, 2)
  call acc_wait_all()
  if (a(1) /= 3 .or. acc_is_present(b) .or. .not. acc_async_test_all()) stop 2
  call acc_shutdown(acc_device_nvidia)
end program
