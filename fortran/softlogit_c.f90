! The part of softlogit.h that the Fortran modules call, and the conversions that it needs.
module softlogit_c
    use, intrinsic :: iso_c_binding
    implicit none

    enum, bind(c)
        enumerator :: SLG_OK, SLG_EINVAL, SLG_EOPTION, SLG_ENOMEM, SLG_EIO, SLG_ECOMM, SLG_ESTOPPED
    end enum
    enum, bind(c)
        enumerator :: SLG_F64, SLG_F32, SLG_I32, SLG_I64, SLG_TEXT
    end enum
    enum, bind(c)
        enumerator :: SLG_LABELS, SLG_WEIGHTS, SLG_OFFSETS, SLG_TARGETS, SLG_CLASSES
    end enum
    enum, bind(c)
        enumerator :: SLG_SCORES, SLG_PROBABILITIES, SLG_LOG_PROBABILITIES, SLG_PREDICTIONS
    end enum

    type, bind(c) :: slg_error
        character(kind=c_char) :: message(512)
    end type

    type, bind(c) :: slg_array
        type(c_ptr) :: ptr = c_null_ptr
        integer(c_int) :: type = SLG_F64
        integer(c_int64_t) :: rows = 0, cols = 0, row_stride = 1, col_stride = 1
    end type

    interface
        integer(c_int) function slg_options_create(options, err) bind(c)
            import
            type(c_ptr), intent(out) :: options
            type(slg_error), intent(out) :: err
        end function
        integer(c_int) function slg_options_set(options, name, value, err) bind(c)
            import
            type(c_ptr), value :: options
            character(kind=c_char), intent(in) :: name(*), value(*)
            type(slg_error), intent(out) :: err
        end function
        integer(c_int) function slg_options_set_number(options, name, value, err) bind(c)
            import
            type(c_ptr), value :: options
            character(kind=c_char), intent(in) :: name(*)
            real(c_double), value :: value
            type(slg_error), intent(out) :: err
        end function
        integer(c_int) function slg_options_set_array(options, name, value, err) bind(c)
            import
            type(c_ptr), value :: options
            character(kind=c_char), intent(in) :: name(*)
            type(slg_array), value :: value
            type(slg_error), intent(out) :: err
        end function
        subroutine slg_options_free(options) bind(c)
            import
            type(c_ptr), value :: options
        end subroutine

        integer(c_int) function slg_data_dense(X, data, err) bind(c)
            import
            type(slg_array), value :: X
            type(c_ptr), intent(out) :: data
            type(slg_error), intent(out) :: err
        end function
        integer(c_int) function slg_data_set(data, field, value, err) bind(c)
            import
            type(c_ptr), value :: data
            integer(c_int), value :: field
            type(slg_array), value :: value
            type(slg_error), intent(out) :: err
        end function
        subroutine slg_data_free(data) bind(c)
            import
            type(c_ptr), value :: data
        end subroutine

        integer(c_int) function slg_fit(data, options, model, err) bind(c)
            import
            type(c_ptr), value :: data, options
            type(c_ptr), intent(out) :: model
            type(slg_error), intent(out) :: err
        end function
        integer(c_int) function slg_fitter_create(options, fitter, err) bind(c)
            import
            type(c_ptr), value :: options
            type(c_ptr), intent(out) :: fitter
            type(slg_error), intent(out) :: err
        end function
        integer(c_int) function slg_fitter_fit(fitter, data, err) bind(c)
            import
            type(c_ptr), value :: fitter, data
            type(slg_error), intent(out) :: err
        end function
        type(c_ptr) function slg_fitter_model(fitter) bind(c)
            import
            type(c_ptr), value :: fitter
        end function
        subroutine slg_fitter_free(fitter) bind(c)
            import
            type(c_ptr), value :: fitter
        end subroutine

        integer(c_int) function slg_predict_data(model, data, options, output, out, err) bind(c)
            import
            type(c_ptr), value :: model, data, options
            integer(c_int), value :: output
            real(c_double), intent(out) :: out(*)
            type(slg_error), intent(out) :: err
        end function
        type(c_ptr) function slg_model_report(model) bind(c)
            import
            type(c_ptr), value :: model
        end function
        integer(c_int) function slg_report_get(report, name, value, err) bind(c)
            import
            type(c_ptr), value :: report
            character(kind=c_char), intent(in) :: name(*)
            type(slg_array), intent(out) :: value
            type(slg_error), intent(out) :: err
        end function
        real(c_double) function slg_report_number(report, name) bind(c)
            import
            type(c_ptr), value :: report
            character(kind=c_char), intent(in) :: name(*)
        end function
        type(c_ptr) function slg_report_text(report, name) bind(c)
            import
            type(c_ptr), value :: report
            character(kind=c_char), intent(in) :: name(*)
        end function
        integer(c_size_t) function strlen(text) bind(c)
            import
            type(c_ptr), value :: text
        end function
    end interface

    ! Describes an array where it lies, sections included. The argument must be a target.
    interface view
        module procedure view_f64, view_f32, view_vector, view_labels
    end interface
    private :: view_f64, view_f32, view_vector, view_labels, located

