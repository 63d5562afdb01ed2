! MATMUL and the BLAS's GEMM against sums of products. The entries are small integers, so all results are exact.
program products
  implicit none
  character, parameter :: hows(3) = ['N', 't', 'C']
  complex(8), parameter :: factors(4) = [(0, 0), (1, 0), (-2, 0), (2, -3)]
  complex(8) :: a(70, 70), b(70, 70), c(70, 70), z(70, 70), alpha, beta
  complex(8), allocatable :: left(:, :), right(:, :), plain(:, :), expected(:, :)
  complex(4) :: z4(70, 70)
  real(8) :: x(70, 70)
  real(4) :: x4(70, 70)
  character :: ta, tb
  integer :: turn, m, n, k

  call random_init(.true., .true.)
  do turn = 1, 200
    call fill(a); call fill(b); call fill(c)
    m = pick(merge(5, 66, turn < 50)) - 1; n = pick(60) - 1; k = pick(merge(4, 66, turn < 50)) - 1
    ta = hows(pick(3)); tb = hows(pick(3)); alpha = factors(pick(4)); beta = factors(pick(4))
    left = operand(a, ta, m, k); right = operand(b, tb, k, n); plain = summed(left, right)
    if (any(matmul(left, right) /= plain)) error stop 'complex(8)'
    if (any(matmul(cmplx(left), cmplx(right)) /= plain)) error stop 'complex(4)'
    expected = c; expected(:m, :n) = alpha * plain + beta * c(:m, :n)
#ifdef BLAS
    z = c; call zgemm(ta, tb, m, n, k, alpha, a, 70, b, 70, beta, z, 70)
    z4 = cmplx(c); call cgemm(ta, tb, m, n, k, cmplx(alpha), cmplx(a), 70, cmplx(b), 70, cmplx(beta), z4, 70)
    if (any(z /= expected .or. z4 /= expected)) error stop 'zgemm or cgemm'
#endif
    left = left%re; right = right%re; plain = summed(left, right); x = a%re; x4 = real(b%re, 4)
    if (any(matmul(real(left), real(right)) /= plain)) error stop 'real(8)'
    if (ta /= 'N' .and. any(matmul(transpose(x(:k, :m)), real(right)) /= plain)) error stop 'transposed'
    if (tb == 'N' .and. any(matmul(real(left, 4), x4(:k, :n)) /= plain)) error stop 'real(4)'
    expected = c%re; expected(:m, :n) = alpha%re * plain + beta%re * real(c(:m, :n))
#ifdef BLAS
    x = c%re; call dgemm(ta, tb, m, n, k, alpha%re, real(a), 70, real(b), 70, beta%re, x, 70)
    x4 = real(c, 4); call sgemm(ta, tb, m, n, k, real(alpha, 4), real(a, 4), 70, real(b, 4), 70, real(beta, 4), x4, 70)
    if (any(x /= expected .or. x4 /= expected)) error stop 'dgemm or sgemm'
#endif
  end do
  print '(a)', 'ok'
contains
  integer function pick(most)
    integer :: most
    real :: r
    call random_number(r)
    pick = 1 + int(r * most)
  end function

  subroutine fill(matrix)
    complex(8) :: matrix(70, 70)
    real :: r(70, 70, 2)
    call random_number(r)
    matrix = cmplx(int(9 * r(:, :, 1)) - 4, int(9 * r(:, :, 2)) - 4, 8)
  end subroutine

  function operand(matrix, how, rows, columns)
    complex(8) :: matrix(70, 70)
    complex(8), allocatable :: operand(:, :)
    character :: how
    integer :: rows, columns
    operand = matrix(:rows, :columns)
    if (how /= 'N') operand = transpose(matrix(:columns, :rows))
    if (how == 'C') operand = conjg(operand)
  end function

  function summed(left, right)
    complex(8) :: left(:, :), right(:, :), summed(size(left, 1), size(right, 2))
    integer :: i, j
    do concurrent (i = 1:size(left, 1), j = 1:size(right, 2))
      summed(i, j) = sum(left(i, :) * right(:, j))
    end do
  end function
end
