/* Which packs stay, leave, arrive or are reloaded. No pack's code runs, so failing is harmless. */
#include "libpack/plugin/instance.h"

#include <stdlib.h>
#include <string.h>

void loaded_set_free(struct loaded_set *loaded)
{
	for (size_t i = 0; i < loaded->pack_count; i++)
		if (!loaded->packs[i]->stays)
			manifest_free(loaded->packs[i]);
	free(loaded->packs);
	free(loaded->classes);
	*loaded = (struct loaded_set){ 0 };
}

/* Sets pack->outdated if the block's binary has other bytes now. A file that is missing, half
 * written or for another machine does not replace working code. */
static bool compare_binary(pack_plugins *host, const pack_view *view, struct manifest *pack,
                           const struct plugin_block *block)
{
	const pack_entry *entry = pack_meta_file(view, pack->id, block->path_key);
	pack_error error = { PACK_ERROR_NOT_FOUND, "the file is gone" };
	size_t size;
	void *bytes = entry ? pack_read(view, entry, &size, &error) : NULL;
	const bool usable = bytes && binary_check(bytes, size, &error);
	if (usable && !binary_equals(&block->plugin->binary, bytes, size))
		pack->outdated = true;
	pack_free(bytes);
	if (!usable && error.code == PACK_ERROR_MEMORY)
		return false;
	/* For a stale file, another update will follow. */
	if (!usable && error.code != PACK_ERROR_STALE)
		host_warn(host, "%s keeps its old code, not %s: %s", block->plugin->title,
		          block->path, error.message);
	return true;
}

static const pack_type *busy_type(const struct manifest *pack)
{
	const pack_type *type = NULL;
	for (size_t i = 0; !type && i < pack->block_count; i++)
		if (pack->blocks[i].plugin)
			type = plugin_busy_type(pack->blocks[i].plugin);
	return type;
}

/* Some file of the pack has changed; an edit to a texture must not restart its code. */
static bool check_for_new_code(pack_plugins *host, const pack_view *view, struct manifest *pack)
{
	struct manifest *now = manifest_read(view, pack->id);
	if (!now)
		return false;
	const uint64_t revision = now->revision;
	const bool was_outdated = pack->outdated;
	pack->outdated = !manifest_same(pack, now);
	manifest_free(now);
	for (size_t i = 0; !pack->outdated && i < pack->block_count; i++) {
		const struct plugin_block *block = &pack->blocks[i];
		pack->outdated = block->state == BLOCK_BROKEN;
		if (block->plugin && !compare_binary(host, view, pack, block))
			return false;
	}
	pack->revision = revision;
	const pack_type *type = busy_type(pack);
	if (pack->outdated && !was_outdated && type)
		host_warn(
			host,
			"%s has changed, but keeps its old code while objects of the type %s exist",
			pack->id, pack_type_id(type));
	return true;
}

/* Whether a plugin broke for a reason that has passed, or may have. */
static bool should_retry(const struct manifest *pack)
{
	for (size_t i = 0; i < pack->block_count; i++) {
		const struct plugin_block *block = &pack->blocks[i];
		if (block->state == BLOCK_BROKEN &&
		    (block->failure.code == PACK_ERROR_MEMORY ||
		     (block->blocking_type && !pack_type_count(block->blocking_type))))
			return true;
	}
	return false;
}

/* `old` if it can stay, else a new manifest; NULL if memory ran out. */
static struct manifest *plan_pack(pack_plugins *host, const pack_view *view, const char *id,
                                  struct manifest *old)
{
	if (!old)
		return manifest_read(view, id);
	if (old->revision != pack_revision(view, id) && !check_for_new_code(host, view, old))
		return NULL;
	/* While objects exist, new code could not register its extensions. */
	old->stays = !(old->outdated || should_retry(old)) || busy_type(old);
	return old->stays ? old : manifest_read(view, id);
}

static int compare_packs(const void *a, const void *b)
{
	return strcmp((*(struct manifest *const *)a)->id, (*(struct manifest *const *)b)->id);
}

static int compare_id_with_pack(const void *id, const void *pack)
{
	return strcmp(id, (*(struct manifest *const *)pack)->id);
}

/* `by_id` has room for the present packs. */
static bool plan_packs(pack_plugins *host, const pack_view *view, struct manifest **by_id,
                       size_t count, struct loaded_set *next)
{
	const size_t old_count = host->loaded.pack_count;
	for (size_t i = 0; i < old_count; i++) {
		by_id[i] = host->loaded.packs[i];
		by_id[i]->stays = false;
	}
	qsort(by_id, old_count, sizeof *by_id, compare_packs);
	while (next->pack_count < count) {
		const char *id = pack_loaded(view, next->pack_count);
		struct manifest **old =
			bsearch(id, by_id, old_count, sizeof *by_id, compare_id_with_pack);
		/* A damaged frozen file can have an id twice, but a manifest has one owner. */
		struct manifest *pack =
			plan_pack(host, view, id, old && !(*old)->stays ? *old : NULL);
		if (!pack)
			return false;
		next->packs[next->pack_count++] = pack;
	}
	return true;
}

bool plan_update(pack_plugins *host, const pack_view *view, struct loaded_set *next,
                 pack_error *error)
{
	size_t count = 0;
	while (pack_loaded(view, count))
		count++;
	*next = (struct loaded_set){ .packs = calloc(count + 1, sizeof *next->packs) };
	struct manifest **by_id = calloc(host->loaded.pack_count + 1, sizeof *by_id);
	const bool ok = next->packs && by_id && plan_packs(host, view, by_id, count, next) &&
	                index_classes(next);
	free(by_id);
	if (!ok)
		loaded_set_free(next);
	return ok || error_memory(error);
}
