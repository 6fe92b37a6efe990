/* A client whose arguments are its init packs. It takes "hold SPEC", "release ID", "provider NAME"
 * and "order", one a line, and ends each answer with ".". */
#include "libpack/pack.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LINE_SIZE = 512 };

static bool print_from_view(pack_client *client, const char *name, pack_error *error)
{
	pack_view *view = pack_view_acquire(client, error);
	if (!view)
		return false;
	if (name && pack_provider(view, name))
		puts(pack_provider(view, name));
	for (size_t i = 0; !name && pack_loaded(view, i); i++)
		puts(pack_loaded(view, i));
	pack_view_release(view);
	return true;
}

static bool obey(pack_client *client, char *line, pack_error *error)
{
	line[strcspn(line, "\n")] = '\0';
	const char *command = strsep(&line, " ");
	if (!strcmp(command, "hold"))
		return pack_load(client, line, PACK_HOLD, error);
	if (!strcmp(command, "release"))
		return pack_unload(client, line, PACK_HOLD, error);
	if (strcmp(command, line ? "provider" : "order") != 0)
		abort();
	return print_from_view(client, line, error);
}

int main(int argc, char **argv)
{
	pack_error error;
	const pack_options options = { .size = sizeof options,
		                       .init = (const char *const *)argv + 1 };
	pack_client *client = pack_connect(argc > 1 ? &options : NULL, &error);
	if (!client) {
		fprintf(stderr, "%s\n", error.message);
		return error.code;
	}
	for (char line[LINE_SIZE]; fgets(line, sizeof line, stdin); fflush(stdout)) {
		if (!obey(client, line, &error))
			printf("error %d\n%s\n", error.code, error.message);
		puts(".");
	}
	pack_close(client);
	return EXIT_SUCCESS;
}
