// Every macro of the public headers, from C++.
#include <complex>
#include <cstdio>
#include <polykern/polykern.h>

template <class T> static int count_of(int count, const T *) {
    return count;
}

int main() {
    const bool has_choices = count_of(PK_CHOICES(PK_CHOICE("group", 64, 128), PK_CHOICE("W", 8))) == 2;
    if (!has_choices || count_of(PK_USES(nullptr)) != 1 || pk_dtype_size(PK_STRUCT(float[3])) != 12)
        return 1;
    if (count_of(PK_ARRAYS(nullptr, nullptr)) != 2 || count_of(PK_LABELS(0, 1, 0)) != 3 || count_of(PK_PATH(0, 1)) != 2)
        return 1;
    const size_t rows = 2;
    const float host[] = {1, 2, 3, 4, 5, 6};
    float result = 0;
    pk_queue *q;
    pk_array *A, *V, *T, *total;
    if (pk_queue_create(&q, nullptr) || pk_array_create(&A, q, PK_F32, PK_SHAPE(rows, 3), host) ||
        pk_array_create(&total, q, PK_F32, 0, nullptr, nullptr) || pk_array_permute(&T, q, A, PK_AXES(1, 0)) ||
        pk_array_view(&V, q, T, PK_INDEX(PK_LIST(rows, 0, 0), PK_RANGE(0, 1))) ||
        pk_reduce(
            q, total, PK_SUM, "a * v * n + real(z)",
            PK_ARGS(PK_ARG("v", V), PK_ARG("a", 0.5), PK_ARG("n", rows), PK_ARG("z", std::complex<double>(2.5, 1))),
            nullptr) ||
        pk_map(q, "t += k", PK_ARGS(PK_ARG("t", total), PK_ARG("k", pk_integer(5))), nullptr) ||
        pk_array_read(q, total, &result, sizeof result)) {
        std::fprintf(stderr, "%s\n", pk_last_error());
        return 1;
    }
    std::printf("%g\n", result);
    return 0;
}
