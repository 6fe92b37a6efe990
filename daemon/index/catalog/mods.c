#include "daemon/index/catalog/mods.h"

#include "daemon/index/catalog/info_file.h"

#include <errno.h>
#include <string.h>

static unsigned formats_allowed(const struct tree *tree, const struct node *node)
{
	if (!tree->formats || (node->is_pack && !node->format))
		return 0;
	if (!node->parent)
		return tree->top_may_be_mod ? tree->formats : 0;
	if (node->parent->is_modpack)
		return format_bit(format_numbered(node->parent->format));
	return node_owner(node->parent) ? 0 : tree->formats;
}

void mod_identify_file(const struct tree *tree, const struct node *node, struct pack_site *site,
                       struct arena *arena)
{
	site->format = format_of_file(formats_allowed(tree, node), site_name(site));
	if (!site->format)
		return;
	site->name = mod_pack_name(arena, site_name(site), node->keeps_suffix);
	site->prefix = NULL;
}

void mod_identify_folder(const struct tree *tree, const struct node *node,
                         const entry_list *entries, struct pack_site *site)
{
	const unsigned formats = formats_allowed(tree, node);
	for (size_t i = 0; formats && !site->is_modpack && i < entries->count; i++) {
		const struct entry *entry = &entries->at[i];
		const struct format *format =
			entry->type == ENTRY_FILE || entry->type == ENTRY_LINK
				? format_marked_by(formats, entry->name, &site->is_modpack)
				: NULL;
		if (format) {
			site->format = format;
			site->prefix = NULL;
		}
	}
}

unsigned mod_formats_among(const struct tree *tree, const char *path, const entry_list *entries,
                           struct arena *arena)
{
	unsigned found = 0;
	LIST_EACH (entry, entries) {
		bool is_modpack;
		const unsigned others = entry->type == ENTRY_FOLDER ? 0 : ALL_FORMATS & ~found;
		const struct format *format = format_of_file(others, entry->name);
		if (!format && *path)
			format = format_marked_by(others, entry->name, &is_modpack);
		if (format &&
		    !(tree->config &&
		      config_excludes(tree->config, arena,
		                      *path ? arena_path(arena, path, entry->name) : entry->name)))
			found |= format_bit(format);
	}
	return found;
}

/* ---- Files of one stem ---- */

enum { RANKS_A_FORMAT = 16 };

/* The lowest gets the stem. MAP_NONE, the highest, if the file is no mod. */
static uint32_t rank_of(unsigned formats, const char *name)
{
	const struct format *format = format_of_file(formats, name);
	return format ? format_number(format) * RANKS_A_FORMAT +
	                        (uint32_t)format_suffix_rank(format, name)
	              : MAP_NONE;
}

static const char *stem_key(struct arena *arena, const char *name)
{
	return name_of(arena, arena_slice(arena, name, (size_t)(strrchr(name, '.') - name))).key;
}

struct map mod_stems(unsigned formats, const entry_list *entries, struct arena *arena)
{
	struct map stems = { 0 };
	for (size_t i = 0; formats && i < entries->count; i++) {
		const struct entry *entry = &entries->at[i];
		const uint32_t rank = rank_of(formats, entry->name);
		if (rank == MAP_NONE || entry->type == ENTRY_FOLDER)
			continue;
		uint32_t *lowest = map_at(arena, &stems, stem_key(arena, entry->name));
		*lowest = rank < *lowest ? rank : *lowest;
	}
	return stems;
}

bool mod_keeps_suffix(const struct map *stems, unsigned formats, const char *name,
                      struct arena *arena)
{
	const uint32_t rank = stems->count ? rank_of(formats, name) : MAP_NONE;
	return rank != MAP_NONE && map_find(stems, stem_key(arena, name)) < rank;
}

/* ---- Folders ---- */

struct folder_source {
	int fd;
	struct folder_info *found;
};

/* Unlike an Info these may be links, since the game follows them. */
static const char *read_mod_file(void *context, const char *name, size_t limit, struct buffer *out)
{
	const struct folder_source *source = context;
	if (read_file(source->fd, name, 0, limit, out, NULL))
		return NULL;
	if (errno != ENOENT)
		source->found->read_errno = errno;
	return info_read_failure(errno);
}

static const struct pack *mod_of(const struct pack_set *packs)
{
	return packs && packs->packs[0]->site.format ? packs->packs[0] : NULL;
}

static void add_inner_ids(struct arena *arena, const struct node *node, text_list *ids)
{
	if (mod_of(node->packs))
		LIST_ADD(arena, ids, mod_of(node->packs)->id.text);
	for (uint32_t i = 0; node->is_modpack && i < node->child_count; i++)
		add_inner_ids(arena, node->children[i], ids);
}

void mod_read_folder(struct arena *arena, int fd, const node_list *children, struct pack_site *site,
                     struct folder_info *found)
{
	struct folder_source folder = { fd, found };
	struct mod_source source = { .name = site_name(site),
		                     .reader = { read_mod_file, &folder, NULL },
		                     .is_modpack = site->is_modpack };
	for (size_t i = 0; site->is_modpack && i < children->count; i++) {
		const struct node *child = children->at[i];
		const struct pack *mod = mod_of(child->packs);
		if (mod)
			LIST_ADD(arena, &site->members, child->name);
		if (mod && !id_fault(mod->id.text))
			LIST_ADD(arena, &source.member_ids, mod->id.text);
		add_inner_ids(arena, child, &source.inner_ids);
	}
	/* A mod has no need of an Info, so no file of it is a misnamed one. */
	if (!found->info.file)
		found->info.problems.count = 0;
	mod_read(arena, site->format, &source, &found->info);
}

bool mod_outdates_modpack(const struct node *node, const struct pack_set *packs)
{
	if (!node->parent || !node->parent->is_modpack)
		return false;
	const struct pack *old = mod_of(node->packs), *new = mod_of(packs);
	return old && new ? strcmp(old->id.text, new->id.text) != 0 || old->site.is_modpack ||
	                            new->site.is_modpack
	                  : old != new;
}
