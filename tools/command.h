/* The subcommands of `polykern`. Each gets the arguments after its name, and returns the exit status. */
#ifndef TOOLS_COMMAND_H
#define TOOLS_COMMAND_H

#include <polykern/polykern.h>

enum { EXIT_USAGE = 2 };

int command_info(int argc, char **argv);
int command_matvec(int argc, char **argv);
int command_check(int argc, char **argv);
int command_emit(int argc, char **argv);
int command_cache(int argc, char **argv);
int command_selftest(int argc, char **argv);

/* The devices of every backend, as `polykern info` lists them. */
void print_devices(void);

/* Runs `work` in a child process, and returns its result, or EXIT_FAILURE if it crashed. Each backend gets a process
 * of its own, since two compilers built on one LLVM, as Debian's HIP and PoCL are, abort when loaded together.
 * The caller must not have loaded a backend. */
int in_child(int (*work)(const void *state), const void *state);

/* Print "polykern: ..." on stderr. The first returns false; the second adds the usage, and returns EXIT_USAGE. */
bool complain(const char *format, ...) __attribute__((format(printf, 1, 2)));
int usage_error(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The library's last message, without the name of the function, which a user of the command never called. */
const char *library_message(void);

#endif
