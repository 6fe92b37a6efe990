/* Signals as bytes on a descriptor, for the commands that wait. */
#ifndef CORE_SIGNALS_H
#define CORE_SIGNALS_H

#include <stdbool.h>

/* Those by which a person ends a command. Ends with 0. */
extern const int interrupting_signals[];

/* Catches the signals of a list that ends with 0, but for those that were being ignored, as under
 * nohup. Returns a descriptor that is readable when one has come. */
int signals_catch(const int *numbers);
/* Gives those signals their default actions again. */
void signals_release(const int *numbers);
/* The next signal that has come, or 0. *from_terminal: it went to the whole foreground job. */
int signals_next(bool *from_terminal);

#endif
