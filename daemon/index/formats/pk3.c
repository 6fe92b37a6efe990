/* ZIPs as Quake 3, the Doom ports and LÖVE read them. They have no metadata but their names. */
#include "daemon/index/formats/formats.h"

const struct format format_pk3 = {
	.name = "pk3",
	.shape = SHAPE_ZIP,
	.suffixes = (const char *const[]){ ".pk3", ".pke", ".love", ".zip", NULL },
};
