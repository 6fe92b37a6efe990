/* For systems that install this header in no folder of its own, as FreeBSD does. */
#include <picosat.h>
