/* A PhysicsFS game that does what each line of its input says, and answers each with one line:
 * "! REASON" for a failure. Without "packs" or "frozen" it knows nothing of libpack. */
#include "libpack/physfs.h"

#include <pthread.h>

static pack_client *client;

static void print_result(bool ok)
{
	if (!ok)
		printf("! %s", PHYSFS_getErrorByCode(PHYSFS_getLastErrorCode()));
}

static void print_file(PHYSFS_File *file)
{
	char block[5000];
	PHYSFS_sint64 got = -1, total = file ? PHYSFS_tell(file) : 0;
	while (file && (got = PHYSFS_readBytes(file, block, sizeof block)) > 0)
		total += (PHYSFS_sint64)fwrite(block, 1, (size_t)got, stdout);
	print_result(got == 0 && total == PHYSFS_fileLength(file));
}

static void print_path(const char *path)
{
	PHYSFS_File *file = PHYSFS_openRead(path);
	print_file(file);
	if (file)
		PHYSFS_close(file);
}

/* As PATH=CONTENTS, each followed by a space. */
static void print_tree(const char *folder)
{
	char **names = PHYSFS_enumerateFiles(folder), path[1024];
	for (char **name = names; name && *name; name++) {
		PHYSFS_Stat status;
		snprintf(path, sizeof path, "%s%s%s", folder, *folder ? "/" : "", *name);
		if (PHYSFS_stat(path, &status) && status.filetype == PHYSFS_FILETYPE_DIRECTORY) {
			print_tree(path);
		} else {
			printf("%s=", path);
			print_path(path);
			putchar(' ');
		}
	}
	PHYSFS_freeList(names);
}

static void *read_often(void *path)
{
	for (int i = 0; i < 200; i++) {
		char byte;
		PHYSFS_File *file = PHYSFS_openRead(path);
		if (!file || PHYSFS_readBytes(file, &byte, 1) != 1 || !PHYSFS_close(file))
			return path;
	}
	return NULL;
}

static void read_on_threads(char *path)
{
	pthread_t threads[4];
	size_t count = 0, good = 0;
	while (count < 4 && pthread_create(&threads[count], NULL, read_often, path) == 0)
		count++;
	while (count) {
		void *failure;
		good += pthread_join(threads[--count], &failure) == 0 && !failure;
	}
	printf("%zu", good);
}

static void mount_packs(const char *point)
{
	pack_error error;
	client = client ? client : pack_connect(NULL, &error);
	char *name = client ? pack_physfs_mount(client, point, &error) : NULL;
	if (!name)
		printf("! %s", error.message);
	free(name);
}

static void mount_frozen(const char *path)
{
	pack_error error;
	char *name = pack_physfs_mount_view(pack_view_open(path, &error), NULL, &error);
	if (!name)
		printf("! %s", error.message);
	free(name);
}

/* As games do with a folder of archives. */
static PHYSFS_EnumerateCallbackResult mount_archive(void *context, const char *folder,
                                                    const char *name)
{
	char path[1024], real[2048];
	(void)context;
	snprintf(path, sizeof path, "%s/%s", folder, name);
	snprintf(real, sizeof real, "%s/%s", PHYSFS_getRealDir(path), path);
	return PHYSFS_mount(real, NULL, 0) ? PHYSFS_ENUM_OK : PHYSFS_ENUM_ERROR;
}

static bool save(const char *path)
{
	PHYSFS_File *file = PHYSFS_openWrite(path);
	return file && PHYSFS_writeBytes(file, "saved", 5) == 5 && PHYSFS_close(file);
}

static void obey(const char *command, char *path)
{
	static PHYSFS_File *opened;
	if (strcmp(command, "packs") == 0)
		mount_packs(path);
	else if (strcmp(command, "frozen") == 0)
		mount_frozen(path);
	else if (strcmp(command, "prepend") == 0 || strcmp(command, "append") == 0)
		print_result(PHYSFS_mount(path, NULL, *command == 'a'));
	else if (strcmp(command, "nest") == 0)
		print_result(PHYSFS_mountHandle(PHYSFS_openRead(path), path, "nested", 1));
	else if (strcmp(command, "archives") == 0)
		print_result(PHYSFS_enumerate(path, mount_archive, NULL));
	else if (strcmp(command, "unmount") == 0)
		print_result(PHYSFS_unmount(path));
	else if (strcmp(command, "close") == 0)
		print_result(PHYSFS_close(opened));
	else if (strcmp(command, "writedir") == 0)
		print_result(PHYSFS_setWriteDir(path));
	else if (strcmp(command, "save") == 0)
		print_result(save(path));
	else if (strcmp(command, "cat") == 0)
		print_path(path);
	else if (strcmp(command, "open") == 0)
		print_result((opened = PHYSFS_openRead(path)) != NULL);
	else if (strcmp(command, "rest") == 0)
		print_file(PHYSFS_seek(opened, strtoull(path, NULL, 10)) ? opened : NULL);
	else if (strcmp(command, "tree") == 0)
		print_tree(path);
	else if (strcmp(command, "real") == 0)
		fputs(PHYSFS_getRealDir(path) ? PHYSFS_getRealDir(path) : "! none", stdout);
	else if (strcmp(command, "threads") == 0)
		read_on_threads(path);
	else if (strcmp(command, "restart") == 0)
		print_result(PHYSFS_deinit() && PHYSFS_init(NULL));
	else
		abort();
}

int main(int count, char **words)
{
	if (count != 1 || !PHYSFS_init(words[0]))
		return 2;
	for (char line[1024]; fgets(line, sizeof line, stdin);) {
		line[strcspn(line, "\n")] = '\0';
		char *path = line + strcspn(line, " ");
		if (*path)
			*path++ = '\0';
		obey(line, path);
		putchar('\n');
		fflush(stdout);
	}
	const int status = !PHYSFS_deinit();
	pack_close(client);
	return status;
}
