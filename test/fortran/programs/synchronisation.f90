! Syncs, events, locks, critical and atomics.
subroutine test_synchronisation()
  use iso_fortran_env
  use checks
  implicit none
  save
  integer, parameter :: rounds = 50
  type(event_type) :: arrived[*]
  type(event_type), allocatable :: slots(:)[:]
  type(lock_type) :: locks(2)[*]
  integer :: token[*] = 0, locked[*] = 0, guarded[*] = 0
  integer(atomic_int_kind) :: counter[*] = 0, bits[*] = 0, winner[*] = 0, old
  logical(atomic_logical_kind) :: flag[*] = .false., seen
  character(80) :: message
  integer :: k, count, stat
  logical :: acquired

  if (me > 1) sync images (me - 1)
  if (me < images) token[me + 1] = token + 1
  if (me < images) sync images (me + 1)
  sync images (*, stat=stat)
  call check("sync images", token == me - 1 .and. stat == 0)

  allocate (slots(3)[*])
  token[right] = -me
  event post (arrived[right])
  event post (slots(3)[1])
  event wait (arrived)
  if (me == 1) event wait (slots(3), until_count=images)
  event post (slots(2))
  call event_query(slots(2), count)
  call check("events", token == -left .and. count == 1)

  do k = 1, rounds
    lock (locks(2)[images])
    locked[1] = locked[1] + 1
    unlock (locks(2)[images])
    critical
      guarded[images] = guarded[images] + 1
    end critical
    call atomic_add(counter[1], 2)
  end do
  sync all
  call check("locks", locked[1] == rounds * images)
  call check("critical", guarded[images] == rounds * images)

  call atomic_or(bits[1], 2**me)
  call atomic_cas(winner[1], old, 0, me)
  count = merge(1, 0, old == 0)
  call co_sum(count)
  call atomic_ref(old, counter[1])
  call check("atomics", old == 2 * rounds * images .and. bits[1] == 2**(images + 1) - 2 .and. count == 1)
  sync all
  call atomic_define(bits, 12)
  call atomic_fetch_and(bits, 6, old)
  call atomic_xor(bits, 5)
  call check("fetching atomics", old == 12 .and. bits == 1)

  token[right] = 99
  sync memory
  call atomic_define(flag[right], .true.)
  seen = .false.
  do while (.not. seen)
    call atomic_ref(seen, flag)
  end do
  sync memory
  call check("a flag", token == 99)

  message = ""
  lock (locks(1), acquired_lock=acquired)
  lock (locks(1), stat=stat, errmsg=message)
  call check("locking twice", acquired .and. stat == stat_locked .and. message /= "")
  sync all
  if (images > 1) then
    lock (locks(1)[right], acquired_lock=acquired)
    unlock (locks(1)[right], stat=stat)
    call check("the lock of another", .not. acquired .and. stat == stat_locked_other_image)
  end if
  sync all
  unlock (locks(1))

  message = "untouched"
  sync all (stat=stat, errmsg=message)
  call check("errmsg after success", stat == 0 .and. message == "untouched")
  sync images (images + 1, stat=stat, errmsg=message)
  call check("errmsg after an error", stat > 0 .and. index(message, "there is no image") == 1)
end subroutine
