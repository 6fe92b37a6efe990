/* Fails one allocation of a program that is linked with $(STARVE_FLAGS). */
#ifndef TESTS_STARVE_H
#define TESTS_STARVE_H

#include <stdbool.h>

/* The nth allocation from now, counting from 1, will fail. */
void starve_at(unsigned long nth);
/* Calls that off. True if it had happened. */
bool starve_end(void);

#endif
