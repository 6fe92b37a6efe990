#include "cli/merged/tree.h"

#include "libpack/common/hash.h"
#include "libpack/common/unicode.h"
#include "libpack/view/diff.h"
#include "libpack/view/sequential.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

/* Of nearly every file system. A ZIP can hold longer ones. */
enum { NAME_LIMIT = 255 };

struct base_file {
	struct stamp stamp;
	uint32_t source; /* an offset in `texts` */
	bool is_executable;
};

struct tree_builder {
	struct merged_tree *tree;
	struct buffer key;
	bool failed;
};

/* ---- Finding ---- */

/* Folds `name` into `key`, and gives the hash of that child of `parent`. */
static uint64_t child_hash(const struct merged_node *parent, const char *name, size_t length,
                           struct buffer *key)
{
	buffer_truncate(key, 0);
	fold_add(key, name, length);
	uint64_t hash = hash_mix(parent->hash, '/');
	for (size_t i = 0; i < key->length; i++)
		hash = hash_mix(hash, (unsigned char)key->data[i]);
	return hash;
}

/* The slot that has the child, or the free one where it belongs. */
static uint32_t *find_slot(const struct merged_tree *tree, uint32_t parent, uint64_t hash,
                           const char *key)
{
	for (uint64_t at = hash;; at++) {
		uint32_t *slot = &tree->slots[at & (tree->slot_count - 1)];
		const struct merged_node *node = &tree->nodes[*slot];
		if (!*slot || (node->hash == hash && node->parent == parent &&
		               strcmp(tree->texts.data + node->key, key) == 0))
			return slot;
	}
}

const struct merged_node *merged_find(const struct merged_tree *tree, const char *path)
{
	struct buffer key = { 0 };
	const struct merged_node *node = tree->nodes;
	for (size_t length; node && *path; path += length + (path[length] == '/')) {
		length = strcspn(path, "/");
		const uint64_t hash = child_hash(node, path, length, &key);
		const uint32_t child =
			node->is_folder && key.length && !key.failed
				? *find_slot(tree, (uint32_t)(node - tree->nodes), hash, key.data)
				: 0;
		node = child ? &tree->nodes[child] : NULL;
	}
	const int cause = key.failed ? ENOMEM : ENOENT;
	buffer_free(&key);
	errno = cause;
	return node;
}

const char *merged_name(const struct merged_tree *tree, const struct merged_node *node)
{
	return tree->texts.data + node->name;
}

/* ---- Building ---- */

/* There is room for half as many nodes as there are slots. */
static bool grow(struct merged_tree *tree)
{
	const uint32_t slot_count = tree->slot_count ? 2 * tree->slot_count : 64;
	struct merged_node *nodes = slot_count / 2 < INT32_MAX / sizeof *nodes
	                                    ? realloc(tree->nodes, slot_count / 2 * sizeof *nodes)
	                                    : NULL;
	if (!nodes)
		return false;
	tree->nodes = nodes;
	free(tree->slots);
	tree->slots = calloc(slot_count, sizeof *tree->slots);
	tree->slot_count = slot_count;
	for (uint32_t i = 1; tree->slots && i < tree->count; i++)
		*find_slot(tree, nodes[i].parent, nodes[i].hash, tree->texts.data + nodes[i].key) =
			i;
	return tree->slots != NULL;
}

static uint32_t add_text(struct tree_builder *builder, const char *text, size_t length)
{
	struct buffer *texts = &builder->tree->texts;
	const size_t at = texts->length;
	buffer_add(texts, text, length);
	buffer_add(texts, "", 1);
	builder->failed |= texts->failed || texts->length > UINT32_MAX;
	return (uint32_t)at;
}

/* The child of that name, which is added if it is new. 0 if out of memory. */
static uint32_t add_child(struct tree_builder *builder, uint32_t parent, const char *name,
                          size_t length)
{
	struct merged_tree *tree = builder->tree;
	struct buffer *key = &builder->key;
	const uint64_t hash = child_hash(&tree->nodes[parent], name, length, key);
	builder->failed |=
		!key->data || key->failed || (tree->count == tree->slot_count / 2 && !grow(tree));
	if (builder->failed)
		return 0;
	uint32_t *slot = find_slot(tree, parent, hash, key->data);
	if (*slot)
		return *slot;
	struct merged_node node = { .hash = hash, .parent = parent };
	node.name = node.key = add_text(builder, name, length);
	if (key->length != length || memcmp(key->data, name, length) != 0)
		node.key = add_text(builder, key->data, key->length);
	tree->nodes[tree->count] = node;
	*slot = tree->count++;
	return builder->failed ? 0 : *slot;
}

