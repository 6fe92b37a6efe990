/* A kind of mod that its game knows by its own conventions, rather than as a .pack. The table of
 * them is in daemon/index/formats. */
#ifndef PACK_FORMAT_H
#define PACK_FORMAT_H

#include "daemon/index/info/info.h"

enum shape {
	SHAPE_ZIP,
	SHAPE_FILE, /* it holds one file, itself */
	SHAPE_FOLDER
};

/* What a format has to go by, for a mod that is a folder. */
struct mod_source {
	const char *name;          /* of the folder */
	struct info_reader reader; /* letter case counts in its names */
	bool is_modpack;
	text_list member_ids; /* of the packs right inside a modpack */
	text_list inner_ids;  /* of those at any depth */
};

/* What a mod says of itself, under the keys of an Info. */
struct mod_values {
	LIST(struct info_value) values;
	problem_list problems;
};

/* The lists end with NULL, or are NULL. */
struct format {
	const char *name; /* in packd.conf */
	enum shape shape;
	/* A file is known by its suffix. Of files with one stem, the first listed gets the id. */
	const char *const *suffixes;
	/* A folder is known by a file at its top. A modpack's subfolders are mods or modpacks. */
	const char *const *mod_files, *const *modpack_files;
	void (*read)(struct arena *arena, const struct mod_source *source, struct mod_values *out);
	/* The game loads all in its folder, so a mod gets one link, and a modpack none. */
	bool loads_every_link;
	/* Globs of the only files that one mod can override of another, if the game reads the rest
	 * from each mod's own folder. */
	const char *const *shared_files;
};

#endif
