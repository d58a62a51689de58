/* C tells a kernel only the size of a struct. NumPy knows the members, so those are compared with the kernel's. */
#ifndef PK_PYTHON_STRUCTS_H
#define PK_PYTHON_STRUCTS_H

#include "core/base/text.h"

/* Takes two layouts in the form of pk_generated.structs. */
pk_status py_check_members(const char *name, const char *given, const char *declared);

#endif
