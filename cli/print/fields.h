/* A result printed as one field a line. */
#ifndef PRINT_FIELDS_H
#define PRINT_FIELDS_H

#include "cli/print/table.h"

/* End it with table_close(). */
struct table *fields_open(void);
/* Adds the members of `result` named in `fields`, which ends with NULL. Skips absent and empty
 * ones. */
void fields_add(struct table *table, const cJSON *result, const char *const *fields);
void fields_add_text(struct table *table, const char *field, const char *value);
/* A JSON value as a field shows it. */
const char *field_text(const cJSON *value);

#endif
