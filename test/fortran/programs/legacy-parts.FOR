#define LENGTH 1000
      BLOCK DATA
      COMMON /TABLE/ ITEMS(3)
      DATA ITEMS /1, 2*5/
      END

      SUBROUTINE FILL
      COMMON WORK(LENGTH)
      DO 10 I = 1, LENGTH
   10 WORK(I) = I
      RETURN
      ENTRY TOTAL
      PRINT *, SUM(WORK)
      END

      FUNCTION TWICE(X)
      TWICE = 2 * X
      END

      SUBROUTINE PICK(F, *)
      IF (F(2.0) .EQ. 4.0) RETURN 1
      END
