#include "cli/run/placeholders.h"

#include "cli/run/copy.h"
#include "cli/run/mounts.h"
#include "cli/run/preload.h"
#include "cli/run/real_paths.h"
#include "cli/run/run_folder.h"
#include "cli/run/tree_source.h"
#include "cli/support/json.h"

#include <string.h>

static void add_word(struct expansion *expansion, const char *word)
{
	if (expansion->count + 1 >= expansion->room) {
		expansion->room = 2 * expansion->room + 16;
		char **words = keep_array(expansion->room, sizeof *words);
		if (expansion->count)
			memcpy(words, expansion->words, expansion->count * sizeof *words);
		expansion->words = words;
	}
	expansion->words[expansion->count++] = (char *)word;
}

const char *expansion_folder(struct expansion *expansion)
{
	if (!expansion->folder)
		expansion->folder = run_folder_create();
	return run_folder_path(expansion->folder);
}

static const cJSON *loaded_packs(const struct expansion *expansion, const char *into)
{
	return real_packs(expansion->client, keep_object(), into != NULL, into);
}

static void add_ids(struct expansion *expansion, const char *argument)
{
	(void)argument;
	const cJSON *packs = loaded_packs(expansion, NULL), *pack;
	cJSON_ArrayForEach (pack, packs)
		add_word(expansion, member_text(pack, "id"));
}

static void add_specs(struct expansion *expansion, const char *argument)
{
	(void)argument;
	const cJSON *packs = loaded_packs(expansion, NULL), *pack;
	cJSON_ArrayForEach (pack, packs)
		add_word(expansion, keep_printf("%s_%s", member_text(pack, "id"),
		                                member_text(pack, "version")));
}

static void add_paths(struct expansion *expansion, const char *argument)
{
	(void)argument;
	const cJSON *packs = loaded_packs(expansion, expansion_folder(expansion)), *pack;
	cJSON_ArrayForEach (pack, packs)
		add_word(expansion, member_bytes(pack, "path"));
}

static void add_files(struct expansion *expansion, const char *glob)
{
	const cJSON *files = real_files(expansion->client, glob, 0, expansion_folder(expansion));
	const cJSON *file;
	cJSON_ArrayForEach (file, files)
		add_word(expansion, member_text(file, "real"));
}

static const char *link_folder(struct expansion *expansion)
{
	if (!expansion->links) {
		const cJSON *params = object_with_text("into", expansion_folder(expansion));
		expansion->links =
			member_text(session_call(expansion->client, "real_links", params), "path");
	}
	return expansion->links;
}

static const char *tree_folder(struct expansion *expansion)
{
	if (expansion->tree)
		return expansion->tree;
	const char *base = base_folder(expansion->call), *reason;
	expansion->tree = target_folder(keep_printf("%s/tree", expansion_folder(expansion)));
	if (mkdir(expansion->tree, 0777) != 0)
		fail_to_copy_to(expansion->tree);
	expansion->mount = mount_start(expansion->tree, base, true, &reason);
	if (!expansion->mount)
		copy_tree(expansion->client, base, expansion->tree);
	return expansion->tree;
}

/* Each has `add` or `folder`. */
static const struct placeholder {
	const char *text; /* one that ends in ':' goes on with an argument and '}' */
	void (*add)(struct expansion *expansion, const char *argument); /* any number of words */
	const char *(*folder)(struct expansion *expansion); /* one, which may also follow a '=' */
} placeholders[] = {
	{ "{ids}", .add = add_ids },          { "{specs}", .add = add_specs },
	{ "{paths}", .add = add_paths },      { "{files:", .add = add_files },
	{ "{links}", .folder = link_folder }, { "{tree}", .folder = tree_folder },
};

static bool expand_as(struct expansion *expansion, const struct placeholder *row, const char *word)
{
	const size_t length = strlen(word), own = strlen(row->text);
	if (length < own)
		return false;
	if (row->folder) {
		const size_t lead = length - own;
		if (strcmp(word + lead, row->text) != 0 || (lead && word[lead - 1] != '='))
			return false;
		add_word(expansion, keep_printf("%.*s%s", (int)lead, word, row->folder(expansion)));
		return true;
	}
	const bool has_argument = row->text[own - 1] == ':';
	if (!starts_with(word, row->text) || word[length - 1] != '}' ||
	    (!has_argument && length > own))
		return false;
	row->add(expansion,
	         has_argument ? keep_printf("%.*s", (int)(length - own - 1), word + own) : NULL);
	return true;
}

struct expansion *expansion_create(const struct invocation *call, pack_client *client)
{
	struct expansion *expansion = keep_array(1, sizeof *expansion);
	*expansion = (struct expansion){ .call = call, .client = client };
	for (char *const *word = call->program; *word; word++) {
		size_t row = 0;
		while (row < COUNT_OF(placeholders) &&
		       !expand_as(expansion, &placeholders[row], *word))
			row++;
		if (row == COUNT_OF(placeholders))
			add_word(expansion, *word);
		if (!expansion->count)
			fail(PACK_ERROR_NOT_FOUND,
			     "%s gives no program to run\n  try: naming the program before it",
			     *word);
	}
	if (flag_value(call, &flag_base) && !expansion->tree)
		fail(PACK_ERROR_USAGE,
		     "--base goes under {tree}, which no argument is\n"
		     "  try: giving the program {tree} in place of its data folder");
	if (flag_value(call, &flag_physfs))
		preload_physfs(expansion_folder(expansion));
	if (expansion->folder)
		run_folder_seal(expansion->folder);
	return expansion;
}

void expansion_end(struct expansion *expansion)
{
	mount_end(expansion->mount);
	if (expansion->folder)
		run_folder_close(expansion->folder);
}