contains

    ! From the addresses of the first element and of the last in its column and in its row.
    type(slg_array) function located(type, extents, first, bottom, right)
        integer(c_int), intent(in) :: type
        integer(c_int64_t), intent(in) :: extents(2)
        type(c_ptr), intent(in) :: first, bottom, right
        integer(c_int64_t) :: strides(2)
        strides = [transfer(bottom, 0_c_intptr_t), transfer(right, 0_c_intptr_t)] &
                  - transfer(first, 0_c_intptr_t)
        strides = strides / (merge(8, 4, type == SLG_F64) * max(extents - 1, 1_c_int64_t))
        where (extents <= 1) strides = 1
        located = slg_array(first, type, extents(1), extents(2), strides(1), strides(2))
    end function

    type(slg_array) function view_f64(X) result(array)
        real(c_double), intent(in), target :: X(:, :)
        integer(c_int64_t) :: n(2)
        n = shape(X, c_int64_t)
        array = slg_array(c_null_ptr, SLG_F64, n(1), n(2))
        if (all(n > 0)) array = located(SLG_F64, n, c_loc(X(1, 1)), c_loc(X(n(1), 1)), &
                                        c_loc(X(1, n(2))))
    end function

    type(slg_array) function view_f32(X) result(array)
        real(c_float), intent(in), target :: X(:, :)
        integer(c_int64_t) :: n(2)
        n = shape(X, c_int64_t)
        array = slg_array(c_null_ptr, SLG_F32, n(1), n(2))
        if (all(n > 0)) array = located(SLG_F32, n, c_loc(X(1, 1)), c_loc(X(n(1), 1)), &
                                        c_loc(X(1, n(2))))
    end function

    type(slg_array) function view_vector(x) result(array)
        real(c_double), intent(in), target :: x(:)
        integer(c_int64_t) :: n(2)
        n = [size(x, kind=c_int64_t), 1_c_int64_t]
        array = slg_array()
        if (n(1) > 0) array = located(SLG_F64, n, c_loc(x(1)), c_loc(x(n(1))), c_loc(x(1)))
    end function

    type(slg_array) function view_labels(y) result(array)
        integer(c_int32_t), intent(in), target :: y(:)
        integer(c_int64_t) :: n(2)
        n = [size(y, kind=c_int64_t), 1_c_int64_t]
        array = slg_array()
        if (n(1) > 0) array = located(SLG_I32, n, c_loc(y(1)), c_loc(y(n(1))), c_loc(y(1)))
    end function

    function to_c(text)
        character(*), intent(in) :: text
        character(len_trim(text) + 1, c_char) :: to_c
        to_c = trim(text) // c_null_char
    end function

    ! A null pointer gives the empty string.
    subroutine from_c(address, text)
        type(c_ptr), intent(in) :: address
        character(:), allocatable, intent(out) :: text
        character(kind=c_char), pointer :: letters(:)
        text = ''
        if (.not. c_associated(address)) return
        call c_f_pointer(address, letters, [strlen(address)])
        text = transfer(letters, repeat(' ', size(letters)))
    end subroutine

    integer function fail(status, message, err)
        integer(c_int), intent(in) :: status
        character(*), intent(in) :: message
        type(slg_error), intent(out) :: err
        err%message(:len(message) + 1) = transfer(message // c_null_char, err%message)
        fail = status
    end function

    ! As with ALLOCATE, errmsg changes only on failure.
    subroutine explain(stat, err, errmsg)
        integer, intent(in) :: stat
        type(slg_error), intent(in), target :: err
        character(*), intent(inout), optional :: errmsg
        character(:), allocatable :: message
        if (stat == SLG_OK .or. .not. present(errmsg)) return
        call from_c(c_loc(err), message)
        errmsg = message
    end subroutine

end module
