! On four ranks, each with two of the eight rows whose intercept is -ln 3 and slope 2 ln 3.
program test_module
    use, intrinsic :: iso_fortran_env, only: real64, error_unit
    use mpi_f08
    use softlogit
    use softlogit_mpi
    implicit none
    real(real64), parameter :: X(8, 1) = reshape([0, 0, 0, 0, 1, 1, 1, 1], [8, 1])
    integer, parameter :: Y(8) = [0, 0, 0, 1, 0, 1, 1, 1]
    type(slg_mpi) :: ranks
    type(slg_classifier) :: model
    character(200) :: message = ''
    integer :: stat, rank, provided, first, last

    call MPI_Init_thread(MPI_THREAD_FUNNELED, provided)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    first = 2 * rank + 1
    last = first + 1
    call ranks%create(MPI_COMM_WORLD%MPI_VAL, stat, message)
    if (stat == SLG_OK) call ranks%attach(model, stat, message)
    if (stat == SLG_OK) call model%set('penalty', 'none', stat, message)
    call check(stat == SLG_OK, 'setting up')

    call model%fit(X(first:last, :), Y(first:last), stat, message)
    call check_fit('even shards')
    call model%fit(X(first:last, :), Y(first:merge(first, last, rank == 2)), stat, message)
    call check(stat == SLG_EINVAL, 'too few labels on one rank')
    last = merge(8, 0, rank == 1)
    call model%fit(X(:last, :), Y(:last), stat, message, warm=.true.)
    call check_fit('all rows on one rank')

    call model%free()
    call ranks%free()
    call MPI_Finalize()

contains

    subroutine check(holds, what)
        logical, intent(in) :: holds
        character(*), intent(in) :: what
        if (holds) return
        write (error_unit, *) 'failed on rank', rank, ': ', what, '; ', trim(message)
        call MPI_Abort(MPI_COMM_WORLD, 1)
    end subroutine

    subroutine check_fit(what)
        character(*), intent(in) :: what
        call check(stat == SLG_OK, what)
        call check(abs(model%number('intercept') + log(3d0)) < 1d-7, what // ': intercept')
        call check(abs(model%number('coef') - 2 * log(3d0)) < 1d-7, what // ': slope')
    end subroutine

end program
