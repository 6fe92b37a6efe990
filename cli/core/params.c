#include "cli/core/params.h"

#include "cli/support/json.h"
#include "cli/support/paths.h"
#include "libpack/common/unicode.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { REQUEST_LIMIT_MIB = 16 };

_Noreturn static void fail_to_read(const char *name, int cause)
{
	const char *suffix = strrchr(name, '.');
	const char *fix = "giving a file that has one spec a line, or a lock";
	if (cause == ENOENT && suffix && strcmp(suffix, ".lock") == 0)
		fix = keep_printf("packctl lock -o %s, which writes one", keep_shell_word(name));
	else if (cause == ENOENT)
		fix = "packctl order --list > FILE, which writes a list; packctl lock writes a "
		      "lock";
	fail(PACK_ERROR_IO, "cannot read %s: %s\n  try: %s", name, strerror(cause), fix);
}

static void read_to_end(int fd, const char *name, struct text *contents)
{
	char block[64 << 10];
	for (ssize_t got; (got = read(fd, block, sizeof block));) {
		if (got < 0 && errno != EINTR)
			fail_to_read(name, errno);
		if (got > 0)
			text_add_bytes(contents, block, (size_t)got);
		if (contents->length > (size_t)REQUEST_LIMIT_MIB << 20)
			fail(PACK_ERROR_REFUSED,
			     "%s is larger than the limit of %d MiB for a request\n"
			     "  try: giving a file that has one spec a line, or a lock",
			     name, REQUEST_LIMIT_MIB);
	}
}

static void put_file(cJSON *params, const char *param, const char *path)
{
	static bool input_is_used;
	const bool is_input = strcmp(path, "-") == 0;
	if (is_input && input_is_used)
		fail(PACK_ERROR_USAGE, "standard input can be read only once\n"
		                       "  try: giving a file in place of one -");
	input_is_used |= is_input;
	const char *name = is_input ? "<stdin>" : path;
	const int fd = is_input ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	if (fd < 0)
		fail_to_read(name, errno);
	struct text *contents = text_create();
	read_to_end(fd, name, contents);
	if (!is_input)
		close(fd);
	cJSON *file = put(params, param, cJSON_CreateObject());
	put_text(file, "name", escaped(name));
	put_bytes(file, contents->data, contents->length);
}

/* Only the file system knows where ".." leads. */
static void resolve(struct text *path)
{
	char *real = realpath(path->data, NULL);
	if (!real)
		return;
	text_clear(path);
	text_add(path, strcmp(keep(real, free), "/") == 0 ? "" : real);
}

const char *absolute_path(const char *path)
{
	if (*path != '/') {
		const char *folder = current_folder();
		if (!folder)
			fail(PACK_ERROR_IO,
			     "cannot find the current folder: %s\n  try: cd to a folder that "
			     "exists",
			     strerror(errno));
		path = keep_printf("%s/%s", folder, path);
	}
	struct text *whole = text_create();
	for (size_t length; *(path += strspn(path, "/")); path += length) {
		length = strcspn(path, "/");
		if (length == 1 && *path == '.')
			continue;
		text_add(whole, "/");
		text_add_bytes(whole, path, length);
		if (length == 2 && starts_with(path, ".."))
			resolve(whole);
	}
	return whole->length ? whole->data : "/";
}

bool looks_like_path(const char *word)
{
	struct stat status;
	return strchr(word, '/') || lstat(word, &status) == 0;
}

const char *require_utf8(const char *text)
{
	if (!utf8_is_valid(text, strlen(text)))
		fail(PACK_ERROR_USAGE,
		     "'%s' is not valid UTF-8\n  try: renaming it, or setting the terminal to "
		     "UTF-8",
		     text);
	return text;
}

static void put_value(cJSON *params, const struct value *value, const char *word)
{
	if (!value->param || (!value->many && member(params, value->param)))
		return;
	if (value->type == VALUE_PATH || value->type == VALUE_FOLDER ||
	    (value->type == VALUE_TARGET && looks_like_path(word)) ||
	    ((value->type == VALUE_PACK || value->type == VALUE_TRASHED) && strchr(word, '/')))
		word = absolute_path(word);
	if (value->type == VALUE_NONE)
		put_true(params, value->param);
	else if (value->type == VALUE_COUNT)
		put_count(params, value->param, strtoull(word, NULL, 10));
	else if (value->type == VALUE_FILE)
		put_file(params, value->param, word);
	else if (value->many)
		put_text(member_array(params, value->param), NULL, require_utf8(word));
	else
		put_text(params, value->param, require_utf8(word));
}

cJSON *params_of(const struct invocation *call)
{
	cJSON *params = keep_object();
	for (size_t i = 0; i < call->operand_count; i++)
		put_value(params, command_operand(call->command, i), call->operands[i]);
	if (!call->operand_count && first_operand(call))
		put_value(params, &call->command->operands[0], first_operand(call));
	for (size_t i = 0; i < call->flag_count; i++)
		put_value(params, &call->flags[i].flag->value, call->flags[i].value);
	return params;
}
