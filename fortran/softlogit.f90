! Logistic and softmax regression on X(m, n), a sample a row, read where it lies (docs/embedding.md).
!
! A call that can fail sets `stat` to SLG_OK, which is 0, or to an error, and then explains it in
! `errmsg`. Messages count rows and columns from 0.
module softlogit
    use softlogit_c
    implicit none
    private
    public :: SLG_OK, SLG_EINVAL, SLG_EOPTION, SLG_ENOMEM, SLG_ECOMM

    ! Options, and the model of the last fit that succeeded. It is a handle: release it once, with
    ! `free`, and do not copy it.
    type, public :: slg_classifier
        private
        type(c_ptr) :: options = c_null_ptr, fitter = c_null_ptr
        logical :: options_changed = .true.
    contains
        ! set(name, value, stat, errmsg): an option, to a text, a number, a flag or a list.
        generic :: set => set_text, set_f64, set_f32, set_integer, set_flag, set_list
        ! fit(X, y, stat, errmsg, weights, classes, warm): y holds integer labels, and `classes`
        ! fixes their list. With `warm`, and the same options, it goes on from the last fit.
        generic :: fit => fit_f64, fit_f32
        ! predict(X, y, stat, errmsg): allocates y(m), the likeliest labels.
        generic :: predict => predict_f64, predict_f32
        ! predict_proba(X, P, stat, errmsg): allocates P(m, K), the classes in increasing order.
        generic :: predict_proba => proba_f64, proba_f32
        procedure :: get, number, text, free, c_options, c_model
        procedure, private :: set_text, set_f64, set_f32, set_integer, set_flag, set_list
        procedure, private :: fit_f64, fit_f32, predict_f64, predict_f32, proba_f64, proba_f32
    end type

