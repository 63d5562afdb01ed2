! Every kind of input and output. The output must be that of the native program.
module points
  implicit none
  type point
    integer :: x, y
  contains
    procedure :: show
    generic :: write (formatted) => show
  end type

contains

  subroutine show(this, unit, iotype, widths, iostat, iomsg)
    class(point), intent(in) :: this
    integer, intent(in) :: unit, widths(:)
    character(*), intent(in) :: iotype
    integer, intent(out) :: iostat
    character(*), intent(inout) :: iomsg
    write (unit, "('(', i0, '; ', i0, ')')", iostat=iostat) this%x, this%y
  end subroutine
end module

program files
  use iso_fortran_env
  use points
  implicit none
  integer :: unit, k, numbers(3), iostat, bytes
  real(8) :: x = 1d0 / 3
  character(40) :: line
  character(100) :: message
  logical :: exists
  namelist /settings/ numbers, x

  read *, numbers
  print "(3i4, es12.4, f8.3, g12.5, z8.8, l2, b6)", numbers, x, x, x, 48879, .true., 5
  write (line, "(dt)") point(3, -4)
  print *, trim(line)

  open (newunit=unit, file="text file.txt", status="replace")
  write (unit, "(a)") "first"
  write (unit, nml=settings)
  close (unit)
  open (newunit=unit, file="text file.txt", position="append")
  write (unit, "(a)", advance="no") "la"
  write (unit, "(a)") "st"
  rewind (unit)
  numbers = 0
  read (unit, nml=settings)
  read (unit, "(a)") line
  read (unit, "(a)", iostat=iostat) message
  print *, numbers, trim(line), iostat == iostat_end
  close (unit, status="delete")
  inquire (file="text file.txt", exist=exists)
  open (newunit=unit, file="text file.txt", status="old", iostat=iostat, iomsg=message)
  print *, exists, iostat > 0, trim(message)

  open (newunit=unit, status="scratch", form="unformatted", asynchronous="yes")
  write (unit, asynchronous="yes") x, numbers
  wait (unit)
  write (unit) 1.5_16
  backspace (unit); backspace (unit)
  read (unit) x, k
  endfile (unit)
  print *, x, k
  close (unit)

  open (newunit=unit, file="records.bin", access="direct", recl=4, status="replace", convert="big_endian")
  write (unit, rec=3) 258
  write (unit, rec=1) 1
  close (unit)
  open (newunit=unit, file="records.bin", access="stream")
  inquire (unit, size=bytes)
  read (unit, pos=9) k
  print "(i0, 1x, z8.8)", bytes, k
  close (unit, status="delete")
end program
