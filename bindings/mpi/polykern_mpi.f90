! polykern/mpi.h for Fortran, in the manner of polykern.f90. Compile that file and then this one with your own.
! A communicator is the integer of `use mpi`, or comm%MPI_VAL with mpi_f08.
module polykern_mpi
    use polykern
    implicit none

    type, bind(c) :: pk_mpi_comm_params
        integer(c_size_t) :: size = 24
        integer(c_int64_t) :: device_pointers = 0, piece_bytes = 0
    end type

    type, bind(c) :: pk_mpi_all_reduce_params
        integer(c_size_t) :: size = 8
    end type

    type, bind(c) :: pk_mpi_all_gather_params
        integer(c_size_t) :: size = 16
        integer(c_int64_t) :: axis = 0
    end type

    interface
        integer(c_int) function pk_mpi_queue_create(queue, ranks, params) bind(c, name="pk_mpi_queue_create_f")
            import
            type(c_ptr), intent(out) :: queue
            integer(c_int), value :: ranks
            type(pk_queue_params), intent(in), optional :: params
        end function

        integer(c_int) function pk_mpi_comm_create(comm, queue, ranks, params) bind(c, name="pk_mpi_comm_create_f")
            import
            type(c_ptr), intent(out) :: comm
            type(c_ptr), value :: queue
            integer(c_int), value :: ranks
            type(pk_mpi_comm_params), intent(in), optional :: params
        end function

        type(c_ptr) function pk_mpi_comm_retain(comm) bind(c)
            import
            type(c_ptr), value :: comm
        end function

        subroutine pk_mpi_comm_release(comm) bind(c)
            import
            type(c_ptr), value :: comm
        end subroutine

        logical(c_bool) function pk_mpi_uses_device_pointers(comm) bind(c)
            import
            type(c_ptr), value :: comm
        end function

        integer(c_int) function pk_mpi_agree(comm, status) bind(c)
            import
            type(c_ptr), value :: comm
            integer(c_int), value :: status
        end function

        integer(c_int) function pk_mpi_all_reduce(comm, out, op, in, params) bind(c)
            import
            type(c_ptr), value :: comm, out, in
            integer(c_int), value :: op
            type(pk_mpi_all_reduce_params), intent(in), optional :: params
        end function

        integer(c_int) function pk_mpi_all_gather(comm, out, in, params) bind(c)
            import
            type(c_ptr), value :: comm, out, in
            type(pk_mpi_all_gather_params), intent(in), optional :: params
        end function

        integer(c_int) function pk_mpi_matvec(comm, y, A, x, params) bind(c)
            import
            type(c_ptr), value :: comm, y, A, x
            type(pk_matvec_params), intent(in), optional :: params
        end function

        integer(c_int) function pk_mpi_matvec_transposed(comm, y, A, x, params) bind(c)
            import
            type(c_ptr), value :: comm, y, A, x
            type(pk_matvec_params), intent(in), optional :: params
        end function
    end interface
end module
