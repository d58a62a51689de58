/* A formula's operands come by keyword, so a misspelt option would pass for one. */
#ifndef PK_PYTHON_KEYWORDS_H
#define PK_PYTHON_KEYWORDS_H

#include "call.h"

/* In a step: refuses a keyword that the formula never names, unless it is an array that decides which elements there
 * are. The formula has the call's first `count` operands. */
pk_status py_check_keywords(const py_call *call, const char *formula, int count);

#endif
