/* What PhysicsFS makes of an overlay.
 *
 *   physfs_peer PACK...    earliest first
 *
 * For each path on standard input it prints the winning PACK and the bytes in hex, or an empty
 * line. */
#include <physfs.h>
#include <stdio.h>
#include <string.h>

static int fail(const char *subject)
{
	fprintf(stderr, "%s: %s\n", subject, PHYSFS_getErrorByCode(PHYSFS_getLastErrorCode()));
	return 1;
}

int main(int argc, char **argv)
{
	if (!PHYSFS_init(argv[0]))
		return fail("PhysicsFS");
	for (int i = 1; i < argc; i++)
		if (!PHYSFS_mount(argv[i], NULL, 0))
			return fail(argv[i]);
	for (char path[4096]; fgets(path, sizeof path, stdin); putchar('\n')) {
		path[strcspn(path, "\n")] = '\0';
		PHYSFS_File *file = PHYSFS_openRead(path);
		if (!file)
			continue;
		printf("%s\t", PHYSFS_getRealDir(path));
		for (unsigned char byte; PHYSFS_readBytes(file, &byte, 1) == 1;)
			printf("%02x", byte);
		PHYSFS_close(file);
	}
	return PHYSFS_deinit() ? 0 : fail("PhysicsFS");
}
