! The module that OpenCoarrays installs. Its other routine, get_communicator, needs MPI.
module opencoarrays
  implicit none
  intrinsic :: team_number
end module
