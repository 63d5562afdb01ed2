! The first image fails, and the others go on. It needs three images or more.
program failures
  use iso_fortran_env
  use checks
  implicit none
  type(event_type) :: posted[*]
  type(lock_type) :: held[*]
  type(team_type) :: survivors
  integer :: x[*], visits[*] = 0, stat, k, total
  integer, allocatable :: before(:)[:], after(:)[:]
  character(100) :: message

  call start()
  allocate (before(3)[*])
  if (me == 1) lock (held[2])
  sync all
  if (me == 1) fail image
  ! The second image now does the printing.
  me = me - 1

  if (this_image() == 2) event wait (posted)
  message = ""
  if (this_image() == 3) then
    sync images (1, stat=stat)
    event post (posted[2])
  end if
  sync all (stat=stat, errmsg=message)
  call check("sync all", stat == stat_failed_image .and. message /= "")
  call check("enquiries", all(failed_images() == [1]) .and. image_status(1) == stat_failed_image .and. &
    num_images(failed=.true.) == 1 .and. size(stopped_images(kind=8)) == 0)

  x[1] = 5
  k = x[1, stat=stat]
  call check("access goes on", stat == stat_failed_image)
  call atomic_add(x[1], 1, stat=stat)
  call check("atomics", stat == stat_failed_image)
  message = ""
  call co_sum(k, stat=stat, errmsg=message)
  call check("collectives", stat == stat_failed_image .and. message /= "")

  if (this_image() == 2) then
    lock (held, stat=stat)
    call check("a lock is inherited", stat == 6002)
    unlock (held)
  end if

  do k = 1, 20
    critical
      visits[2] = visits[2] + 1
    end critical
  end do
  sync all (stat=stat)
  call check("critical outlives its host", visits[2] == 20 * (images - 1))

  allocate (after(2:4)[*], source=me, stat=stat)
  call check("allocate", stat == stat_failed_image .and. lbound(after, 1) == 2 .and. after(4)[3] == 2)
  deallocate (before, stat=stat)
  call check("deallocate", stat == stat_failed_image .and. .not. allocated(before))

  form team (1, survivors)
  change team (survivors)
    total = 1
    call co_sum(total)
    call check("a team of the survivors", total == images - 1)
  end team
end program
