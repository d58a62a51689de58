! A Fortran user's program. Its matrix is column-major with a leading dimension, and every index counts from 1.
program app
    use, intrinsic :: iso_c_binding
    use, intrinsic :: iso_fortran_env, only: error_unit
    use polykern
    implicit none

    integer(c_int64_t), parameter :: m = 5, n = 4, lda = 7, no_axes(0) = 0
    real(c_double), target :: a(lda, n)
    type(c_ptr) :: queue, matrix, picked
    integer :: i, j

    a = -1d9 ! below row m, where it must have no effect
    do j = 1, int(n)
        a(:m, j) = [(10*i + j, i=1, int(m))]
    end do

    call check(pk_queue_create(queue))
    call multiply_by_lists()
    call multiply_by_active_set()
    call multiply_by_compressed_rows()
    call refuse_index_zero()
    call pk_array_release(matrix)
    call pk_queue_release(queue)

contains

    subroutine check(status)
        integer(c_int), intent(in) :: status
        if (status /= PK_OK) then
            write (error_unit, '(a)') pk_error_message()
            error stop 1
        end if
    end subroutine

    ! The index borrows the list until the view is made.
    type(pk_index) function one_based(list)
        integer(c_int), intent(in), target :: list(:)
        one_based = pk_index_list(PK_I32, size(list, kind=c_int64_t), c_loc(list), base=1_c_int64_t)
    end function

    type(c_ptr) function wrapped(vector)
        real(c_double), target :: vector(:)
        call check(pk_array_wrap_host(wrapped, queue, PK_F64, 1, shape(vector, c_int64_t), c_loc(vector)))
    end function

    ! y = a(rows, cols) x, and then y = 3 a(rows, cols) x - y + 1, all in the program's own memory.
    subroutine multiply_by_lists()
        integer(c_int), target :: rows(3), cols(2)
        real(c_double), target :: x(2), y(3)
        type(c_ptr) :: x_array, y_array
        type(pk_wrap_params) :: layout
        rows = [5, 1, 3]
        cols = [4, 1]
        x = [1, 100]
        x_array = wrapped(x)
        y_array = wrapped(y)
        layout = pk_wrap_params(leading_dimension=lda)
        call check(pk_array_wrap_host(matrix, queue, PK_F64, 2, [m, n], c_loc(a), layout))
        call check(pk_array_view(picked, queue, matrix, 2, [one_based(rows), one_based(cols)]))
        call check(pk_matvec(queue, y_array, picked, x_array))
        print '(a, *(1x, i0))', 'lists:', nint(y)

        call check(pk_matvec(queue, y_array, picked, x_array, pk_matvec_params(alpha=pk_real(3d0), beta=pk_real(-1d0))))
        call check(pk_map(queue, 'y += shift'//c_null_char, 2, [pk_named('y'//c_null_char, pk_array_value(y_array)), &
                                                               pk_named('shift'//c_null_char, pk_real(1d0))]))
        print '(a, *(1x, i0))', 'twice, plus 1:', nint(y)
        call pk_array_release(picked)
        call pk_array_release(x_array)
        call pk_array_release(y_array)
    end subroutine

    ! y = a(:, active(:count)) x(:count) on the device, with one view for every count.
    subroutine multiply_by_active_set()
        integer(c_int), target :: active(3)
        real(c_double), target :: x(3), y(m)
        type(c_ptr) :: on_device, list, count, set, x_array, y_array
        integer(c_int64_t) :: used
        active = [4, 1, 99] ! the last is never in use
        x = [1, 100, 10000]
        call check(pk_array_create_ordered(on_device, queue, PK_F64, 2, [m, n], c_null_ptr, PK_COLUMN_MAJOR))
        call check(pk_copy(queue, on_device, matrix))
        call check(pk_array_create(list, queue, PK_I32, 1, shape(active, c_int64_t), c_loc(active)))
        call check(pk_array_create(count, queue, PK_I32, 0, no_axes, c_null_ptr))
        call check(pk_array_create(x_array, queue, PK_F64, 1, shape(x, c_int64_t), c_loc(x)))
        call check(pk_array_create(y_array, queue, PK_F64, 1, [m], c_null_ptr))
        call check(pk_index_set_create(set, queue, list, pk_index_set_params(base=1, count=count)))
        call check(pk_array_view(picked, queue, on_device, 2, [pk_index_whole(), pk_index_of_set(set)]))
        do used = 1, 2
            call check(pk_fill(queue, count, pk_integer(used)))
            call check(pk_matvec(queue, y_array, picked, x_array))
            call check(pk_array_read(queue, y_array, c_loc(y), c_sizeof(y)))
            print '(a, i0, a, *(1x, i0))', 'set of ', used, ':', nint(y)
        end do
        call pk_index_set_release(set)
        call pk_array_release(picked)
        call pk_array_release(on_device)
        call pk_array_release(list)
        call pk_array_release(count)
        call pk_array_release(x_array)
        call pk_array_release(y_array)
    end subroutine

    ! y = A x for a sparse A in the 1-based arrays ia, ja and values.
    subroutine multiply_by_compressed_rows()
        integer(c_int), target :: ia(4), ja(4)
        real(c_double), target :: values(4), x(3), y(3)
        type(c_ptr) :: ia_array, ja_array, values_array, x_array, y_array, sparse
        ia = [1, 3, 3, 5]
        ja = [1, 3, 2, 3]
        values = [2, -1, 4, -5]
        x = [1, 10, 100]
        call check(pk_array_create(ia_array, queue, PK_I32, 1, shape(ia, c_int64_t), c_loc(ia)))
        call check(pk_array_create(ja_array, queue, PK_I32, 1, shape(ja, c_int64_t), c_loc(ja)))
        call check(pk_array_create(values_array, queue, PK_F64, 1, shape(values, c_int64_t), c_loc(values)))
        call check(pk_array_create(x_array, queue, PK_F64, 1, shape(x, c_int64_t), c_loc(x)))
        call check(pk_array_create(y_array, queue, PK_F64, 1, shape(y, c_int64_t), c_null_ptr))
        call check(pk_sparse_wrap(sparse, queue, size(y, kind=c_int64_t), size(x, kind=c_int64_t), &
                                  ia_array, ja_array, values_array, pk_sparse_params(base=1)))
        call check(pk_sparse_matvec(queue, y_array, sparse, x_array))
        call check(pk_array_read(queue, y_array, c_loc(y), c_sizeof(y)))
        print '(a, *(1x, i0))', 'sparse:', nint(y)
        call pk_sparse_release(sparse)
        call pk_array_release(ia_array)
        call pk_array_release(ja_array)
        call pk_array_release(values_array)
        call pk_array_release(x_array)
        call pk_array_release(y_array)
    end subroutine

    subroutine refuse_index_zero()
        integer(c_int), target :: rows(2)
        rows = [1, 0]
        if (pk_array_view(picked, queue, matrix, 1, [one_based(rows)]) /= PK_ERROR_INDEX) error stop 1
        print '(a)', pk_error_message()
    end subroutine
end program
