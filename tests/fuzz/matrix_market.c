/* The input as a matrix's file, and as a vector's. */
#include <sys/mman.h>
#include <unistd.h>

#include "tests/fuzz/fuzz.h"
#include "tools/matrix_market.h"

enum { MOST_BYTES = 1 << 20 };

typedef bool reader(host_matrix *matrix, const char *path, int64_t most_bytes, char *message);

static void read_with(reader *read_file, const char *path) {
    char message[LINES_MESSAGE_BYTES] = "";
    host_matrix m;
    if (!read_file(&m, path, MOST_BYTES, message)) {
        REQUIRE(strstr(message, path));
        return;
    }
    REQUIRE(m.rows >= 0 && m.columns >= 0);
    for (int64_t i = 0; m.is_sparse && i < m.entries.count; i++) {
        const entry *e = &m.entries.items[i];
        REQUIRE(e->row >= 0 && e->row < m.rows && e->column >= 0 && e->column < m.columns);
        REQUIRE(i == 0 || e[-1].row < e->row || (e[-1].row == e->row && e[-1].column < e->column));
    }
    matrix_free(&m);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char path[32];
    const int fd = memfd_create("input", 0);
    REQUIRE(fd >= 0 && write(fd, data, size) == (ssize_t)size);
    snprintf(path, sizeof path, "/dev/fd/%d", fd);
    read_with(matrix_read, path);
    read_with(vector_read, path);
    close(fd);
    return 0;
}
