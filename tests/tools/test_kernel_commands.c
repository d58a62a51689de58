/* polykern check and emit, which need no device. */
#include <string.h>

#include "tests/support/shell.h"

#define SAMPLES SOURCE_ROOT "/examples/samples.pk"
#define CHECK POLYKERN " check --backend none "

static void check_prints_each_kernels_mistake_as_a_compiler_would(void **state) {
    const char *file = scratch_file("bad.pk", "f32 half_of(f32 x) { return x >> 1; }\n"
                                              "kernel good(f32 y[:, :]) { y[global_id(0), global_id(1)] = 1; }\n"
                                              "kernel bad(const f32 y[:]) { y[global_id(0)] = 1; }\n"
                                              "kernel large() { local f32 a[1 << 20]; }\n");
    const outcome got = shell(CHECK "%s", file);
    ENDED(got, 1, "bad.pk:1:31: error: '>>' needs integers");
    CONTAINS(got.err, "bad.pk:3:30: error: 'y' is const");
    CONTAINS(got.err, "bad.pk:4:28: error: with 'a', local arrays need");
    CONTAINS(got.out, "bad.pk: good passes\n");
    assert_null(strstr(got.err, "pk_program"));
    ENDED(shell(CHECK "%s --kernel good", file), 0, "");
    ENDED(shell(CHECK "%s --kernel good --rank 1", file), 1, "there is no dimension 1");
    ENDED(shell(CHECK "%s", scratch_path("absent.pk")), 1, "absent.pk: error: cannot open");
}

static void check_takes_types_and_constants_and_guesses_the_other_types(void **state) {
    const char *file = scratch_file("generic.pk", "kernel k<T, i32 N>(T y[:]) { T a[N]; y[0] = twice(a[0] << 1); }");
    const char *used = scratch_file("used.pk", "T twice<T>(T x) { return 2 * x; }");
    CONTAINS(shell(CHECK "--use %s %s N=4", used, file).out, "k<N=4, T=i32> passes");
    CONTAINS(shell(CHECK "--use=%s %s -DN=4 -D T=u8", used, file).out, "k<T=u8, N=4> passes");
    ENDED(shell(CHECK "--use %s %s N=4 T=double", used, file), 1, "'<<' needs integers, but has f64");
    ENDED(shell(CHECK "--use %s %s", used, file), 1, "the constant N has no default");
    ENDED(shell(CHECK "--use %s %s N=f32", used, file), 1, "N must be an integer");
    ENDED(shell(CHECK "--use %s %s N=4 M=1", used, file), 1, "no kernel has a type or a constant named 'M'");
    ENDED(shell(CHECK "%s N=4", file), 1, "'twice' is not declared");
}

static void wrong_command_lines_are_named(void **state) {
    ENDED(shell(POLYKERN " check"), 2, "a .pk file is needed");
    ENDED(shell(POLYKERN " check " SAMPLES " T=nothing"), 2, "a type or an integer");
    ENDED(shell(POLYKERN " check " SAMPLES " --kernel"), 2, "--kernel needs a value");
    ENDED(shell(POLYKERN " check " SAMPLES " --fast"), 2, "no option '--fast'");
    ENDED(shell(POLYKERN " check " SAMPLES " --kernel absent"), 1, "no kernel named absent");
    ENDED(shell(POLYKERN " check " SAMPLES " --backend hip --arch gfx9999"), 1, "not among the AMD architectures");
    ENDED(shell(POLYKERN " emit " SAMPLES), 2, "emit needs --backend");
    ENDED(shell(POLYKERN " emit " SAMPLES " --backend metal"), 1, "no backend named 'metal'");
}

static void emit_prints_each_backends_source_with_no_vendor_library(void **state) {
    static const char *const cases[][2] = {{"cuda", "__global__"}, {"hip", "__global__"}, {"opencl", "__kernel"}};
    for (int i = 0; i < LENGTH(cases); i++) {
        const outcome got =
            shell("POLYKERN_NVRTC_LIBRARY=none POLYKERN_HIP_LIBRARY=none POLYKERN_OPENCL_LIBRARY=none " POLYKERN
                  " emit --backend %s " SAMPLES " --kernel transpose T=f64 W=8",
                  cases[i][0]);
        ENDED(got, 0, "");
        CONTAINS(got.out, cases[i][1]);
        CONTAINS(got.out, "// transpose<T=f64, W=8>");
        CONTAINS(got.out, "pk_f64 local0[72]");
        CONTAINS(got.out, "_row = ");
        assert_null(strstr(got.out, "pk_inside"));
    }
    CONTAINS(shell(POLYKERN " emit --backend cuda --checked " SAMPLES).out, "pk_inside");
}

static void check_passes_with_no_compiler_unless_one_is_asked_for(void **state) {
    const char *none = "POLYKERN_NVRTC_LIBRARY=none POLYKERN_HIP_LIBRARY=none POLYKERN_OPENCL_LIBRARY=none ";
    const outcome got = shell("%s" POLYKERN " check " SAMPLES, none);
    ENDED(got, 0, "");
    CONTAINS(got.out, "histogram passes; no vendor's compiler is installed");
    ENDED(shell("%s" POLYKERN " check --backend cuda " SAMPLES, none), 1, "Install NVRTC");
    assert_int_equal(shell("%s POLYKERN_CUDA_LIBRARY=none POLYKERN_BACKEND= " POLYKERN " selftest", none).status, 1);
}

SUITE(kernel_commands, TEST(check_prints_each_kernels_mistake_as_a_compiler_would),
      TEST(check_takes_types_and_constants_and_guesses_the_other_types), TEST(wrong_command_lines_are_named),
      TEST(emit_prints_each_backends_source_with_no_vendor_library),
      TEST(check_passes_with_no_compiler_unless_one_is_asked_for));