/* Makes all but the last part of `path` folders. NULL if out of memory. */
static struct merged_node *add_path(struct tree_builder *builder, const char *path)
{
	uint32_t at = 0;
	for (size_t length; *path; path += length + (path[length] == '/')) {
		length = strcspn(path, "/");
		builder->tree->nodes[at].is_folder = true;
		at = add_child(builder, at, path, length);
		if (!at)
			return NULL;
	}
	return &builder->tree->nodes[at];
}

static bool leave_out(struct merged_tree *tree, const char *layer, const char *path,
                      const char *why)
{
	if (!tree->left_out_count++)
		error_format(&tree->left_out, PACK_ERROR_IO, "%.600s in %s: %s", path, layer, why);
	return true;
}

static bool add_from_base(void *context, const char *path, const char *source,
                          const struct stat *status)
{
	struct tree_builder *builder = context;
	struct merged_tree *tree = builder->tree;
	if (!status)
		return leave_out(tree, "the base", path, strerror(errno));
	const uint32_t count = tree->count;
	struct merged_node *node = add_path(builder, path);
	if (!node)
		return false;
	if (tree->count == count && !(node->is_folder && S_ISDIR(status->st_mode)))
		leave_out(tree, "the base", path, "another name differs only in letter case");
	if (S_ISDIR(status->st_mode)) {
		node->is_folder = true;
	} else if (tree->count > count) {
		const struct base_file file = { stamp_of(status),
			                        add_text(builder, source, strlen(source)),
			                        (status->st_mode & S_IXUSR) != 0 };
		node->base_file = (uint32_t)(tree->base_files.length / sizeof file);
		buffer_add(&tree->base_files, &file, sizeof file);
	}
	return !builder->failed && !tree->base_files.failed;
}

static bool has_long_name(const char *path)
{
	size_t length = 0;
	for (; *path && length <= NAME_LIMIT; path++)
		length = *path == '/' ? 0 : length + 1;
	return length > NAME_LIMIT;
}

static bool add_from_pack(void *context, const pack_entry *entry)
{
	struct tree_builder *builder = context;
	struct merged_tree *tree = builder->tree;
	const char *path = pack_entry_path(tree->view, entry);
	if (has_long_name(path))
		return leave_out(tree, pack_entry_id(tree->view, entry), path,
		                 "a name is past the limit of 255 bytes");
	struct merged_node *node = add_path(builder, path);
	if (node && node != tree->nodes) {
		node->is_folder = false;
		node->entry = entry;
	}
	return node != NULL;
}

static bool build(struct tree_builder *builder, const struct base *base, pack_error *error)
{
	struct merged_tree *tree = builder->tree;
	if (!grow(tree))
		return error_memory(error);
	tree->nodes[tree->count++] = (struct merged_node){ .hash = 1,
		                                           .name = add_text(builder, "", 0),
		                                           .is_folder = true };
	if (base && !base_walk(base, add_from_base, builder, error))
		return false;
	/* A pack that could not be listed whole is for the caller to judge, by pack_view_check().
	 */
	pack_error cause = { 0 };
	pack_find(tree->view, NULL, 0, add_from_pack, builder, &cause);
	if (builder->failed || cause.code == PACK_ERROR_MEMORY)
		return error_memory(error);
	for (uint32_t i = tree->count - 1; i > 0; i--) {
		struct merged_node *parent = &tree->nodes[tree->nodes[i].parent];
		tree->nodes[i].next_sibling = parent->first_child;
		parent->first_child = i;
	}
	return true;
}

static void release_view(pack_view *view, struct merged_tree *owner)
{
	if (owner)
		merged_release(owner);
	else
		pack_view_release(view);
}

static struct merged_tree *create(pack_view *view, struct merged_tree *view_owner,
                                  const struct base *base, pack_error *error)
{
	struct tree_builder builder = { .tree = calloc(1, sizeof *builder.tree) };
	if (!builder.tree) {
		release_view(view, view_owner);
		error_memory(error);
		return NULL;
	}
	atomic_init(&builder.tree->references, 1);
	builder.tree->view = view;
	builder.tree->view_owner = view_owner;
	const bool ok = build(&builder, base, error);
	buffer_free(&builder.key);
	if (ok)
		return builder.tree;
	merged_release(builder.tree);
	return NULL;
}

struct merged_tree *merged_create(pack_view *view, const struct base *base, pack_error *error)
{
	return create(view, NULL, base, error);
}

struct merged_tree *merged_recreate(struct merged_tree *old, const struct base *base,
                                    pack_error *error)
{
	return create(old->view, merged_retain(old->view_owner ? old->view_owner : old), base,
	              error);
}

