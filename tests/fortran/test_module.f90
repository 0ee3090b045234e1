! Built with floating-point traps. In the table of eight rows, a quarter of those at x = 0 and three
! quarters of those at x = 1 are positive, so the intercept is -ln 3 and the slope 2 ln 3.
program test_module
    use, intrinsic :: iso_fortran_env, only: real32, real64, error_unit
    use softlogit
    implicit none
    real(real64), parameter :: X8(8, 1) = reshape([0, 0, 0, 0, 1, 1, 1, 1], [8, 1])
    integer, parameter :: Y8(8) = [3, 3, 3, 7, 3, 7, 7, 7]
    real(real64), parameter :: LN3 = log(3.0_real64)
    type(slg_classifier) :: model
    real(real64), allocatable :: values(:, :)
    character(200) :: message = ''
    integer :: stat

    call both_precisions_give_the_known_fit
    call sections_give_the_fit_of_their_copies
    call options_and_weights_reach_the_fit
    call a_warm_fit_goes_on_from_the_last
    call failures_are_explained_and_keep_the_model
    call separation_and_huge_scores_trap_nothing

contains

    subroutine check(holds, what)
        logical, intent(in) :: holds
        character(*), intent(in) :: what
        if (holds) return
        write (error_unit, *) 'failed: ', what, '; last message: ', trim(message)
        error stop 1
    end subroutine

    subroutine check_line(intercept, slope, what)
        real(real64), intent(in) :: intercept, slope
        character(*), intent(in) :: what
        call check(stat == SLG_OK, what)
        call check(model%text('status') == 'converged', what // ': status')
        call check(abs(model%number('intercept') - intercept) < 1d-7, what // ': intercept')
        call check(abs(model%number('coef') - slope) < 1d-7, what // ': slope')
    end subroutine

    ! Three overlapping classes.
    subroutine make_rows(X, y)
        real(real64), intent(out) :: X(:, :)
        integer, intent(out) :: y(:)
        integer :: i, j
        y = [(mod(i, 3), i=1, size(y))]
        do j = 1, size(X, 2)
            X(:, j) = [(j * sin(0.7d0 * i * i * j) + 0.3d0 * mod(y(i) + j, 3), i=1, size(y))]
        end do
    end subroutine

    subroutine both_precisions_give_the_known_fit
        integer, allocatable :: labels(:)
        call model%set('penalty', 'none', stat)
        call model%fit(X8, Y8, stat, message)
        call check_line(-LN3, 2 * LN3, 'real64')
        call model%fit(real(X8, real32), Y8, stat, message)
        call check_line(-LN3, 2 * LN3, 'real32')

        call model%predict_proba(X8(4:6, :), values, stat, message)
        call check(all(shape(values) == [3, 2]), 'the shape of the probabilities')
        call check(all(abs(values(:, 2) - [0.25d0, 0.75d0, 0.75d0]) < 1d-8), 'probabilities')
        call model%predict(real(X8, real32), labels, stat, message)
        call check(all(labels == [3, 3, 3, 3, 7, 7, 7, 7]), 'labels')
        call model%predict(X8(1:0, :), labels, stat, message)
        call check(stat == SLG_OK .and. size(labels) == 0, 'no rows to predict')
        call model%free()
    end subroutine

    subroutine check_section(X, y)
        real(real64), intent(in) :: X(:, :)
        integer, intent(in) :: y(:)
        real(real64), allocatable :: expected(:, :)
        call model%fit(X + 0, y + 0, stat, message)
        call model%get('coef', expected, stat, message)
        call check(all(shape(expected) == [3, size(X, 2)]), 'the shape of coef')
        call model%fit(X, y, stat, message)
        call check(stat == SLG_OK, 'a section')
        call model%get('coef', values, stat, message)
        call check(all(abs(values - expected) < 1d-8), 'the coefficients of a section')
        call model%free()
    end subroutine

    subroutine sections_give_the_fit_of_their_copies
        real(real64) :: X(200, 6)
        integer :: y(200)
        call make_rows(X, y)
        call check_section(X(11:150, 2:5), y(11:150))
        call check_section(X(::2, ::2), y(::2))
        call check_section(X(200:1:-1, 6:1:-1), y(200:1:-1))
        call check_section(X(::2, 3:3), y(::2))
    end subroutine

    subroutine options_and_weights_reach_the_fit
        call model%set('C', 1d300, stat)
        call model%fit(X8(3:6, :), Y8(3:6), stat, message, weights=[3d0, 1d0, 1d0, 3d0])
        call check_line(-LN3, 2 * LN3, 'weights')
        call model%set('class_weight', [1d0, 2d0], stat)
        call model%fit(X8, Y8, stat, message)
        call check_line(log(2d0 / 3), 2 * LN3, 'class weights')
        call model%set('fit_intercept', .false., stat)
        call model%fit(X8, Y8, stat, message)
        call check_line(0d0, log(6d0), 'no intercept')
        call model%set('tol', 0.0, stat)
        call model%set('max_iter', 2, stat)
        call model%fit(X8, Y8, stat, message, warm=.true.)
        call check(nint(model%number('iterations')) == 2, 'options that change before a warm fit')
        call model%free()
    end subroutine

    subroutine a_warm_fit_goes_on_from_the_last
        real(real64) :: X(300, 4), cold_passes, optimum
        integer :: y(300)
        call make_rows(X, y)
        call model%set('tol', 1d-6, stat)
        call model%fit(X(2:, :), y(2:), stat, message, classes=[0, 1, 2, 5])
        cold_passes = model%number('passes')
        optimum = model%number('objective')
        call model%fit(X, y, stat, message, classes=[0, 1, 2, 5], warm=.true.)
        call model%fit(X(2:, :), y(2:), stat, message, classes=[0, 1, 2, 5], warm=.true.)
        call check(abs(model%number('objective') / optimum - 1) < 1d-6, 'the warm optimum')
        call check(model%number('passes') < cold_passes, 'the passes of a warm fit')
        call model%predict_proba(real(X, real32), values, stat, message)
        call check(all(shape(values) == [300, 4]), 'a column for each listed class')
        call model%free()
    end subroutine

    subroutine failures_are_explained_and_keep_the_model
        call model%predict_proba(X8, values, stat, message)
        call check(stat == SLG_EINVAL .and. message == 'nothing is fitted yet', 'no model')
        call model%set('solver', 'magic', stat, message)
        call check(stat == SLG_EOPTION .and. index(message, 'magic') > 0, 'a bad option')
        call model%set('penalty', 'none', stat)
        call model%fit(X8, Y8, stat)
        call model%fit(X8, Y8(:7), stat, message)
        call check(stat == SLG_EINVAL .and. index(message, '7 labels for 8') > 0, 'short labels')
        call model%fit(X8(:3, :), Y8(:3), stat, message, warm=.true.)
        call check(stat == SLG_EINVAL .and. index(message, 'one class') > 0, 'one class')
        call model%get('status', values, stat)
        call check(stat == SLG_EINVAL, 'a text as numbers')
        call check(model%text('nothing') == '', 'an absent text')
        call model%get('classes', values, stat)
        call check_line(-LN3, 2 * LN3, 'the model after failures')
        call model%free()
    end subroutine

    subroutine separation_and_huge_scores_trap_nothing
        call model%set('penalty', 'none', stat)
        call model%fit(X8, [0, 0, 0, 0, 1, 1, 1, 1], stat, message)
        call check(model%text('status') == 'separation', 'separation')
        call model%predict_proba(1d100 * X8, values, stat, message)
        call check(values(8, 1) <= 0 .and. values(8, 2) >= 1, 'huge scores')
        call model%free()
    end subroutine

end program
