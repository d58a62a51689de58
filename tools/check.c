/* polykern check and polykern emit */
#include <stdio.h>
#include <string.h>

#include "tools/kernel_options.h"

typedef struct job {
    kernel_options options;
    pk_program *used[MOST_FILES];
    bool is_generic_known[MOST_GENERICS], is_kernel_known;
    char last_error[4096];
} job;

/* One kernel, with the types and constants that it is given. */
typedef struct instance {
    const pk_program *program;
    const char *file, *kernel;
    pk_arg generics[2 * MOST_GENERICS];
    int count, given_count; /* the rest are guesses */
} instance;

/* In the compilers' format. Several kernels may meet one mistake in a helper, which is then shown once. */
static bool report(job *s, const char *file, const char *kernel) {
    const char *message = library_message();
    if (!strstr(message, ": error: "))
        fprintf(stderr, "%s: error: %s%s%s\n", file, kernel ? kernel : "", kernel ? ": " : "", message);
    else if (strcmp(message, s->last_error) != 0)
        fprintf(stderr, "%s\n", message);
    snprintf(s->last_error, sizeof s->last_error, "%s", message);
    return false;
}

static bool take_given(job *s, instance *k, const char *name) {
    const int before = k->count;
    for (int i = 0; i < s->options.generic_count && k->count < MOST_GENERICS; i++) {
        if (strcmp(s->options.generics[i].name, name) == 0) {
            k->generics[k->count++] = s->options.generics[i];
            s->is_generic_known[i] = true;
        }
    }
    return k->count > before;
}

static void gather_generics(job *s, instance *k, int parameter_count) {
    const char *open[MOST_GENERICS];
    int open_count = 0;
    for (int i = 0; i < parameter_count && i < MOST_GENERICS; i++) {
        pk_parameter_info parameter = {.size = sizeof parameter};
        if (pk_program_parameter(k->program, k->kernel, i, &parameter) == PK_OK && !take_given(s, k, parameter.name) &&
            parameter.kind == PK_PARAMETER_TYPE && !parameter.default_value)
            open[open_count++] = parameter.name;
    }
    k->given_count = k->count;
    for (int i = 0; i < open_count; i++)
        k->generics[k->count++] = pk_named(open[i], pk_type_value(PK_F32));
}

/* A generic kernel may suit only integers or complex numbers. If no guess passes, the mistake shown is f32's. */
static bool guess_types(instance *k, const pk_compile_params *asked) {
    static const pk_dtype guesses[] = {PK_F32, PK_I32, PK_C64, PK_F32};
    const pk_compile_params params = {.size = sizeof params, .rank = asked->rank};
    for (size_t i = 0; i < sizeof guesses / sizeof guesses[0]; i++) {
        for (int g = k->given_count; g < k->count; g++)
            k->generics[g].value = pk_type_value(guesses[i]);
        if (pk_program_check(k->program, k->kernel, k->count, k->generics, &params) == PK_OK)
            return true;
    }
    return false;
}

static void print_instance(FILE *out, const instance *k) {
    fputs(k->kernel, out);
    for (int i = 0; i < k->count; i++) {
        const pk_value value = k->generics[i].value;
        fprintf(out, "%s%s=", i ? ", " : "<", k->generics[i].name);
        if (value.kind == PK_VALUE_TYPE)
            fputs(pk_dtype_name(value.type), out);
        else
            fprintf(out, "%lld", (long long)value.integer);
    }
    fputs(k->count ? ">" : "", out);
}

typedef struct compilation {
    job *job;
    const instance *kernel;
    pk_compile_params params;
} compilation;

enum { EXIT_ABSENT = 3 };

static int compile_for_vendor(const void *state) {
    const compilation *c = state;
    const instance *k = c->kernel;
    const pk_status status = pk_program_check(k->program, k->kernel, k->count, k->generics, &c->params);
    if (!c->job->options.params.backend && (status == PK_ERROR_UNAVAILABLE || status == PK_ERROR_UNSUPPORTED))
        return EXIT_ABSENT;
    return status != PK_OK && !report(c->job, k->file, k->kernel);
}

