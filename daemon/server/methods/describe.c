#include "daemon/server/methods/describe.h"

const char *pack_state(const struct snapshot *snapshot, const struct pack *pack)
{
	if (pack->invalid)
		return "invalid";
	return snapshot_has_loaded(snapshot, pack) ? "loaded" : "available";
}

static void describe(struct buffer *out, const char *id, const char *version, const char *state,
                     const char *title, const char *path)
{
	json_text(out, "id", id);
	json_text(out, "version", version);
	json_text(out, "state", state);
	json_text(out, "title", title);
	json_text(out, "path", path);
}

void describe_pack(struct request *request, const struct pack *pack)
{
	describe(request->result, pack->id.text, pack->version_text,
	         pack_state(request->snapshot, pack), pack->title, pack->site.path);
}

void describe_missing(struct request *request, const struct member *member)
{
	describe(request->result, member->id.text, member->version, "missing", "", member->source);
}

const char *invalid_text(struct arena *arena, const struct pack *pack)
{
	return problem_text(arena, pack->site.path, pack->invalid);
}

const char *param_glob(struct request *request)
{
	const char *glob = param_text(request, "glob");
	return glob ? name_of(request->arena, glob).key : "*";
}

const char *asset_key(struct arena *arena, const struct name *asset, const char *key)
{
	return arena_printf(arena, "%s.%s", asset->text + strlen("asset."), key);
}
