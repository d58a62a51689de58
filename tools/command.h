/* The subcommands of `polykern`. Each gets the arguments after its name, and returns the exit status. */
#ifndef TOOLS_COMMAND_H
#define TOOLS_COMMAND_H

#include <polykern/polykern.h>

enum { EXIT_USAGE = 2 };

int command_info(int argc, char **argv);
int command_matvec(int argc, char **argv);

/* Print "polykern: ..." on stderr. The first returns false; the second adds the usage, and returns EXIT_USAGE. */
bool complain(const char *format, ...) __attribute__((format(printf, 1, 2)));
int usage_error(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The library's last message, without the name of the function, which a user of the command never called. */
const char *library_message(void);

#endif
