#include "cli/commands/commands.h"
#include "cli/commands/file_search.h"
#include "libpack/common/unicode.h"
#include "libpack/view/sequential.h"

#include <string.h>
#include <strings.h>

/* A file up to this size is read and checked whole before any of it is written. */
enum { WHOLE_LIMIT = 16 << 20, ATTEMPTS = 4 };

struct cat_source {
	pack_client *client;
	const pack_view *view;
};

static void close_stream(void *stream)
{
	pack_stream_close(stream);
}

static bool print_streamed(const pack_view *view, const pack_entry *entry, pack_error *error)
{
	pack_stream *stream = stream_open_sequential(view, entry, error);
	if (!stream)
		return false;
	keep(stream, close_stream);
	char block[64 << 10];
	for (int64_t got; (got = pack_stream_read(stream, block, sizeof block, error));) {
		if (got < 0)
			fail_with(error);
		text_add_bytes(out, block, (size_t)got);
		if (!output_flush())
			break;
	}
	return true;
}

/* Adds to `described` if that is not NULL. On failure nothing has been written. */
static bool print_file(const pack_view *view, const pack_entry *entry, cJSON *described,
                       pack_error *error)
{
	if (!described && pack_entry_size(view, entry) > WHOLE_LIMIT)
		return print_streamed(view, entry, error);
	size_t size;
	char *bytes = pack_read(view, entry, &size, error);
	if (!bytes)
		return false;
	if (described) {
		cJSON *file = put(described, NULL, cJSON_CreateObject());
		put_entry(file, view, entry);
		put_bytes(file, bytes, size);
	} else {
		text_add_bytes(out, bytes, size);
	}
	pack_free(bytes);
	return true;
}

static void print_current_file(struct cat_source *source, const char *path, cJSON *described)
{
	pack_error error;
	for (int attempt = 1;
	     !print_file(source->view, lookup_or_fail(source->client, source->view, path),
	                 described, &error);
	     attempt++) {
		if (error.code != PACK_ERROR_STALE || attempt == ATTEMPTS)
			fail_with(&error);
		source->view = session_view(source->client);
	}
}

/* Of a pack that is not loaded. Both are NULL for any other path. */
struct unloaded_info {
	const char *id;
	const cJSON *file;
};

static struct unloaded_info find_unloaded_info(const struct cat_source *source, const char *path)
{
	const struct unloaded_info none = { 0 };
	if (!ascii_same(path, "/packs/", strlen("/packs/")))
		return none;
	const char *start = path + strlen("/packs/"), *slash = strchr(start, '/');
	const char *name = slash ? keep_printf("%.*s", (int)(slash - start), start) : NULL;
	if (!name || pack_provider(source->view, name))
		return none;
	const cJSON *pack = session_call_optional(source->client, "info_files",
	                                          object_with_text("spec", name)),
		    *file;
	const char *id = member_text(pack, "id");
	/* An alias stands only for a loaded pack. */
	if (!same_name(id, name))
		return none;
	cJSON_ArrayForEach (file, member(pack, "files"))
		if (same_name(member_text(file, "path"), slash + 1))
			return (struct unloaded_info){ id, file };
	file = cJSON_GetArrayItem(member(pack, "files"), 0);
	if (file && strncasecmp(slash + 1, "Info", strlen("Info")) == 0)
		fail(PACK_ERROR_NOT_FOUND,
		     "%s is not loaded, and its Info is not %s\n  try: packctl cat %s", id,
		     slash + 1,
		     keep_shell_word(keep_printf("/packs/%s/%s", id, member_text(file, "path"))));
	return none;
}

static int run_cat(const struct invocation *call)
{
	struct cat_source source = { .client = session_open(call) };
	source.view = session_view(source.client);
	/* Check every path first, so that a wrong one leaves no partial output. */
	struct unloaded_info *infos = keep_array(call->operand_count, sizeof *infos);
	for (size_t i = 0; i < call->operand_count; i++) {
		infos[i] = find_unloaded_info(&source, call->operands[i]);
		if (!infos[i].file)
			lookup_or_fail(source.client, source.view, call->operands[i]);
	}
	warn_if_incomplete(source.view);
	cJSON *result = output_form() == FORM_JSON ? keep_object() : NULL;
	for (size_t i = 0; i < call->operand_count && output_flush_if_full(); i++) {
		cJSON *described = result ? member_array(result, "files") : NULL;
		if (infos[i].file)
			print_info_file(infos[i].id, infos[i].file, described);
		else
			print_current_file(&source, call->operands[i], described);
	}
	if (result)
		print_json(result);
	return STATUS_DONE;
}

const struct command cat_command = {
	.name = "cat",
	.group = GROUP_FILES,
	.summary = "print files of the loaded packs",
	.details = "A bare PATH gives the copy in the latest pack that has one. Of a pack that is "
		   "not loaded, /packs/ID has only its Info.",
	.examples = { "cat helpstrings.txt", "cat /packs/feature.lensflares/shaders.dei" },
	.mistaken_for = "read",
	.short_ids = SHORT_IDS_ON_TERMINAL,
	.operands = { { .label = "PATH", .type = VALUE_ENTRY, .many = true } },
	.run = run_cat,
};
