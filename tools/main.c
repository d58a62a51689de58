#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "tools/command.h"

static const char usage[] = "usage: polykern info\n"
                            "       polykern matvec FILE.mtx [--rows L] [--cols L] [--transpose] [--x FILE]\n"
                            "       polykern check FILE.pk... [NAME=VALUE...] [OPTION...]\n"
                            "       polykern emit --backend NAME FILE.pk [NAME=VALUE...] [OPTION...]\n"
                            "       polykern cache info|clear\n"
                            "       polykern selftest\n"
                            "       polykern --help | --version\n";

static const char help[] =
    "\n"
    "info     Lists the devices, says which would be chosen, and why any backend is missing.\n"
    "matvec   Multiplies a view of a Matrix Market file by a vector, and prints one value a line.\n"
    "         A coordinate file that would take more than 128 MiB when dense is held as a sparse matrix.\n"
    "  --rows L, --cols L   The view: 0-based indices such as 0,3,4, or start:stop:step.\n"
    "  --transpose          Transposes the view.\n"
    "  --x FILE             A Matrix Market vector, or one value (or 're im') a line. Default: ones.\n"
    "check    Checks each kernel, and compiles it with every vendor's compiler that is installed. Needs no GPU.\n"
    "emit     Prints the source that a vendor's compiler gets.\n"
    "  NAME=VALUE, -D NAME=VALUE   A type or a constant for generic kernels, such as T=f64 or BINS=64.\n"
    "  --kernel NAME        Only this kernel.\n"
    "  --use FILE.pk        A program whose helpers the file uses. May be repeated.\n"
    "  --backend NAME       cuda, hip or opencl; for check, also none.\n"
    "  --arch NAME          With a backend: sm_90, gfx1030, ...\n"
    "  --rank N             The dimensions of the range. Default: as few as the kernel needs.\n"
    "  --checked            The code of checked mode.\n"
    "cache    Shows the folder, size and limit of the disk cache of compiled kernels, or empties it.\n"
    "selftest Tests the library on every device, or on POLYKERN_BACKEND, and prints a report for a bug ticket.\n"
    "\n"
    "POLYKERN_BACKEND chooses the device: cuda, hip, opencl, cuda:1, opencl:cpu, opencl:gpu, ...\n"
    "POLYKERN_REPRODUCIBLE=1 makes sums and mat-vecs give the same bits on every backend and device.\n"
    "POLYKERN_CACHE_DIR names the cache's folder, and POLYKERN_CACHE_LIMIT its size: 500M, 2G, or 0 for none.\n";

static void print_complaint(const char *format, va_list args) {
    fputs("polykern: ", stderr);
    vfprintf(stderr, format, args);
    fputc('\n', stderr);
}

bool complain(const char *format, ...) {
    va_list args;
    va_start(args, format);
    print_complaint(format, args);
    va_end(args);
    return false;
}

int usage_error(const char *format, ...) {
    va_list args;
    va_start(args, format);
    print_complaint(format, args);
    va_end(args);
    fputs(usage, stderr);
    return EXIT_USAGE;
}

const char *library_message(void) {
    const char *message = pk_last_error(), *colon = strstr(message, ": ");
    return strncmp(message, "pk_", 3) == 0 && colon ? colon + 2 : message;
}

static int run(int argc, char **argv) {
    if (argc < 2)
        return usage_error("a command is needed");
    for (int i = 1; i < argc; i++)
        if (strcmp(argv[i], "--help") == 0 || strcmp(argv[i], "-h") == 0 || strcmp(argv[1], "help") == 0)
            return printf("%s%s", usage, help) < 0;
    if (strcmp(argv[1], "--version") == 0)
        return printf("polykern %s\n", pk_version()) < 0;
    if (strcmp(argv[1], "info") == 0)
        return command_info(argc - 2, argv + 2);
    if (strcmp(argv[1], "matvec") == 0)
        return command_matvec(argc - 2, argv + 2);
    if (strcmp(argv[1], "check") == 0)
        return command_check(argc - 2, argv + 2);
    if (strcmp(argv[1], "emit") == 0)
        return command_emit(argc - 2, argv + 2);
    if (strcmp(argv[1], "cache") == 0)
        return command_cache(argc - 2, argv + 2);
    if (strcmp(argv[1], "selftest") == 0)
        return command_selftest(argc - 2, argv + 2);
    return usage_error("there is no command '%s'", argv[1]);
}

int main(int argc, char **argv) {
    const int status = run(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout))
        return !complain("cannot write the output: %s", strerror(errno));
    return status;
}
