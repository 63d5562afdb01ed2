! OpenMP's constructs. The output is compared with that of gfortran's own library on one thread.
program constructs
  use omp_lib
  implicit none
  integer :: i, j, k, last, order(6), total, seen
  integer(8) :: wide, long
  integer(omp_lock_kind) :: lock
  integer(omp_nest_lock_kind) :: nest
  real(8) :: sum, grid(8, 8)
  complex :: z
  real, allocatable :: work(:)
  integer, save :: own = 3
  !$omp threadprivate(own)

  k = 7; work = [1, 2]; total = 0
  !$omp parallel firstprivate(k, work) copyin(own)
  k = k + own; work = 0
  !$omp single
  print *, k, omp_get_level(), omp_get_num_threads(), omp_get_thread_num(), omp_in_parallel(), omp_get_team_size(1)
  !$omp end single copyprivate(k)
  !$omp barrier
  !$omp end parallel
  print *, k, work, omp_get_level()
  !$ print *, "conditional"

  sum = 0; z = 1; wide = 0
  !$omp parallel do schedule(dynamic, 3) reduction(+:sum) reduction(*:z) lastprivate(last)
  do i = 20, 1, -3
    sum = sum + i; z = z * (0, 1); last = i
  end do
  !$omp parallel do schedule(runtime) reduction(max:wide)
  do long = 2_8**40, 2_8**40 + 5
    wide = max(wide, long)
  end do
  !$omp parallel do schedule(guided)
  do i = 1, last - 5
    print *, "never"
  end do
  print *, sum, z, last, wide

  seen = 0
  !$omp parallel
  !$omp do ordered schedule(static, 1)
  do i = 1, 4
    !$omp ordered
    seen = seen + 1; order(seen) = i
    !$omp end ordered
    !$omp atomic
    total = total + i
    !$omp atomic
    sum = sum * 0.5d0
  end do
  !$omp sections
  !$omp section
  order(5) = 50
  !$omp section
  !$omp critical (named)
  order(6) = 60
  !$omp end critical (named)
  !$omp end sections
  !$omp workshare
  grid = 2
  !$omp end workshare
  !$omp do simd collapse(2) reduction(+:total)
  do j = 1, 8
    do i = 1, 8
      total = total + int(grid(i, j))
    end do
  end do
  !$omp end parallel
  print *, order, total, sum

  total = 0
  !$omp taskgroup task_reduction(+:total)
  !$omp task in_reduction(+:total) firstprivate(work)
  work = 5; total = total + fibonacci(10)
  !$omp end task
  !$omp end taskgroup
  !$omp taskloop reduction(+:total) num_tasks(3) lastprivate(last)
  do i = 1, 10, 2
    total = total + i; last = i
  end do
  !$omp target teams distribute parallel do map(tofrom: grid) firstprivate(k)
  do i = 1, 8
    grid(i, 1) = k + i
  end do
  print *, total, last, work, grid(8, 1)

  call omp_init_lock(lock); call omp_init_nest_lock(nest); call omp_set_nest_lock(nest)
  print *, omp_test_lock(lock), omp_test_lock(lock), omp_test_nest_lock(nest), omp_get_wtime() >= 0
contains
  recursive integer function fibonacci(n) result(f)
    integer, value :: n
    integer :: a, b
    f = n
    if (n < 2) return
    !$omp task shared(a)
    a = fibonacci(n - 1)
    !$omp end task
    b = fibonacci(n - 2)
    !$omp taskwait
    f = a + b
  end function
end
