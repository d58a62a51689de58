! Polykern for Fortran 2018, on 64-bit systems. Compile this file with your own, since a .mod file serves only the
! compiler that made it. Every name is that of the C headers, which say what it does.
!
!  - Handles and addresses are type(c_ptr), and a call's result is its status.
!  - Params are optional, and start with their size set and every option at its default.
!  - Strings end in c_null_char. pk_named keeps the address of its name, so give it a constant or a lasting target.
!  - Shapes are in Fortran's order of subscripts. Ask for PK_COLUMN_MAJOR, or give a leading dimension.
!  - Axes, ranges and positions count from 0. So do the results of pk_argsort.
!  - Lists, index sets, sparse matrices and the results of pk_select count from their `base`.
module polykern
    use, intrinsic :: iso_c_binding
    implicit none

    integer(c_int), parameter :: PK_MAX_RANK = 32

    enum, bind(c) ! pk_status
        enumerator :: PK_OK = 0, PK_ERROR_ARGUMENT, PK_ERROR_INDEX, PK_ERROR_SOURCE, PK_ERROR_LIMIT
        enumerator :: PK_ERROR_UNSUPPORTED, PK_ERROR_UNAVAILABLE, PK_ERROR_HOST_MEMORY, PK_ERROR_DEVICE_MEMORY
        enumerator :: PK_ERROR_DEVICE_LOST, PK_ERROR_FORKED, PK_ERROR_BACKEND, PK_ERROR_FILE, PK_ERROR_CAPTURE
        enumerator :: PK_ERROR_OTHER_RANK
    end enum

    enum, bind(c) ! pk_dtype
        enumerator :: PK_BOOL = 1, PK_I8, PK_I16, PK_I32, PK_I64, PK_U8, PK_U16, PK_U32, PK_U64
        enumerator :: PK_F16, PK_BF16, PK_F32, PK_F64, PK_C64, PK_C128
    end enum

    enum, bind(c) ! pk_order
        enumerator :: PK_ROW_MAJOR = 0, PK_COLUMN_MAJOR
    end enum

    enum, bind(c) ! pk_structure
        enumerator :: PK_GENERAL = 0, PK_SYMMETRIC_LOWER, PK_SYMMETRIC_UPPER, PK_HERMITIAN_LOWER, PK_HERMITIAN_UPPER
    end enum

    enum, bind(c) ! pk_blas
        enumerator :: PK_BLAS_OFF = 1, PK_BLAS_ON, PK_BLAS_TF32
    end enum

    enum, bind(c) ! pk_reduce_op
        enumerator :: PK_SUM = 1, PK_PROD, PK_MIN, PK_MAX, PK_ARGMIN, PK_ARGMAX, PK_ANY, PK_ALL, PK_CUSTOM
    end enum

    enum, bind(c) ! pk_distribution
        enumerator :: PK_RANDOM_BITS = 1, PK_RANDOM_INTEGERS, PK_RANDOM_UNIFORM, PK_RANDOM_NORMAL
    end enum

    type, bind(c) :: pk_value
        integer(c_int) :: kind = 0, type = 0
        integer(c_int64_t) :: integer = 0
        real(c_double) :: real = 0, imag = 0
        type(c_ptr) :: array = c_null_ptr
    end type

    type, bind(c) :: pk_arg
        type(c_ptr) :: name = c_null_ptr
        type(pk_value) :: value = pk_value()
    end type

    type, bind(c) :: pk_index
        integer(c_int) :: kind = 0, type = 0
        integer(c_int64_t) :: start = 0, stop = 0, step = 0, count = 0, base = 0
        type(c_ptr) :: list = c_null_ptr, array = c_null_ptr
    end type

    type, bind(c) :: pk_queue_params
        integer(c_size_t) :: size = 104
        type(c_ptr) :: backend = c_null_ptr
        integer(c_int64_t) :: check = 0
        type(c_ptr) :: profile = c_null_ptr
        type(c_funptr) :: log = c_null_funptr
        type(c_ptr) :: log_data = c_null_ptr
        integer(c_int64_t) :: pool_limit = 0
        type(c_ptr) :: cache_dir = c_null_ptr
        integer(c_int64_t) :: cache_limit = 0
        type(c_funptr) :: release = c_null_funptr
        type(c_ptr) :: release_data = c_null_ptr
        integer(c_int64_t) :: blas = 0, reproducible = 0
    end type

    type, bind(c) :: pk_wrap_params
        integer(c_size_t) :: size = 64
        type(c_ptr) :: strides = c_null_ptr
        integer(c_int64_t) :: order = 0, leading_dimension = 0, offset = 0, is_read_only = 0
        type(c_funptr) :: release = c_null_funptr
        type(c_ptr) :: release_data = c_null_ptr
    end type

    type, bind(c) :: pk_array_memory_info
        integer(c_size_t) :: size = 288
        type(c_ptr) :: memory = c_null_ptr
        integer(c_int64_t) :: offset = 0
        integer(c_int32_t) :: is_host = 0, is_read_only = 0
        integer(c_int64_t) :: strides(PK_MAX_RANK) = 0
    end type

    type, bind(c) :: pk_index_set_params
        integer(c_size_t) :: size = 32
        integer(c_int64_t) :: base = 0
        type(c_ptr) :: count = c_null_ptr
        integer(c_int64_t) :: is_distinct = 0
    end type

    type, bind(c) :: pk_map_params
        integer(c_size_t) :: size = 24
        type(c_ptr) :: name = c_null_ptr, program = c_null_ptr
    end type

    type, bind(c) :: pk_scatter_add_params
        integer(c_size_t) :: size = 8
    end type

    type, bind(c) :: pk_reduce_params
        integer(c_size_t) :: size = 88
        integer(c_int64_t) :: axis_count = 0
        type(c_ptr) :: axes = c_null_ptr
        type(pk_value) :: init = pk_value()
        type(c_ptr) :: combine = c_null_ptr, name = c_null_ptr, program = c_null_ptr
    end type

    type, bind(c) :: pk_matvec_params
        integer(c_size_t) :: size = 96
        type(pk_value) :: alpha = pk_value(), beta = pk_value()
        integer(c_int64_t) :: structure = 0
    end type

    type, bind(c) :: pk_matmul_params
        integer(c_size_t) :: size = 88
        type(pk_value) :: alpha = pk_value(), beta = pk_value()
    end type

    type, bind(c) :: pk_einsum_params
        integer(c_size_t) :: size = 128
        type(pk_value) :: alpha = pk_value(), beta = pk_value()
        integer(c_int64_t) :: label_count = 0
        type(c_ptr) :: labels = c_null_ptr
        integer(c_int64_t) :: path_length = 0
        type(c_ptr) :: path = c_null_ptr
        integer(c_int64_t) :: memory_limit = 0
    end type

    type, bind(c) :: pk_scan_params
        integer(c_size_t) :: size = 72
        integer(c_int64_t) :: is_exclusive = 0
        type(pk_value) :: init = pk_value()
        type(c_ptr) :: combine = c_null_ptr, program = c_null_ptr
    end type

    type, bind(c) :: pk_select_params
        integer(c_size_t) :: size = 32
        integer(c_int64_t) :: base = 0
        type(c_ptr) :: name = c_null_ptr, program = c_null_ptr
    end type

    type, bind(c) :: pk_sort_params
        integer(c_size_t) :: size = 24
        integer(c_int64_t) :: is_descending = 0
        integer(c_int64_t) :: base = 0
    end type

    type, bind(c) :: pk_random_params
        integer(c_size_t) :: size = 248
        type(pk_value) :: stream = pk_value(), offset = pk_value()
        type(pk_value) :: low = pk_value(), high = pk_value(), mean = pk_value(), deviation = pk_value()
    end type

    type, bind(c) :: pk_sparse_params
        integer(c_size_t) :: size = 16
        integer(c_int64_t) :: base = 0
    end type

    type, bind(c) :: pk_sparse_info
        integer(c_size_t) :: size = 64
        integer(c_int64_t) :: rows = 0, columns = 0, base = 0
        type(c_ptr) :: row_starts = c_null_ptr, column_indices = c_null_ptr, values = c_null_ptr, order = c_null_ptr
    end type

    type, bind(c) :: pk_program_params
        integer(c_size_t) :: size = 32
        type(c_ptr) :: name = c_null_ptr
        integer(c_int64_t) :: use_count = 0
        type(c_ptr) :: uses = c_null_ptr
    end type

    type, bind(c) :: pk_launch_params
        integer(c_size_t) :: size = 48
        integer(c_int64_t) :: group(3) = 0, choice_count = 0
        type(c_ptr) :: choices = c_null_ptr
    end type

    type, bind(c) :: pk_plan_run_params
        integer(c_size_t) :: size = 24
        integer(c_int64_t) :: rank = 0
        type(c_ptr) :: range = c_null_ptr
    end type

    interface ! common.h and value.h
        type(c_ptr) function pk_last_error() bind(c)
            import
        end function

        type(pk_value) function pk_integer(value) bind(c)
            import
            integer(c_int64_t), value :: value
        end function

        type(pk_value) function pk_real(value) bind(c)
            import
            real(c_double), value :: value
        end function

        type(pk_value) function pk_complex(real, imag) bind(c)
            import
            real(c_double), value :: real, imag
        end function

        type(pk_value) function pk_array_value(array) bind(c)
            import
            type(c_ptr), value :: array
        end function

        type(pk_value) function pk_type_value(type) bind(c)
            import
            integer(c_int), value :: type
        end function

        type(pk_value) function pk_typed_value(number, type) bind(c)
            import
            type(pk_value), value :: number
            integer(c_int), value :: type
        end function

        type(pk_arg) function pk_named(name, value) bind(c)
            import
            character(kind=c_char), intent(in), target :: name(*)
            type(pk_value), value :: value
        end function
    end interface

    interface ! queue.h and native.h
        integer(c_int) function pk_queue_create(queue, params) bind(c)
            import
            type(c_ptr), intent(out) :: queue
            type(pk_queue_params), intent(in), optional :: params
        end function

        integer(c_int) function pk_queue_wrap(queue, backend, stream, params) bind(c)
            import
            type(c_ptr), intent(out) :: queue
            character(kind=c_char), intent(in) :: backend(*)
            type(c_ptr), value :: stream
            type(pk_queue_params), intent(in), optional :: params
        end function

        integer(c_int) function pk_queue_stream(queue, stream) bind(c)
            import
            type(c_ptr), value :: queue
            type(c_ptr), intent(out) :: stream
        end function

        integer(c_int) function pk_queue_wait(queue) bind(c)
            import
            type(c_ptr), value :: queue
        end function

        integer(c_int) function pk_queue_follow(queue, other) bind(c)
            import
            type(c_ptr), value :: queue, other
        end function

        integer(c_int) function pk_queue_trim(queue) bind(c)
            import
            type(c_ptr), value :: queue
        end function

        subroutine pk_queue_release(queue) bind(c)
            import
            type(c_ptr), value :: queue
        end subroutine

        integer(c_int) function pk_array_wrap(array, queue, type, rank, shape, memory, params) bind(c)
            import
            type(c_ptr), intent(out) :: array
            type(c_ptr), value :: queue, memory
            integer(c_int), value :: type, rank
            integer(c_int64_t), intent(in) :: shape(*)
            type(pk_wrap_params), intent(in), optional :: params
        end function

        integer(c_int) function pk_array_wrap_host(array, queue, type, rank, shape, data, params) bind(c)
            import
            type(c_ptr), intent(out) :: array
            type(c_ptr), value :: queue, data
            integer(c_int), value :: type, rank
            integer(c_int64_t), intent(in) :: shape(*)
            type(pk_wrap_params), intent(in), optional :: params
        end function

        integer(c_int) function pk_array_memory(queue, array, info) bind(c)
            import
            type(c_ptr), value :: queue, array
            type(pk_array_memory_info), intent(inout) :: info
        end function
    end interface

    interface ! array.h
        integer(c_int) function pk_array_create(array, queue, type, rank, shape, data) bind(c)
            import
            type(c_ptr), intent(out) :: array
            type(c_ptr), value :: queue, data
            integer(c_int), value :: type, rank
            integer(c_int64_t), intent(in) :: shape(*)
        end function

        integer(c_int) function pk_array_create_ordered(array, queue, type, rank, shape, data, order) bind(c)
            import
            type(c_ptr), intent(out) :: array
            type(c_ptr), value :: queue, data
            integer(c_int), value :: type, rank, order
            integer(c_int64_t), intent(in) :: shape(*)
        end function

        subroutine pk_array_release(array) bind(c)
            import
            type(c_ptr), value :: array
        end subroutine

        integer(c_int) function pk_array_read(queue, array, data, bytes) bind(c)
            import
            type(c_ptr), value :: queue, array, data
            integer(c_size_t), value :: bytes
        end function

        integer(c_int) function pk_array_write(queue, array, data, bytes) bind(c)
            import
            type(c_ptr), value :: queue, array, data
            integer(c_size_t), value :: bytes
        end function

        integer(c_int) function pk_fill(queue, out, value) bind(c)
            import
            type(c_ptr), value :: queue, out
            type(pk_value), value :: value
        end function

        integer(c_int) function pk_copy(queue, out, in) bind(c)
            import
            type(c_ptr), value :: queue, out, in
        end function
    end interface

    interface ! view.h and index_set.h
        type(pk_index) function pk_index_whole() bind(c)
            import
        end function

        type(pk_index) function pk_index_reversed() bind(c)
            import
        end function

        type(pk_index) function pk_index_at(position) bind(c)
            import
            integer(c_int64_t), value :: position
        end function

        type(pk_index) function pk_index_range(start, stop, step) bind(c)
            import
            integer(c_int64_t), value :: start, stop, step
        end function

        type(pk_index) function pk_index_list(type, count, list, base) bind(c)
            import
            integer(c_int), value :: type
            integer(c_int64_t), value :: count, base
            type(c_ptr), value :: list
        end function

        type(pk_index) function pk_index_array(array, base) bind(c)
            import
            type(c_ptr), value :: array
            integer(c_int64_t), value :: base
        end function

        type(pk_index) function pk_index_of_set(set) bind(c)
            import
            type(c_ptr), value :: set
        end function

        integer(c_int) function pk_index_set_create(set, queue, indices, params) bind(c)
            import
            type(c_ptr), intent(out) :: set
            type(c_ptr), value :: queue, indices
            type(pk_index_set_params), intent(in), optional :: params
        end function

        subroutine pk_index_set_release(set) bind(c)
            import
            type(c_ptr), value :: set
        end subroutine

        integer(c_int) function pk_array_present(view, queue, array) bind(c)
            import
            type(c_ptr), intent(out) :: view
            type(c_ptr), value :: queue, array
        end function

        integer(c_int) function pk_array_view(view, queue, array, count, indices) bind(c)
            import
            type(c_ptr), intent(out) :: view
            type(c_ptr), value :: queue, array
            integer(c_int), value :: count
            type(pk_index), intent(in) :: indices(*)
        end function

        integer(c_int) function pk_array_transpose(view, queue, array) bind(c)
            import
            type(c_ptr), intent(out) :: view
            type(c_ptr), value :: queue, array
        end function

        integer(c_int) function pk_array_conj(view, queue, array) bind(c)
            import
            type(c_ptr), intent(out) :: view
            type(c_ptr), value :: queue, array
        end function

        integer(c_int) function pk_array_diagonal(view, queue, array, offset) bind(c)
            import
            type(c_ptr), intent(out) :: view
            type(c_ptr), value :: queue, array
            integer(c_int64_t), value :: offset
        end function
    end interface

    interface ! map.h, reduce.h and matvec.h
        integer(c_int) function pk_map(queue, statements, count, operands, params) bind(c)
            import
            type(c_ptr), value :: queue
            character(kind=c_char), intent(in) :: statements(*)
            integer(c_int), value :: count
            type(pk_arg), intent(in) :: operands(*)
            type(pk_map_params), intent(in), optional :: params
        end function

        integer(c_int) function pk_scatter_add(queue, out, values, params) bind(c)
            import
            type(c_ptr), value :: queue, out, values
            type(pk_scatter_add_params), intent(in), optional :: params
        end function

        integer(c_int) function pk_reduce(queue, out, op, expression, count, operands, params) bind(c)
            import
            type(c_ptr), value :: queue, out
            integer(c_int), value :: op, count
            character(kind=c_char), intent(in) :: expression(*)
            type(pk_arg), intent(in) :: operands(*)
            type(pk_reduce_params), intent(in), optional :: params
        end function

        integer(c_int) function pk_matvec(queue, y, A, x, params) bind(c)
            import
            type(c_ptr), value :: queue, y, A, x
            type(pk_matvec_params), intent(in), optional :: params
        end function

        integer(c_int) function pk_matvec_grad(queue, A_gradient, x_gradient, A, x, cotangent, params) bind(c)
            import
            type(c_ptr), value :: queue, A_gradient, x_gradient, A, x, cotangent
            type(pk_matvec_params), intent(in), optional :: params
        end function
    end interface

    interface ! matmul.h and einsum.h
        integer(c_int) function pk_matmul(queue, C, A, B, params) bind(c)
            import
            type(c_ptr), value :: queue, C, A, B
            type(pk_matmul_params), intent(in), optional :: params
        end function

        integer(c_int) function pk_einsum(queue, out, subscripts, count, operands, params) bind(c)
            import
            type(c_ptr), value :: queue, out
            character(kind=c_char), intent(in), optional :: subscripts(*)
            integer(c_int), value :: count
            type(c_ptr), intent(in) :: operands(*)
            type(pk_einsum_params), intent(in), optional :: params
        end function

        integer(c_int) function pk_einsum_axes(queue, subscripts, count, operands, params, operand, axes) bind(c)
            import
            type(c_ptr), value :: queue
            character(kind=c_char), intent(in), optional :: subscripts(*)
            integer(c_int), value :: count, operand
            type(c_ptr), intent(in) :: operands(*)
            type(pk_einsum_params), intent(in), optional :: params
            integer(c_int), intent(out) :: axes(*)
        end function

        integer(c_int) function pk_einsum_grad(queue, gradients, subscripts, count, operands, cotangent, params) bind(c)
            import
            type(c_ptr), value :: queue, cotangent
            type(c_ptr), intent(in) :: gradients(*), operands(*)
            character(kind=c_char), intent(in), optional :: subscripts(*)
            integer(c_int), value :: count
            type(pk_einsum_params), intent(in), optional :: params
        end function
    end interface

    interface ! scan.h, sort.h and random.h
        integer(c_int) function pk_scan(queue, out, op, in, axis, params) bind(c)
            import
            type(c_ptr), value :: queue, out, in
            integer(c_int), value :: op, axis
            type(pk_scan_params), intent(in), optional :: params
        end function

        integer(c_int) function pk_select(queue, indices, found, condition, count, operands, params) bind(c)
            import
            type(c_ptr), value :: queue, indices, found
            character(kind=c_char), intent(in) :: condition(*)
            integer(c_int), value :: count
            type(pk_arg), intent(in) :: operands(*)
            type(pk_select_params), intent(in), optional :: params
        end function

        integer(c_int) function pk_sort(queue, out, keys, axis, params) bind(c)
            import
            type(c_ptr), value :: queue, out, keys
            integer(c_int), value :: axis
            type(pk_sort_params), intent(in), optional :: params
        end function

        integer(c_int) function pk_argsort(queue, out, keys, axis, params) bind(c)
            import
            type(c_ptr), value :: queue, out, keys
            integer(c_int), value :: axis
            type(pk_sort_params), intent(in), optional :: params
        end function

        integer(c_int) function pk_sort_by_key(queue, out_keys, out_values, keys, values, axis, params) bind(c)
            import
            type(c_ptr), value :: queue, out_keys, out_values, keys, values
            integer(c_int), value :: axis
            type(pk_sort_params), intent(in), optional :: params
        end function

        integer(c_int) function pk_random(queue, out, distribution, seed, params) bind(c)
            import
            type(c_ptr), value :: queue, out
            integer(c_int), value :: distribution
            type(pk_value), value :: seed
            type(pk_random_params), intent(in), optional :: params
        end function
    end interface

    interface ! sparse.h
        integer(c_int) function pk_sparse_wrap(matrix, queue, rows, columns, row_starts, column_indices, values, params) &
            bind(c)
            import
            type(c_ptr), intent(out) :: matrix
            type(c_ptr), value :: queue, row_starts, column_indices, values
            integer(c_int64_t), value :: rows, columns
            type(pk_sparse_params), intent(in), optional :: params
        end function

        integer(c_int) function pk_sparse_create(matrix, queue, rows, columns, row_indices, column_indices, values, params) &
            bind(c)
            import
            type(c_ptr), intent(out) :: matrix
            type(c_ptr), value :: queue, row_indices, column_indices, values
            integer(c_int64_t), value :: rows, columns
            type(pk_sparse_params), intent(in), optional :: params
        end function

        integer(c_int) function pk_sparse_transpose(view, queue, matrix) bind(c)
            import
            type(c_ptr), intent(out) :: view
            type(c_ptr), value :: queue, matrix
        end function

        integer(c_int) function pk_sparse_conj(view, queue, matrix) bind(c)
            import
            type(c_ptr), intent(out) :: view
            type(c_ptr), value :: queue, matrix
        end function

        integer(c_int) function pk_sparse_copy(copy, queue, matrix) bind(c)
            import
            type(c_ptr), intent(out) :: copy
            type(c_ptr), value :: queue, matrix
        end function

        type(c_ptr) function pk_sparse_retain(matrix) bind(c)
            import
            type(c_ptr), value :: matrix
        end function

        subroutine pk_sparse_release(matrix) bind(c)
            import
            type(c_ptr), value :: matrix
        end subroutine

        integer(c_int) function pk_sparse_query(matrix, info) bind(c)
            import
            type(c_ptr), value :: matrix
            type(pk_sparse_info), intent(inout) :: info
        end function

        integer(c_int) function pk_sparse_matvec(queue, y, A, x, params) bind(c)
            import
            type(c_ptr), value :: queue, y, A, x
            type(pk_matvec_params), intent(in), optional :: params
        end function
    end interface

    interface ! program.h and launch.h
        integer(c_int) function pk_program_create(program, source, params) bind(c)
            import
            type(c_ptr), intent(out) :: program
            character(kind=c_char), intent(in) :: source(*)
            type(pk_program_params), intent(in), optional :: params
        end function

        integer(c_int) function pk_program_load(program, path, params) bind(c)
            import
            type(c_ptr), intent(out) :: program
            character(kind=c_char), intent(in) :: path(*)
            type(pk_program_params), intent(in), optional :: params
        end function

        subroutine pk_program_release(program) bind(c)
            import
            type(c_ptr), value :: program
        end subroutine

        integer(c_int) function pk_launch(queue, program, kernel, rank, range, count, args, params) bind(c)
            import
            type(c_ptr), value :: queue, program
            character(kind=c_char), intent(in) :: kernel(*)
            integer(c_int), value :: rank, count
            integer(c_int64_t), intent(in) :: range(*)
            type(pk_arg), intent(in) :: args(*)
            type(pk_launch_params), intent(in), optional :: params
        end function
    end interface

    interface ! plan.h and recording.h
        integer(c_int) function pk_map_prepare(plan, queue, statements, count, operands, params) bind(c)
            import
            type(c_ptr), intent(out) :: plan
            type(c_ptr), value :: queue
            character(kind=c_char), intent(in) :: statements(*)
            integer(c_int), value :: count
            type(pk_arg), intent(in) :: operands(*)
            type(pk_map_params), intent(in), optional :: params
        end function

        integer(c_int) function pk_reduce_prepare(plan, queue, out, op, expression, count, operands, params) bind(c)
            import
            type(c_ptr), intent(out) :: plan
            type(c_ptr), value :: queue, out
            integer(c_int), value :: op, count
            character(kind=c_char), intent(in) :: expression(*)
            type(pk_arg), intent(in) :: operands(*)
            type(pk_reduce_params), intent(in), optional :: params
        end function

        integer(c_int) function pk_matvec_prepare(plan, queue, y, A, x, params) bind(c)
            import
            type(c_ptr), intent(out) :: plan
            type(c_ptr), value :: queue, y, A, x
            type(pk_matvec_params), intent(in), optional :: params
        end function

        integer(c_int) function pk_matmul_prepare(plan, queue, C, A, B, params) bind(c)
            import
            type(c_ptr), intent(out) :: plan
            type(c_ptr), value :: queue, C, A, B
            type(pk_matmul_params), intent(in), optional :: params
        end function

        integer(c_int) function pk_einsum_prepare(plan, queue, out, subscripts, count, operands, params) bind(c)
            import
            type(c_ptr), intent(out) :: plan
            type(c_ptr), value :: queue, out
            character(kind=c_char), intent(in), optional :: subscripts(*)
            integer(c_int), value :: count
            type(c_ptr), intent(in) :: operands(*)
            type(pk_einsum_params), intent(in), optional :: params
        end function

        integer(c_int) function pk_sparse_matvec_prepare(plan, queue, y, A, x, params) bind(c)
            import
            type(c_ptr), intent(out) :: plan
            type(c_ptr), value :: queue, y, A, x
            type(pk_matvec_params), intent(in), optional :: params
        end function

        integer(c_int) function pk_scan_prepare(plan, queue, out, op, in, axis, params) bind(c)
            import
            type(c_ptr), intent(out) :: plan
            type(c_ptr), value :: queue, out, in
            integer(c_int), value :: op, axis
            type(pk_scan_params), intent(in), optional :: params
        end function

        integer(c_int) function pk_select_prepare(plan, queue, indices, found, condition, count, operands, params) &
            bind(c)
            import
            type(c_ptr), intent(out) :: plan
            type(c_ptr), value :: queue, indices, found
            character(kind=c_char), intent(in) :: condition(*)
            integer(c_int), value :: count
            type(pk_arg), intent(in) :: operands(*)
            type(pk_select_params), intent(in), optional :: params
        end function

        integer(c_int) function pk_sort_prepare(plan, queue, out, keys, axis, params) bind(c)
            import
            type(c_ptr), intent(out) :: plan
            type(c_ptr), value :: queue, out, keys
            integer(c_int), value :: axis
            type(pk_sort_params), intent(in), optional :: params
        end function

        integer(c_int) function pk_argsort_prepare(plan, queue, out, keys, axis, params) bind(c)
            import
            type(c_ptr), intent(out) :: plan
            type(c_ptr), value :: queue, out, keys
            integer(c_int), value :: axis
            type(pk_sort_params), intent(in), optional :: params
        end function

        integer(c_int) function pk_sort_by_key_prepare(plan, queue, out_keys, out_values, keys, values, axis, params) &
            bind(c)
            import
            type(c_ptr), intent(out) :: plan
            type(c_ptr), value :: queue, out_keys, out_values, keys, values
            integer(c_int), value :: axis
            type(pk_sort_params), intent(in), optional :: params
        end function

        integer(c_int) function pk_random_prepare(plan, queue, out, distribution, seed, params) bind(c)
            import
            type(c_ptr), intent(out) :: plan
            type(c_ptr), value :: queue, out
            integer(c_int), value :: distribution
            type(pk_value), value :: seed
            type(pk_random_params), intent(in), optional :: params
        end function

        integer(c_int) function pk_launch_prepare(plan, queue, program, kernel, rank, range, count, args, params) &
            bind(c)
            import
            type(c_ptr), intent(out) :: plan
            type(c_ptr), value :: queue, program
            character(kind=c_char), intent(in) :: kernel(*)
            integer(c_int), value :: rank, count
            integer(c_int64_t), intent(in) :: range(*)
            type(pk_arg), intent(in) :: args(*)
            type(pk_launch_params), intent(in), optional :: params
        end function

        integer(c_int) function pk_plan_run(queue, plan, count, args, params) bind(c)
            import
            type(c_ptr), value :: queue, plan
            integer(c_int), value :: count
            type(pk_arg), intent(in) :: args(*)
            type(pk_plan_run_params), intent(in), optional :: params
        end function

        subroutine pk_plan_release(plan) bind(c)
            import
            type(c_ptr), value :: plan
        end subroutine

        integer(c_int) function pk_recording_begin(queue) bind(c)
            import
            type(c_ptr), value :: queue
        end function

        integer(c_int) function pk_recording_end(recording, queue) bind(c)
            import
            type(c_ptr), intent(out) :: recording
            type(c_ptr), value :: queue
        end function

        integer(c_int) function pk_recording_replay(queue, recording) bind(c)
            import
            type(c_ptr), value :: queue, recording
        end function

        subroutine pk_recording_release(recording) bind(c)
            import
            type(c_ptr), value :: recording
        end subroutine
    end interface

contains

    ! pk_last_error, as a Fortran string.
    function pk_error_message() result(message)
        character(len=:), allocatable :: message
        character(kind=c_char), pointer :: letters(:)
        integer :: length
        call c_f_pointer(pk_last_error(), letters, [huge(length)])
        length = 0
        do while (letters(length + 1) /= c_null_char)
            length = length + 1
        end do
        allocate (character(len=length) :: message)
        message = transfer(letters(:length), message)
    end function
end module
