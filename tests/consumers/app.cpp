// The product of app.c, as a C++ user would write it.
#include <array>
#include <cstdlib>
#include <iostream>
#include <memory>
#include <polykern/polykern.h>

namespace {
using owned_array = std::unique_ptr<pk_array, decltype(&pk_array_release)>;

void check(pk_status status) {
    if (status != PK_OK) {
        std::cerr << pk_last_error() << '\n';
        std::exit(1);
    }
}

owned_array create(pk_queue *queue, int rank, const int64_t *shape, const float *data) {
    pk_array *made;
    check(pk_array_create(&made, queue, PK_F32, rank, shape, data));
    return {made, pk_array_release};
}

owned_array view(pk_queue *queue, const owned_array &array, int count, const pk_index *indices) {
    pk_array *made;
    check(pk_array_view(&made, queue, array.get(), count, indices));
    return {made, pk_array_release};
}
} // namespace

int main() {
    const float a[] = {1, 2, 3, 4, 0, 0, 0, 0, 5, 6, 7, 8}, weights[] = {1, 10, 100};
    pk_queue *q;
    check(pk_queue_create(&q, nullptr));
    const std::unique_ptr<pk_queue, decltype(&pk_queue_release)> queue(q, pk_queue_release);
    const auto V = view(q, create(q, PK_SHAPE(3, 4), a), PK_INDEX(PK_LIST(2, 0), PK_LIST(3, 1, 0)));
    const auto x = create(q, PK_SHAPE(3), weights), y = create(q, PK_SHAPE(2), nullptr);
    std::array<float, 2> out{};
    check(pk_matvec(q, y.get(), V.get(), x.get(), nullptr));
    check(pk_array_read(q, y.get(), out.data(), sizeof out));
    std::cout << out[0] << ' ' << out[1] << '\n';
}
