! The twin of typescript/random.ts. The first word of a bucket is its count.
module random
  use timing
  implicit none
  integer, parameter :: table_size = 2**22, updates = 2**20, lookahead = 1024
  integer(int64), allocatable :: table(:), outbox(:, :), inbox(:, :, :)[:]
  integer :: me, images, share, shift

contains

  integer(int64) function seed(image)
    integer, intent(in) :: image
    seed = ior(shiftl(int(z"1e3779b9", int64) * image, 32), int(z"7f4a7c15", int64))
  end function

  subroutine sort(state, buckets)
    integer(int64), intent(inout) :: state, buckets(0:lookahead, 0:images - 1)
    integer(int64) :: owner, count
    integer :: k
    buckets(0, :) = 0
    do k = 1, lookahead
      state = ieor(shiftl(state, 1), iand(shifta(state, 63), 7_int64))
      owner = iand(shiftr(state, shift), images - 1_int64)
      count = buckets(0, owner) + 1
      buckets(0, owner) = count
      buckets(count, owner) = state
    end do
  end subroutine

  subroutine update(words, bucket)
    integer(int64), intent(inout) :: words(0:share - 1)
    integer(int64), intent(in) :: bucket(0:lookahead)
    integer(int64) :: k, at
    do k = 1, bucket(0)
      at = iand(bucket(k), share - 1_int64)
      words(at) = ieor(words(at), bucket(k))
    end do
  end subroutine

  subroutine run(count)
    integer, intent(in) :: count
    integer :: step, batch, image, used, turn
    integer(int64) :: state
    do step = 1, count
      state = seed(me)
      do batch = 1, updates / lookahead
        turn = iand(batch, 1)
        call sort(state, outbox)
        do image = 1, images
          used = int(outbox(0, image))
          if (image /= me) inbox(0:used, me, turn)[image] = outbox(0:used, image)
        end do
        sync all
        do image = 1, images
          if (image == me) call update(table, outbox(:, me))
          if (image /= me) call update(table, inbox(:, image, turn))
        end do
      end do
    end do
  end subroutine

  logical function right(total)
    integer, intent(in) :: total
    integer :: image, batch, k
    integer(int64) :: state
    if (mod(total, 2) == 0) call run(1)
    do image = 1, images
      state = seed(image)
      do batch = 1, updates / lookahead
        call sort(state, outbox)
        call update(table, outbox(:, me))
      end do
    end do
    right = all(table == [((me - 1) * share + k, k = 0, share - 1)])
  end function
end module

program main
  use random
  implicit none
  integer :: k

  me = this_image(); images = num_images(); share = table_size / images; shift = trailz(share)
  allocate (outbox(0:lookahead, images), inbox(0:lookahead, images, 0:1)[*])
  table = [((me - 1) * share + k, k = 0, share - 1)]
  call measure("random", .true., run, right)
end program