static bool compile_kernel(job *s, const instance *k) {
    static const char *const targets[][2] = {{"cuda", NULL}, {"hip", "gfx90a"}, {"hip", "gfx1030"}, {"opencl", NULL}};
    const pk_compile_params *asked = &s->options.params;
    const size_t count = !asked->backend ? sizeof targets / sizeof targets[0] : strcmp(asked->backend, "none") != 0;
    char compiled[256] = "";
    for (size_t i = 0; i < count; i++) {
        pk_compile_params params = *asked;
        if (!asked->backend) {
            params.backend = targets[i][0];
            params.architecture = targets[i][1];
        }
        const int status = in_child(compile_for_vendor, &(compilation){s, k, params});
        if (status == EXIT_ABSENT)
            continue;
        if (status != 0)
            return false;
        snprintf(compiled + strlen(compiled), sizeof compiled - strlen(compiled), "%s %s%s%s",
                 compiled[0] ? "," : ", and compiles for", params.backend, params.architecture ? " " : "",
                 params.architecture ? params.architecture : "");
    }
    printf("%s: ", k->file);
    print_instance(stdout, k);
    printf(" passes%s\n", compiled[0] || !count ? compiled : "; no vendor's compiler is installed");
    fflush(stdout);
    return true;
}

static bool emit_kernel(job *s, const instance *k) {
    char *source;
    if (pk_program_emit(&source, k->program, k->kernel, k->count, k->generics, &s->options.params) != PK_OK)
        return report(s, k->file, k->kernel);
    printf("// ");
    print_instance(stdout, k);
    printf(", for %s\n\n%s\n", s->options.params.backend, source);
    pk_source_free(source);
    return true;
}

static bool load(job *s, pk_program **program, const char *file, int used_count) {
    return pk_program_load(program, file, PK_PARAMS(pk_program_params, .use_count = used_count, .uses = s->used)) ==
               PK_OK ||
           report(s, file, NULL);
}

typedef bool (*kernel_action)(job *s, const instance *k);

static bool visit_kernels(job *s, const pk_program *program, const char *file, kernel_action act) {
    const int used_count = s->options.used_count, count = pk_program_kernel_count(program);
    const int first = used_count ? pk_program_kernel_count(s->used[used_count - 1]) : 0;
    bool passes = s->options.kernel || pk_program_check(program, NULL, 0, NULL, NULL) == PK_OK || report(s, file, NULL);
    for (int i = first; i < count; i++) {
        pk_kernel_info kernel = {.size = sizeof kernel};
        if (pk_program_kernel(program, i, &kernel) != PK_OK ||
            (s->options.kernel && strcmp(s->options.kernel, kernel.name) != 0))
            continue;
        instance k = {.program = program, .file = file, .kernel = kernel.name};
        gather_generics(s, &k, kernel.parameter_count);
        s->is_kernel_known = true;
        const bool is_sound = guess_types(&k, &s->options.params);
        passes &= is_sound ? act(s, &k) : report(s, file, kernel.name);
        if (!is_sound && k.count > k.given_count)
            fprintf(stderr, "%s: note: that is %s with %s=f32; give another type to see its mistakes\n", file, k.kernel,
                    k.generics[k.given_count].name);
    }
    if (first == count && passes && act == compile_kernel)
        printf("%s: no kernels; its helpers pass, as far as they can be checked without a call\n", file);
    return passes;
}

static int visit_files(job *s, kernel_action act) {
    const kernel_options *options = &s->options;
    bool is_loaded = true, passes = true;
    for (int i = 0; i < options->used_count && is_loaded; i++)
        is_loaded = load(s, &s->used[i], options->used_files[i], i);
    const bool has_used = is_loaded;
    for (int i = 0; i < options->file_count && has_used; i++) {
        pk_program *program;
        if (load(s, &program, options->files[i], options->used_count))
            passes &= visit_kernels(s, program, options->files[i], act);
        else
            is_loaded = false;
        pk_program_release(program);
    }
    for (int i = 0; i < options->used_count; i++)
        pk_program_release(s->used[i]);

    if (is_loaded && !s->is_kernel_known && (options->kernel || act == emit_kernel))
        return !complain("there is no kernel%s%s", options->kernel ? " named " : "",
                         options->kernel ? options->kernel : "");
    for (int i = 0; i < options->generic_count && is_loaded; i++)
        if (!s->is_generic_known[i])
            passes = complain("no kernel has a type or a constant named '%s'", options->generics[i].name);
    return !(is_loaded && passes);
}

int command_check(int argc, char **argv) {
    static job s;
    const int status = read_kernel_options(&s.options, argc, argv);
    return status ? status : visit_files(&s, compile_kernel);
}

int command_emit(int argc, char **argv) {
    static job s;
    const int status = read_kernel_options(&s.options, argc, argv);
    if (status == 0 && !s.options.params.backend)
        return usage_error("emit needs --backend cuda, hip or opencl");
    return status ? status : visit_files(&s, emit_kernel);
}
