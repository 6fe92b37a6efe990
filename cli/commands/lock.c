#include "cli/commands/commands.h"
#include "cli/core/params.h"
#include "libpack/os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool write_and_close(int fd, const char *text, bool durable)
{
	if (write_whole(fd, text, strlen(text)) && (!durable || fsync(fd) == 0))
		return close(fd) == 0;
	close_quietly(fd);
	return false;
}

static mode_t mode_of_new_files(void)
{
	const mode_t mask = umask(0);
	umask(mask);
	return 0666 & ~mask;
}

static bool replace_file(const char *path, const char *text, mode_t mode)
{
	char *staged = keep_printf("%.*s/.packctl-XXXXXX", (int)(strrchr(path, '/') - path), path);
	const int fd = mkstemp(staged);
	if (fd < 0)
		return false;
	/* EPERM: the file system has no modes. */
	if (write_and_close(fd, text, true) && (chmod(staged, mode) == 0 || errno == EPERM) &&
	    rename(staged, path) == 0)
		return true;
	const int cause = errno;
	unlink(staged);
	errno = cause;
	return false;
}

/* A regular file is replaced whole, keeping its mode and any link that leads to it. */
static bool write_file(const char *path, const char *text)
{
	struct stat status;
	if (stat(path, &status) != 0)
		return errno == ENOENT && replace_file(path, text, mode_of_new_files());
	if (!S_ISREG(status.st_mode)) {
		const int fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
		return fd >= 0 && write_and_close(fd, text, false);
	}
	char *real = realpath(path, NULL);
	return real && replace_file(keep(real, free), text, status.st_mode & 0777);
}

static int run_lock(const struct invocation *call)
{
	const char *output = flag_value(call, &flag_output);
	if (!output)
		output = "packs.lock";
	cJSON *params = params_of(call);
	member_delete(params, "dry_run");
	cJSON *result = session_call(session_open(call), "lock", params);
	const char *text = member_text(result, "text");
	const bool dry_run = flag_value(call, &flag_dry_run), to_file = strcmp(output, "-") != 0;
	if (to_file) {
		const char *path = absolute_path(output);
		if (!dry_run && !write_file(path, text))
			fail(PACK_ERROR_IO,
			     "cannot write %s: %s\n  try: another place, with -o FILE", output,
			     strerror(errno));
		put_text(result, "path", path);
	}
	if (output_form() == FORM_JSON)
		print_json(result);
	else if (!to_file || dry_run)
		text_add_escaped(out, text, ESCAPE_IN_LINES);
	print_notices(member(result, "notices"));
	if (to_file)
		remark(keep_printf("%s %s in %s", dry_run ? "would lock" : "locked",
		                   counted(member_count(result, "packs"), "pack"), output));
	return STATUS_DONE;
}

const struct command lock_command = {
	.name = "lock",
	.group = GROUP_PIN,
	.summary = "write the exact versions and contents to packs.lock",
	.examples = { "lock", "lock -f order.txt -o release.lock" },
	.mistaken_for = "pin",
	.flags = { { &flag_file, "lock what a list gives, instead of the saved order" },
	           { &flag_output, "write FILE instead; - is standard output" },
	           { &flag_dry_run, NULL } },
	.run = run_lock,
};
