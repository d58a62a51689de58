/* A build step: embed OUT.c OUT.h FILE... turns each text file into a pk_source named after it. */
#include <stdio.h>
#include <string.h>

static int embed(FILE *code, FILE *header, const char *path) {
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    const int stem = (int)strcspn(name, ".");
    FILE *in = fopen(path, "rb");
    if (!in) {
        perror(path);
        return 1;
    }
    /* Bytes rather than a string literal, whose length C limits. */
    fprintf(code, "static const unsigned char text_%.*s[] = {\n", stem, name);
    for (int c, column = 1; (c = fgetc(in)) != EOF; column++)
        fprintf(code, "%d,%s", c, column % 24 ? "" : "\n");
    fprintf(code, "0};\nconst pk_source pk_source_%.*s = {\"%s\", (const char *)text_%.*s};\n", stem, name, name, stem,
            name);
    fprintf(header, "extern const pk_source pk_source_%.*s;\n", stem, name);
    const int failed = ferror(in);
    return fclose(in) != 0 || failed;
}

int main(int argc, char **argv) {
    if (argc < 4) {
        fputs("usage: embed OUT.c OUT.h FILE...\n", stderr);
        return 2;
    }
    FILE *code = fopen(argv[1], "w"), *header = fopen(argv[2], "w");
    int failed = !code || !header;
    if (failed)
        perror("embed");
    else
        fputs("#include \"core/base/embedded.h\"\n", code);
    for (int i = 3; i < argc && !failed; i++)
        failed = embed(code, header, argv[i]);
    if (code && fclose(code) != 0)
        failed = 1;
    if (header && fclose(header) != 0)
        failed = 1;
    return failed;
}
