! Teams of the odd and the even images, and teams within them.
subroutine test_teams()
  use iso_fortran_env, only: team_type
  use checks
  implicit none
  save
  type(team_type) :: parity, alone
  integer :: origin[*], visits[*] = 0, total, k, number
  integer, allocatable :: inner(:)[:]

  origin = me
  number = 2 - mod(me, 2)
  form team (number, parity)
  call check("team_number", team_number() == -1 .and. team_number(parity) == number)
  change team (parity)
    call check("numbering", this_image() == (me + 1) / 2 .and. num_images() == (images + 2 - number) / 2)
    call check("coindices count in the team", origin[1] == number .and. team_number() == number)
    total = me
    call co_sum(total)
    call check("collectives", total == sum([(k, k = number, images, 2)]))
    allocate (inner(number)[*], source=me)
    call check("allocation", inner(number)[1] == number)
    critical
      visits[1] = visits[1] + 1
    end critical
    sync images (*)
    call check("critical", visits[1] == num_images())
    form team (this_image(), alone)
    change team (alone)
      call check("nesting", num_images() == 1 .and. origin[1] == me .and. this_image(distance=2) == me)
      sync team (parity)
    end team
    call check("an outer team's coarray stays", allocated(inner))
  end team
  call check("end team deallocates", .not. allocated(inner) .and. this_image() == me)
  allocate (inner(2)[*], source=me)
  call check("allocation afterwards", inner(2)[right] == right)
end subroutine