contains

    ! ---- Options ----

    ! The slg_options, for C functions that change them. Null if memory has run out.
    type(c_ptr) function c_options(self)
        class(slg_classifier), intent(inout) :: self
        type(slg_error) :: err
        self%options_changed = .true.
        if (.not. c_associated(self%options)) then
            if (slg_options_create(self%options, err) /= SLG_OK) self%options = c_null_ptr
        end if
        c_options = self%options
    end function

    subroutine set_text(self, name, value, stat, errmsg)
        class(slg_classifier), intent(inout) :: self
        character(*), intent(in) :: name, value
        integer, intent(out) :: stat
        character(*), intent(inout), optional :: errmsg
        type(slg_error) :: err
        stat = slg_options_set(self%c_options(), to_c(name), to_c(value), err)
        call explain(stat, err, errmsg)
    end subroutine

    subroutine set_f64(self, name, value, stat, errmsg)
        class(slg_classifier), intent(inout) :: self
        character(*), intent(in) :: name
        real(c_double), intent(in) :: value
        integer, intent(out) :: stat
        character(*), intent(inout), optional :: errmsg
        type(slg_error) :: err
        stat = slg_options_set_number(self%c_options(), to_c(name), value, err)
        call explain(stat, err, errmsg)
    end subroutine

    subroutine set_f32(self, name, value, stat, errmsg)
        class(slg_classifier), intent(inout) :: self
        character(*), intent(in) :: name
        real(c_float), intent(in) :: value
        integer, intent(out) :: stat
        character(*), intent(inout), optional :: errmsg
        call self%set(name, real(value, c_double), stat, errmsg)
    end subroutine

    subroutine set_integer(self, name, value, stat, errmsg)
        class(slg_classifier), intent(inout) :: self
        character(*), intent(in) :: name
        integer, intent(in) :: value
        integer, intent(out) :: stat
        character(*), intent(inout), optional :: errmsg
        call self%set(name, real(value, c_double), stat, errmsg)
    end subroutine

    subroutine set_flag(self, name, value, stat, errmsg)
        class(slg_classifier), intent(inout) :: self
        character(*), intent(in) :: name
        logical, intent(in) :: value
        integer, intent(out) :: stat
        character(*), intent(inout), optional :: errmsg
        call self%set(name, merge('true ', 'false', value), stat, errmsg)
    end subroutine

    subroutine set_list(self, name, value, stat, errmsg)
        class(slg_classifier), intent(inout) :: self
        character(*), intent(in) :: name
        real(c_double), intent(in), target :: value(:)
        integer, intent(out) :: stat
        character(*), intent(inout), optional :: errmsg
        type(slg_error) :: err
        stat = slg_options_set_array(self%c_options(), to_c(name), view(value), err)
        call explain(stat, err, errmsg)
    end subroutine

    ! ---- Fitting ----

    subroutine fit_f64(self, X, y, stat, errmsg, weights, classes, warm)
        class(slg_classifier), intent(inout) :: self
        real(c_double), intent(in), target :: X(:, :)
        integer(c_int32_t), intent(in) :: y(:)
        integer, intent(out) :: stat
        character(*), intent(inout), optional :: errmsg
        real(c_double), intent(in), optional :: weights(:)
        integer(c_int32_t), intent(in), optional :: classes(:)
        logical, intent(in), optional :: warm
        call fit_view(self, view(X), y, stat, errmsg, weights, classes, warm)
    end subroutine

    subroutine fit_f32(self, X, y, stat, errmsg, weights, classes, warm)
        class(slg_classifier), intent(inout) :: self
        real(c_float), intent(in), target :: X(:, :)
        integer(c_int32_t), intent(in) :: y(:)
        integer, intent(out) :: stat
        character(*), intent(inout), optional :: errmsg
        real(c_double), intent(in), optional :: weights(:)
        integer(c_int32_t), intent(in), optional :: classes(:)
        logical, intent(in), optional :: warm
        call fit_view(self, view(X), y, stat, errmsg, weights, classes, warm)
    end subroutine

    subroutine fit_view(self, X, y, stat, errmsg, weights, classes, warm)
        class(slg_classifier), intent(inout) :: self
        type(slg_array), intent(in) :: X
        integer(c_int32_t), intent(in), target :: y(:)
        integer, intent(out) :: stat
        character(*), intent(inout), optional :: errmsg
        real(c_double), intent(in), optional, target :: weights(:)
        integer(c_int32_t), intent(in), optional, target :: classes(:)
        logical, intent(in), optional :: warm
        type(slg_error) :: err, ignored
        type(c_ptr) :: data, fitter, none
        logical :: cold

        cold = .true.
        if (present(warm)) cold = self%options_changed .or. .not. warm
        fitter = merge(c_null_ptr, self%fitter, cold)
        stat = slg_data_dense(X, data, err)
        if (stat == SLG_OK) stat = slg_data_set(data, SLG_LABELS, view(y), err)
        if (stat == SLG_OK .and. present(weights)) &
            stat = slg_data_set(data, SLG_WEIGHTS, view(weights), err)
        if (stat == SLG_OK .and. present(classes)) &
            stat = slg_data_set(data, SLG_CLASSES, view(classes), err)
        if (stat == SLG_OK .and. cold) stat = slg_fitter_create(self%options, fitter, err)

        if (stat == SLG_OK) then
            stat = slg_fitter_fit(fitter, data, err)
        else ! other ranks are waiting in their fit, and this fails it
            stat = slg_fit(c_null_ptr, self%options, none, ignored)
        end if
        if (cold) call slg_fitter_free(merge(self%fitter, fitter, stat == SLG_OK))
        if (stat == SLG_OK) then
            self%fitter = fitter
            self%options_changed = .false.
        end if
        call slg_data_free(data)
        call explain(stat, err, errmsg)
    end subroutine

    subroutine free(self)
        class(slg_classifier), intent(inout) :: self
        call slg_fitter_free(self%fitter)
        call slg_options_free(self%options)
        self%fitter = c_null_ptr
        self%options = c_null_ptr
        self%options_changed = .true.
    end subroutine

    ! ---- Results, by the names of slg_model_report ----

    ! The slg_model, for C functions such as slg_model_save. Null before the first fit.
    type(c_ptr) function c_model(self)
        class(slg_classifier), intent(in) :: self
        c_model = slg_fitter_model(self%fitter)
    end function

    ! Allocates `values` and copies an entry of numbers to it: "coef" is values(q, n).
    subroutine get(self, name, values, stat, errmsg)
        class(slg_classifier), intent(in) :: self
        character(*), intent(in) :: name
        real(c_double), allocatable, intent(out) :: values(:, :)
        integer, intent(out) :: stat
        character(*), intent(inout), optional :: errmsg
        type(slg_error) :: err
        type(slg_array) :: entry
        real(c_double), pointer :: by_row(:, :)
        stat = look_up(self, name, entry, err)
        if (stat == SLG_OK) stat = take(values, entry%rows, entry%cols, err)
        call explain(stat, err, errmsg)
        if (stat /= SLG_OK) return
        call c_f_pointer(entry%ptr, by_row, [entry%cols, entry%rows])
        values(:, :) = transpose(by_row)
    end subroutine

    ! NaN if there is no such number.
    real(c_double) function number(self, name)
        class(slg_classifier), intent(in) :: self
        character(*), intent(in) :: name
        number = slg_report_number(slg_model_report(self%c_model()), to_c(name))
    end function

    ! Empty if there is no such text.
    function text(self, name)
        class(slg_classifier), intent(in) :: self
        character(*), intent(in) :: name
        character(:), allocatable :: text
        call from_c(slg_report_text(slg_model_report(self%c_model()), to_c(name)), text)
    end function

    integer function look_up(self, name, entry, err) result(stat)
        class(slg_classifier), intent(in) :: self
        character(*), intent(in) :: name
        type(slg_array), intent(out) :: entry
        type(slg_error), intent(out) :: err
        stat = slg_report_get(slg_model_report(self%c_model()), to_c(name), entry, err)
        if (entry%type == SLG_TEXT) stat = fail(SLG_EINVAL, 'that entry is a text', err)
        if (.not. c_associated(self%fitter)) stat = fail(SLG_EINVAL, 'nothing is fitted yet', err)
    end function

    integer function take(values, rows, cols, err) result(stat)
        real(c_double), allocatable, intent(out) :: values(:, :)
        integer(c_int64_t), intent(in) :: rows, cols
        type(slg_error), intent(out) :: err
        allocate (values(rows, cols), stat=stat)
        if (stat /= 0) stat = fail(SLG_ENOMEM, 'out of memory for the result', err)
    end function

    ! ---- Prediction ----

    ! by_row(:, i) is the output for sample i.
    integer function outputs(self, X, output, by_row, err) result(stat)
        class(slg_classifier), intent(in) :: self
        type(slg_array), intent(in) :: X
        integer(c_int), intent(in) :: output
        real(c_double), allocatable, intent(out) :: by_row(:, :)
        type(slg_error), intent(out) :: err
        type(slg_array) :: classes
        type(c_ptr) :: data
        stat = look_up(self, 'classes', classes, err)
        if (output == SLG_PREDICTIONS) classes%rows = 1
        if (stat == SLG_OK) stat = take(by_row, classes%rows, X%rows, err)
        if (stat == SLG_OK) stat = slg_data_dense(X, data, err)
        if (stat /= SLG_OK) return
        stat = slg_predict_data(self%c_model(), data, self%options, output, by_row, err)
        call slg_data_free(data)
    end function

    subroutine predict_view(self, X, y, stat, errmsg)
        class(slg_classifier), intent(in) :: self
        type(slg_array), intent(in) :: X
        integer(c_int32_t), allocatable, intent(out) :: y(:)
        integer, intent(out) :: stat
        character(*), intent(inout), optional :: errmsg
        type(slg_error) :: err
        real(c_double), allocatable :: by_row(:, :)
        stat = outputs(self, X, SLG_PREDICTIONS, by_row, err)
        if (stat == SLG_OK) then
            allocate (y(X%rows), stat=stat)
            if (stat /= 0) stat = fail(SLG_ENOMEM, 'out of memory for the result', err)
        end if
        if (stat == SLG_OK) y(:) = int(by_row(1, :), c_int32_t)
        call explain(stat, err, errmsg)
    end subroutine

    subroutine proba_view(self, X, P, stat, errmsg)
        class(slg_classifier), intent(in) :: self
        type(slg_array), intent(in) :: X
        real(c_double), allocatable, intent(out) :: P(:, :)
        integer, intent(out) :: stat
        character(*), intent(inout), optional :: errmsg
        type(slg_error) :: err
        real(c_double), allocatable :: by_row(:, :)
        stat = outputs(self, X, SLG_PROBABILITIES, by_row, err)
        if (stat == SLG_OK) stat = take(P, X%rows, size(by_row, 1, c_int64_t), err)
        if (stat == SLG_OK) P(:, :) = transpose(by_row)
        call explain(stat, err, errmsg)
    end subroutine

    subroutine predict_f64(self, X, y, stat, errmsg)
        class(slg_classifier), intent(in) :: self
        real(c_double), intent(in), target :: X(:, :)
        integer(c_int32_t), allocatable, intent(out) :: y(:)
        integer, intent(out) :: stat
        character(*), intent(inout), optional :: errmsg
        call predict_view(self, view(X), y, stat, errmsg)
    end subroutine

    subroutine predict_f32(self, X, y, stat, errmsg)
        class(slg_classifier), intent(in) :: self
        real(c_float), intent(in), target :: X(:, :)
        integer(c_int32_t), allocatable, intent(out) :: y(:)
        integer, intent(out) :: stat
        character(*), intent(inout), optional :: errmsg
        call predict_view(self, view(X), y, stat, errmsg)
    end subroutine

    subroutine proba_f64(self, X, P, stat, errmsg)
        class(slg_classifier), intent(in) :: self
        real(c_double), intent(in), target :: X(:, :)
        real(c_double), allocatable, intent(out) :: P(:, :)
        integer, intent(out) :: stat
        character(*), intent(inout), optional :: errmsg
        call proba_view(self, view(X), P, stat, errmsg)
    end subroutine

    subroutine proba_f32(self, X, P, stat, errmsg)
        class(slg_classifier), intent(in) :: self
        real(c_float), intent(in), target :: X(:, :)
        real(c_double), allocatable, intent(out) :: P(:, :)
        integer, intent(out) :: stat
        character(*), intent(inout), optional :: errmsg
        call proba_view(self, view(X), P, stat, errmsg)
    end subroutine

end module
