C     mpif.h in fixed form, with the calls of MPI-1, and buffers of
C     several types for one procedure.
      SUBROUTINE WITH_MPIF
      IMPLICIT NONE
      INCLUDE 'mpif.h'
      CHARACTER*5 WORD
      INTEGER ME, N, KEY, COPY, PAIR, EXTENT, VALUE, IERR
      INTEGER LENS(2), PLACES(2), TYPES(2), POOL(200), SIZE, LENGTH
      LOGICAL FOUND
      CALL MPI_COMM_RANK(MPI_COMM_WORLD, ME, IERR)
      WORD = 'other'
      N = ME + 7
      IF (ME .EQ. 0) WORD = 'first'
      CALL MPI_BCAST(WORD, 5, MPI_CHARACTER, 0, MPI_COMM_WORLD, IERR)
      CALL MPI_BCAST(N, 1, MPI_INTEGER, 0, MPI_COMM_WORLD, IERR)
      IF (WORD .NE. 'first' .OR. N .NE. 7) ERROR STOP 'broadcasts'

      CALL MPI_KEYVAL_CREATE(MPI_DUP_FN, MPI_NULL_DELETE_FN, KEY, 0,
     &                       IERR)
      CALL MPI_ATTR_PUT(MPI_COMM_WORLD, KEY, -12, IERR)
      CALL MPI_COMM_DUP(MPI_COMM_WORLD, COPY, IERR)
      CALL MPI_ATTR_GET(COPY, KEY, VALUE, FOUND, IERR)
      IF (.NOT. FOUND .OR. VALUE .NE. -12) ERROR STOP 'attributes'

      LENS = 1
      PLACES = [0, 24]
      TYPES = [MPI_REAL, MPI_UB]
      CALL MPI_TYPE_STRUCT(2, LENS, PLACES, TYPES, PAIR, IERR)
      CALL MPI_TYPE_EXTENT(PAIR, EXTENT, IERR)
      IF (EXTENT .NE. 24) ERROR STOP 'MPI_UB'

      POOL(1) = 3
      CALL MPI_BUFFER_ATTACH(POOL(2), 796, IERR)
      CALL MPI_BUFFER_DETACH(POOL, SIZE, IERR)
      IF (POOL(1) .NE. 3 .OR. SIZE .NE. 796) ERROR STOP 'the pool'
      IF (MPI_WTIME() .LT. 0 .OR. MPI_WTICK() .LE. 0) ERROR STOP 'time'
      CALL WITH_GAPS(ME)
C     Of two calls that differ, the later keeps its string's length.
      IF (LENGTH(0, N) .NE. 0) ERROR STOP 'a call without a string'
      IF (LENGTH(1, WORD) .NE. 5) ERROR STOP 'a call with a string'
      END

C     Sections with gaps outlast the non-blocking calls that get them.
      SUBROUTINE WITH_GAPS(ME)
      IMPLICIT NONE
      INCLUDE 'mpif.h'
      TYPE CELL
        INTEGER ID
        CHARACTER*3 NAME
      END TYPE
      TYPE(CELL) CELLS(4)
      INTEGER ME, K, RANKS, GRID(3, 4), ROW(4), REQS(4), IERR
      GRID = 0
      ROW = [(ME + K, K = 1, 4)]
      CELLS = CELL(0, 'abc')
      CALL MPI_IRECV(GRID(2, :), 4, MPI_INTEGER, 0, 1, MPI_COMM_SELF,
     &               REQS(1), IERR)
      CALL MPI_IRECV(CELLS%ID, 4, MPI_INTEGER, 0, 2, MPI_COMM_SELF,
     &               REQS(2), IERR)
      CALL MPI_ISEND(ROW, 4, MPI_INTEGER, 0, 1, MPI_COMM_SELF, REQS(3),
     &               IERR)
      CALL MPI_ISSEND(ROW(4:1:-1), 4, MPI_INTEGER, 0, 2, MPI_COMM_SELF,
     &                REQS(4), IERR)
      CALL MPI_WAITALL(4, REQS, MPI_STATUSES_IGNORE, IERR)
      IF (ANY(GRID(2, :) .NE. ROW)) ERROR STOP 'a row'
      IF (ANY(CELLS%ID .NE. ROW(4:1:-1))) ERROR STOP 'a component'
      IF (ANY(CELLS%NAME .NE. 'abc')) ERROR STOP 'its neighbour'

      GRID(3, :) = 1
      CALL MPI_COMM_SIZE(MPI_COMM_WORLD, RANKS, IERR)
      CALL MPI_IALLREDUCE(MPI_IN_PLACE, GRID(3, :), 4, MPI_INTEGER,
     &                    MPI_SUM, MPI_COMM_WORLD, REQS(1), IERR)
      CALL MPI_WAIT(REQS(1), MPI_STATUS_IGNORE, IERR)
      IF (ANY(GRID(3, :) .NE. RANKS)) ERROR STOP 'a sum in place'
      IF (ANY(GRID(1, :) .NE. 0)) ERROR STOP 'the gaps'
      END
