#include "cli/run/preload.h"

#include "cli/print/output.h"
#include "cli/support/helper.h"
#include "libpack/common/run.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LIBRARY "libpack-physfs.so"

const struct flag flag_physfs = {
	.name = "--physfs",
	.help = "give the packs to a game that is linked with PhysicsFS",
};

/* LD_PRELOAD has no way to quote its separators. */
static const char *loadable_path(const char *library, const char *folder)
{
	if (!strpbrk(library, " :"))
		return library;
	const char *link = keep_printf("%s/" LIBRARY, folder);
	if (strpbrk(link, " :") || symlink(library, link) != 0)
		fail(PACK_ERROR_USAGE,
		     "cannot preload %s, as its path has a space or a colon\n"
		     "  try: setting TMPDIR to a folder that has neither",
		     library);
	return link;
}

void preload_physfs(const char *folder)
{
	/* A program may be run more than once. */
	static const char *others;
	const char *library = helper_path(LIBRARY), *given = getenv("LD_PRELOAD");
	if (!library)
		fail(PACK_ERROR_IO, "this packctl was built without PhysicsFS\n"
		                    "  try: building it again with PhysicsFS installed, or {tree}");
	if (!others)
		others = given && *given ? keep_printf("%s:", given) : "";
	if (setenv("LD_PRELOAD", keep_printf("%s%s", others, loadable_path(library, folder)),
	           true) != 0 ||
	    setenv(RUN_FOLDER_VARIABLE, folder, true) != 0)
		fail_for_memory();
}
