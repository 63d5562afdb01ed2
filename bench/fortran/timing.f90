! The timing loop, the same as typescript/timing.ts. Programs take BUDGET_MS ROW...
module timing
  use iso_fortran_env, only: int64, real64
  implicit none
  integer, parameter :: batch_ms = 4, least_batches = 3

  abstract interface
    subroutine repeated(count)
      integer, intent(in) :: count
    end subroutine
    logical function verifier(total)
      integer, intent(in) :: total
    end function
  end interface

contains

  real(real64) function now_ms()
    integer(int64) :: ticks, rate
    call system_clock(ticks, rate)
    now_ms = 1d3 * ticks / rate
  end function

  subroutine measure(name, collective, run, right)
    character(*), intent(in) :: name
    logical, intent(in) :: collective
    procedure(repeated) :: run
    procedure(verifier) :: right
    character(32) :: argument
    real(real64) :: budget, best, spent, elapsed
    integer :: count, total, batches

    call get_command_argument(1, argument)
    read (argument, *) budget
    best = huge(best); spent = 0; count = 2; total = 0; batches = 0
    do while (spent < budget .or. batches < least_batches)
      sync all
      elapsed = now_ms()
      if (collective .or. this_image() == 1) call run(count)
      elapsed = now_ms() - elapsed
      sync all
      call co_max(elapsed)
      total = total + count
      spent = spent + elapsed
      if (elapsed < batch_ms) then
        count = 2 * count
        batches = 0
      else
        best = min(best, elapsed / count)
        batches = batches + 1
      end if
    end do
    if (.not. right(total)) error stop name // ": wrong data"
    sync all
    if (this_image() == 1) print "(3a, f0.3)", "result ", name, " ", best * 1d6
  end subroutine
end module
