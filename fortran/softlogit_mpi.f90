! Fits whose rows are spread over MPI ranks (docs/mpi.md).
module softlogit_mpi
    use softlogit_c
    use softlogit, only: slg_classifier
    implicit none
    private

    ! A private duplicate of a communicator. It must outlive the fits of its classifiers.
    type, public :: slg_mpi
        private
        type(c_ptr) :: handle = c_null_ptr
    contains
        procedure :: create, attach, free
    end type

    interface
        integer(c_int) function slg_mpi_create_fortran(comm, mpi, err) bind(c)
            import
            integer(c_int), value :: comm
            type(c_ptr), intent(out) :: mpi
            type(slg_error), intent(out) :: err
        end function
        integer(c_int) function slg_mpi_attach(mpi, options, err) bind(c)
            import
            type(c_ptr), value :: mpi, options
            type(slg_error), intent(out) :: err
        end function
        subroutine slg_mpi_free(mpi) bind(c)
            import
            type(c_ptr), value :: mpi
        end subroutine
    end interface

contains

    ! Collective. With `use mpi_f08`, pass comm%MPI_VAL.
    subroutine create(self, comm, stat, errmsg)
        class(slg_mpi), intent(out) :: self
        integer, intent(in) :: comm
        integer, intent(out) :: stat
        character(*), intent(inout), optional :: errmsg
        type(slg_error) :: err
        stat = slg_mpi_create_fortran(int(comm, c_int), self%handle, err)
        call explain(stat, err, errmsg)
    end subroutine

    ! Makes the fits of `classifier` collective.
    subroutine attach(self, classifier, stat, errmsg)
        class(slg_mpi), intent(in) :: self
        type(slg_classifier), intent(inout) :: classifier
        integer, intent(out) :: stat
        character(*), intent(inout), optional :: errmsg
        type(slg_error) :: err
        stat = slg_mpi_attach(self%handle, classifier%c_options(), err)
        call explain(stat, err, errmsg)
    end subroutine

    ! Collective.
    subroutine free(self)
        class(slg_mpi), intent(inout) :: self
        call slg_mpi_free(self%handle)
        self%handle = c_null_ptr
    end subroutine

end module