struct merged_tree *merged_update(struct merged_tree *old, pack_view *view, const struct base *base,
                                  pack_error *error)
{
	struct merged_tree *tree =
		views_have_same_paths(old->view, view) ? calloc(1, sizeof *tree) : NULL;
	if (!tree)
		return merged_create(view, base, error);
	const size_t own = offsetof(struct merged_tree, nodes);
	memcpy((char *)tree + own, (const char *)old + own, sizeof *tree - own);
	atomic_init(&tree->references, 1);
	tree->view = view;
	tree->origin = merged_retain(old->origin ? old->origin : old);
	return tree;
}

bool merged_has_gaps(const struct merged_tree *tree, pack_error *why)
{
	if (!tree->left_out_count)
		return !pack_view_check(tree->view, why);
	error_format(why, PACK_ERROR_IO, "left out %s%s", tree->left_out.message,
	             tree->left_out_count > 1 ? ", and more" : "");
	return true;
}

struct merged_tree *merged_retain(struct merged_tree *tree)
{
	atomic_fetch_add(&tree->references, 1);
	return tree;
}

void merged_release(struct merged_tree *tree)
{
	if (!tree || atomic_fetch_sub(&tree->references, 1) != 1)
		return;
	release_view(tree->view, tree->view_owner);
	if (tree->origin) {
		merged_release(tree->origin);
	} else {
		free(tree->nodes);
		free(tree->slots);
		buffer_free(&tree->texts);
		buffer_free(&tree->base_files);
	}
	free(tree);
}

/* ---- Files ---- */

static const struct base_file *base_file_of(const struct merged_tree *tree,
                                            const struct merged_node *file)
{
	return (const struct base_file *)(void *)tree->base_files.data + file->base_file;
}

static const pack_entry *entry_of(const struct merged_tree *tree, const struct merged_node *file)
{
	return tree->origin
	               ? pack_lookup(tree->view, pack_entry_path(tree->origin->view, file->entry))
	               : file->entry;
}

struct merged_status merged_status(const struct merged_tree *tree, const struct merged_node *file)
{
	if (!file->entry) {
		const struct base_file *own = base_file_of(tree, file);
		return (struct merged_status){ own->stamp.size, own->stamp.modified_ns,
			                       own->is_executable };
	}
	const pack_entry *entry = entry_of(tree, file);
	pack_status status = { 0 };
	pack_stat(tree->view, pack_entry_path(tree->view, entry), &status, NULL);
	return (struct merged_status){ pack_entry_size(tree->view, entry), status.changed_ns,
		                       status.is_executable };
}

uint64_t merged_revision(const struct merged_tree *tree, const struct merged_node *file)
{
	if (file->entry)
		return pack_entry_revision(tree->view, entry_of(tree, file));
	const struct stamp *stamp = &base_file_of(tree, file)->stamp;
	const uint64_t identity = hash_mix(hash_mix(0, stamp->device), stamp->inode);
	return hash_mix(hash_mix(identity, stamp->size), (uint64_t)stamp->changed_ns);
}

static bool fail_stale(pack_error *error)
{
	return error_set(error, PACK_ERROR_STALE, "a file of the base has changed on disk");
}

bool merged_open(struct merged_reader *reader, const struct merged_tree *tree,
                 const struct merged_node *file, pack_error *error)
{
	*reader = (struct merged_reader){ .fd = -1 };
	if (file->entry) {
		reader->stream = stream_open_sequential(tree->view, entry_of(tree, file), error);
		return reader->stream != NULL;
	}
	const struct base_file *own = base_file_of(tree, file);
	const char *source = tree->texts.data + own->source;
	reader->stamp = own->stamp;
	reader->fd = open(source, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
	return reader->fd >= 0 ||
	       (errno == ENOENT ? fail_stale(error) : error_errno(error, "cannot read %s", source));
}

bool merged_read(struct merged_reader *reader, void *bytes, size_t size, uint64_t offset,
                 pack_error *error)
{
	if (reader->stream)
		return pack_stream_seek(reader->stream, offset, error) &&
		       pack_stream_read(reader->stream, bytes, size, error) >= 0;
	struct stat status;
	const int64_t got = read_at(reader->fd, bytes, size, offset);
	if (got < 0 || fstat(reader->fd, &status) != 0)
		return error_errno(error, "cannot read a file of the base");
	const struct stamp now = stamp_of(&status);
	return ((size_t)got == size && stamp_same(&now, &reader->stamp)) || fail_stale(error);
}

void merged_close(struct merged_reader *reader)
{
	pack_stream_close(reader->stream);
	close_quietly(reader->fd);
	*reader = (struct merged_reader){ .fd = -1 };
}
