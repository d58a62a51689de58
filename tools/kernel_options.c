#include "tools/kernel_options.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

static bool read_value(const char *text, pk_value *value) {
    const char *name = strcmp(text, "int") == 0      ? "i32"
                       : strcmp(text, "float") == 0  ? "f32"
                       : strcmp(text, "double") == 0 ? "f64"
                                                     : text;
    for (pk_dtype type = PK_BOOL; type <= PK_C128; type++) {
        *value = pk_type_value(type);
        if (strcmp(name, pk_dtype_name(type)) == 0)
            return true;
    }
    if (strcmp(text, "true") == 0 || strcmp(text, "false") == 0) {
        *value = pk_integer(text[0] == 't');
        return true;
    }
    char *end;
    errno = 0;
    *value = pk_integer(strtoll(text, &end, 0));
    return end > text && !*end && errno == 0;
}

static int read_generic(kernel_options *options, char *text) {
    char *equals = strchr(text, '=');
    pk_value value;
    if (!equals || equals == text || !read_value(equals + 1, &value))
        return usage_error("'%s' must be a name, '=', and a type or an integer, as in T=f64 or N=16", text);
    if (options->generic_count == MOST_GENERICS)
        return usage_error("there are more than %d types and constants", MOST_GENERICS);
    *equals = '\0';
    options->generics[options->generic_count++] = pk_named(text, value);
    return 0;
}

static int add_file(const char **files, int *count, const char *path) {
    if (*count == MOST_FILES)
        return usage_error("there are more than %d files", MOST_FILES);
    files[(*count)++] = path;
    return 0;
}

static int read_option(kernel_options *options, const char *name, char *value) {
    if (strcmp(name, "-D") == 0)
        return read_generic(options, value);
    if (strcmp(name, "--use") == 0)
        return add_file(options->used_files, &options->used_count, value);
    if (strcmp(name, "--kernel") == 0)
        options->kernel = value;
    else if (strcmp(name, "--backend") == 0)
        options->params.backend = value;
    else if (strcmp(name, "--arch") == 0)
        options->params.architecture = value;
    else if (value[0] >= '1' && value[0] <= '3' && !value[1])
        options->params.rank = value[0] - '0';
    else
        return usage_error("--rank is '%s', but must be 1, 2 or 3", value);
    return 0;
}

static bool takes_value(const char *name) {
    static const char *const names[] = {"-D", "--use", "--kernel", "--backend", "--arch", "--rank"};
    for (size_t i = 0; i < sizeof names / sizeof names[0]; i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return false;
}

/* A path may have '=' in it too, but then it also has '/' or '.pk'. */
static bool is_generic(const char *word) {
    return (isalpha((unsigned char)word[0]) || word[0] == '_') && strchr(word, '=') && !strchr(word, '/') &&
           !strstr(word, ".pk");
}

int read_kernel_options(kernel_options *options, int argc, char **argv) {
    options->params.size = sizeof options->params;
    int status = 0;
    for (int i = 0; i < argc && status == 0; i++) {
        char *word = argv[i], *equals = strncmp(word, "--", 2) == 0 ? strchr(word, '=') : NULL;
        if (equals)
            *equals = '\0';
        if (takes_value(word) && !equals && i + 1 == argc)
            status = usage_error("%s needs a value", word);
        else if (takes_value(word))
            status = read_option(options, word, equals ? equals + 1 : argv[++i]);
        else if (strcmp(word, "--checked") == 0 && !equals)
            options->params.check = 1;
        else if (strncmp(word, "-D", 2) == 0 || is_generic(word))
            status = read_generic(options, word[0] == '-' ? word + 2 : word);
        else if (word[0] == '-')
            status = usage_error("there is no option '%s'", word);
        else
            status = add_file(options->files, &options->file_count, word);
    }
    if (status == 0 && options->params.architecture && !options->params.backend)
        return usage_error("--arch needs --backend");
    return status == 0 && options->file_count == 0 ? usage_error("a .pk file is needed") : status;
}
