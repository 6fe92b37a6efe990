#include "daemon/index/catalog/config.h"

#include "daemon/index/catalog/info_file.h"
#include "daemon/index/formats/formats.h"
#include "daemon/index/info/spelling.h"
#include "daemon/index/pack/spec.h"
#include "daemon/support/map.h"
#include "libpack/common/glob.h"
#include "libpack/common/unicode.h"

#include <stdlib.h>

struct config_reader {
	struct arena *arena;
	const char *folder;
	struct config *config;
	struct map roots;
	problem_list problems;
};

#define ADD_PROBLEM(reader, ...) problem_add((reader)->arena, &(reader)->problems, __VA_ARGS__)

/* Only a ".." at the start is resolved here: after a name, it may lead through a link. */
static const char *absolute_path(struct arena *arena, const char *folder, const char *path)
{
	const char *home = getenv("HOME");
	if (path[0] == '~' && (!path[1] || path[1] == '/') && home && home[0] == '/')
		path = arena_printf(arena, "%s%s", home, path + 1);
	char *out = NEW_ARRAY(arena, char, strlen(folder) + strlen(path) + 2);
	char *end = *path == '/' ? out : stpcpy(out, folder);
	bool climbing = true;
	for (size_t step; *path; path += step + (path[step] != '\0')) {
		step = strcspn(path, "/");
		if (climbing && step == 2 && path[0] == '.' && path[1] == '.') {
			while (end > out && *--end != '/')
				continue;
		} else if (step > 1 || (step == 1 && path[0] != '.')) {
			*end++ = '/';
			end = (char *)memcpy(end, path, step) + step;
			climbing = false;
		}
	}
	*end = '\0';
	return *out ? out : "/";
}

static void add_root(struct config_reader *reader, const char *text, struct origin origin)
{
	const char *root = absolute_path(reader->arena, reader->folder, text);
	if (map_add(reader->arena, &reader->roots, root))
		LIST_ADD(reader->arena, &reader->config->roots, root);
	else
		ADD_PROBLEM(reader, SEVERITY_WARNING, origin, "the root '%s' is listed twice",
		            text);
}

static void add_init(struct config_reader *reader, const char *text, struct origin origin)
{
	struct spec spec;
	const char *fault = spec_parse(reader->arena, text, &spec);
	const char *warning = fault ? NULL : spec_stray_version(reader->arena, &spec);
	if (!fault && !warning)
		warning = spec_unmarked_choice(&spec, false);
	if (warning)
		ADD_PROBLEM(reader, SEVERITY_WARNING, origin, "init '%s': %s", text, warning);
	if (fault)
		ADD_PROBLEM(reader, SEVERITY_ERROR, origin, "init '%s' cannot be read: %s", text,
		            fault);
	else
		LIST_ADD(reader->arena, &reader->config->init, spec.text);
}

static void add_links(struct config_reader *reader, const char *text, struct origin origin)
{
	if (reader->config->links)
		ADD_PROBLEM(reader, SEVERITY_ERROR, origin, "'links' takes one folder");
	reader->config->links = absolute_path(reader->arena, reader->folder, text);
}

static void add_glob(struct config_reader *reader, const char *key, text_list *globs,
                     const char *text, struct origin origin)
{
	size_t length = strlen(text);
	while (length > 0 && text[length - 1] == '/')
		length--;
	const size_t dot = length > 1 && text[0] == '.' && text[1] == '/';
	const char *glob = arena_slice(reader->arena, text + dot, length - dot);
	if (*glob)
		LIST_ADD(reader->arena, globs, name_of(reader->arena, glob).key);
	else
		ADD_PROBLEM(reader, SEVERITY_WARNING, origin, "%s '%s' names nothing", key, text);
}

static void add_exclude(struct config_reader *reader, const char *text, struct origin origin)
{
	add_glob(reader, "exclude", &reader->config->exclude, text, origin);
}

static void add_ignore(struct config_reader *reader, const char *text, struct origin origin)
{
	add_glob(reader, "ignore", &reader->config->ignore, text, origin);
}

static void add_format(struct config_reader *reader, const char *text, struct origin origin)
{
	const struct format *format = format_named(text);
	if (format)
		reader->config->formats |= format_bit(format);
	else
		ADD_PROBLEM(reader, SEVERITY_ERROR, origin,
		            "there is no format '%s'; the formats are %s", text,
		            formats_text(reader->arena, ALL_FORMATS, ", "));
}

static void add_doomsday(struct config_reader *reader, const char *text, struct origin origin)
{
	reader->config->not_for_doomsday = ascii_same(text, "False", sizeof "False");
	if (!reader->config->not_for_doomsday && !ascii_same(text, "True", sizeof "True"))
		ADD_PROBLEM(reader, SEVERITY_ERROR, origin, "'doomsday' is True or False, not '%s'",
		            text);
}

