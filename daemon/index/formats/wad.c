/* Files that only their games can look into: Doom's WADs and patches, and Quake's PAKs. */
#include "daemon/index/formats/formats.h"

const struct format format_wad = {
	.name = "wad",
	.shape = SHAPE_FILE,
	.suffixes = (const char *const[]){ ".wad", ".pak", ".deh", ".bex", NULL },
};
