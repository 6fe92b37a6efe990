#include "daemon/index/catalog/folder.h"
#include "daemon/index/formats/formats.h"
#include "daemon/store/store.h"

#include <string.h>

static bool read_formats(const text_list *words, unsigned *formats, struct report *report)
{
	LIST_EACH (word, words) {
		const text_list names = items_split(report->arena, *word);
		LIST_EACH (name, &names) {
			const struct format *format = format_named(*name);
			if (!format)
				return report_fail(
					report, PACK_ERROR_USAGE,
					"there is no format '%s'\n  try: one or more of %s", *name,
					formats_text(report->arena, ALL_FORMATS, ","));
			*formats |= format_bit(format);
		}
	}
	return true;
}

/* Only right inside: this may be a home folder, with no end of others below. */
static bool holds_packs(struct arena *arena, const char *folder, unsigned formats)
{
	const entry_list entries = folder_entries(arena, folder);
	LIST_EACH (entry, &entries) {
		if (is_pack_name(entry->name, entry->length) ||
		    (entry->type != ENTRY_FOLDER && format_of_file(formats, entry->name)))
			return true;
		const entry_list inside =
			folder_entries(arena, arena_path(arena, folder, entry->name));
		bool is_modpack;
		LIST_EACH (file, &inside)
			if (format_marked_by(formats, file->name, &is_modpack))
				return true;
	}
	return false;
}

static text_list guess_roots(struct arena *arena, const char *folder, unsigned formats)
{
	text_list roots = { 0 };
	if (folder && stamp_at(arena_path(arena, folder, "packs")).inode)
		LIST_ADD(arena, &roots, "packs");
	if (folder && holds_packs(arena, arena_path(arena, folder, "mods"), formats))
		LIST_ADD(arena, &roots, "mods");
	if (!roots.count)
		LIST_ADD(arena, &roots,
		         folder && holds_packs(arena, folder, formats) ? "." : "packs");
	return roots;
}

static bool add_path(struct buffer *text, const char *path, struct report *report)
{
	if (!*path || strpbrk(path, "\"\r\n") || strstr(path, "''"))
		return report_fail(report, PACK_ERROR_USAGE,
		                   "packd.conf cannot name the folder '%s'\n"
		                   "  try: a link to it, with no quotes or line ends in its name",
		                   path);
	buffer_printf(text, "\"%s%s\"", *path == '~' ? "./" : "", path);
	return true;
}

bool store_init(const struct init_request *request, const char **text, text_list *roots,
                struct report *report)
{
	struct arena *arena = report->arena;
	struct buffer *out = arena_buffer(arena);
	unsigned formats = 0;
	if (!read_formats(&request->formats, &formats, report))
		return false;
	*roots = request->roots.count ? request->roots
	                              : guess_roots(arena, request->folder, formats);
	buffer_add_text(
		out,
		"# The settings of this workspace. See `man packd.conf`.\n\n"
		"# Where packs are looked for. New ones go into the first that can be written.\n"
		"roots <");
	LIST_EACH (root, roots) {
		buffer_add_text(out, root > roots->at ? ", " : "");
		if (!add_path(out, *root, report))
			return false;
	}
	buffer_printf(out,
	              ">\n\n# Mods to read as their games know them, beside *.pack. Any of: "
	              "%s.\n%sformats <%s>\n\n",
	              formats_text(arena, ALL_FORMATS, ", "), formats ? "" : "# ",
	              formats_text(arena, formats ? formats : ALL_FORMATS, ", "));
	buffer_printf(out,
	              "# A folder to keep a link to each loaded pack in, for a game that reads a "
	              "folder of mods.\n%slinks = ",
	              request->links ? "" : "# ");
	if (!add_path(out, request->links ? request->links : "run/mods", report))
		return false;
	buffer_add_text(out, "\n\n# Packs that are always loaded, below all others.\n"
	                     "# init <org.example.base>\n\n"
	                     "# What to leave unsearched under the roots.\n"
	                     "# exclude <drafts, \"*-old.pack\">\n\n"
	                     "# What the game itself has, which packs may require.\n"
	                     "# provided <game.base_2.3>\n\n"
	                     "# For another game than Doomsday: `packctl check` need not warn of "
	                     "what that cannot load.\n"
	                     "# doomsday: False\n");
	*text = buffer_text(out);
	return true;
}