static text_list one_item(struct arena *arena, const char *text)
{
	text_list items = { 0 };
	LIST_ADD(arena, &items, without_punctuation(arena, text));
	return items;
}

static const struct setting {
	const char *key;
	text_list (*split)(struct arena *arena, const char *text); /* a value that is no list */
	void (*add)(struct config_reader *reader, const char *text, struct origin origin);
} settings[] = {
	{ "roots", items_split, add_root },     { "init", specs_split, add_init },
	{ "links", one_item, add_links },       { "exclude", items_split, add_exclude },
	{ "formats", items_split, add_format }, { "doomsday", one_item, add_doomsday },
	{ "ignore", items_split, add_ignore },
};

static void take_items(struct config_reader *reader, const struct setting *setting,
                       const struct info_value *value)
{
	if (!info_check_setting(reader->arena, &reader->problems, value->key, value,
	                        SEVERITY_WARNING))
		return;
	const text_list items = value->flags & INFO_LIST
	                                ? info_items(value)
	                                : setting->split(reader->arena, value->items[0]);
	for (size_t i = 0; i < items.count; i++)
		if (*items.at[i])
			setting->add(reader, items.at[i], info_item_origin(value, i));
}

static void take_value(struct config_reader *reader, const struct info_value *value)
{
	for (const struct setting *known = settings; known < settings + COUNT_OF(settings);
	     known++) {
		if (strcmp(value->key, known->key) == 0) {
			take_items(reader, known, value);
			return;
		}
		if (looks_like(value->key, known->key)) {
			ADD_PROBLEM(reader, SEVERITY_WARNING, value->origin,
			            "the key '%s' has no effect; did you mean '%s'?", value->key,
			            known->key);
			return;
		}
	}
	ADD_PROBLEM(reader, SEVERITY_WARNING, value->origin,
	            "the key '%s' has no effect; the keys are roots, init, links, exclude, ignore, "
	            "formats, doomsday and provided, and the blocks repository and patch",
	            value->key);
}

bool config_read(const char *path, struct config *config, struct report *report)
{
	struct arena *arena = report->arena;
	const char *slash = strrchr(path, '/');
	*config = (struct config){ .path = arena_text(arena, path) };
	struct config_reader reader = { .arena = arena,
		                        .folder = arena_slice(arena, path, (size_t)(slash - path)),
		                        .config = config };
	const struct info info = info_read_file(arena, path, PATCH_TYPE);
	reader.problems = info.problems;
	config->repositories = repositories_read(arena, &info, &reader.problems);
	LIST_EACH (repository, &config->repositories)
		LIST_EACH (url, &repository->urls)
			*url = strstr(*url, "://") ? *url
			                           : absolute_path(arena, reader.folder, *url);
	config->patches = patches_read(arena, &info, path, &reader.problems);
	for (size_t i = 0; i < info.count; i++)
		if (!is_patch_value(&info.values[i]) &&
		    !is_repository_value(&config->repositories, &info.values[i]))
			take_value(&reader, &info.values[i]);
	config->has_formats = info_find(&info, "formats");
	if (!info_find(&info, "roots"))
		add_root(&reader, "packs", (struct origin){ info.file, 0 });

	const char *folder = *reader.folder ? reader.folder : "/";
	const struct problem *error = problems_error(&reader.problems);
	if (error)
		return report_fail(report, PACK_ERROR_USAGE, "%s",
		                   problem_text(arena, folder, error));
	LIST_EACH (problem, &reader.problems)
		if (problem->severity == SEVERITY_WARNING)
			LIST_ADD(arena, &config->warnings, problem_text(arena, folder, problem));
	return true;
}

struct config config_copy(struct arena *arena, const struct config *config)
{
	return (struct config){ .path = arena_text(arena, config->path),
		                .roots = texts_copy(arena, &config->roots),
		                .init = texts_copy(arena, &config->init),
		                .exclude = texts_copy(arena, &config->exclude),
		                .ignore = texts_copy(arena, &config->ignore),
		                .links = arena_text(arena, config->links),
		                .formats = config->formats,
		                .has_formats = config->has_formats,
		                .not_for_doomsday = config->not_for_doomsday,
		                .repositories = repositories_copy(arena, &config->repositories),
		                .patches = patches_copy(arena, &config->patches),
		                .warnings = texts_copy(arena, &config->warnings) };
}

const struct repository_config *config_repository(const struct config *config, const char *name,
                                                  struct report *report)
{
	LIST_EACH (repository, &config->repositories)
		if (strcmp(repository->name, name) == 0)
			return repository;
	report_format(report, PACK_ERROR_REFUSED,
	              "no repository is named %s\n  try: packctl repo list", name);
	return NULL;
}

bool config_excludes(const struct config *config, struct arena *scratch, const char *path)
{
	return config->exclude.count && *path &&
	       globs_cover(config->exclude.at, config->exclude.count,
	                   arena_text(scratch, name_of(scratch, path).key));
}
