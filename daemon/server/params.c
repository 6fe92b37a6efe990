#include "daemon/server/params.h"

#include "libpack/common/protocol.h"

#include <nettle/base64.h>

/* A method's params end with an empty one. */
static size_t place_of(const struct method *method, const char *name)
{
	size_t place = 0;
	while (method->params && method->params[place].name &&
	       (!name || strcmp(method->params[place].name, name) != 0))
		place++;
	return place;
}

static size_t count_of(const struct method *method)
{
	return place_of(method, NULL);
}

static bool are_texts(const cJSON *value)
{
	const cJSON *item;
	cJSON_ArrayForEach (item, value)
		if (!cJSON_IsString(item))
			return false;
	return cJSON_IsArray(value) || cJSON_IsString(value);
}

/* What `value` should have been, or NULL if it fits. */
static const char *expected_instead(enum param_type type, const cJSON *value)
{
	switch (type) {
	case PARAM_FLAG:
		return cJSON_IsBool(value) ? NULL : "true or false";
	case PARAM_TEXT:
		return cJSON_IsString(value) ? NULL : "a string";
	case PARAM_TEXTS:
		return are_texts(value) ? NULL : "an array of strings";
	case PARAM_COUNT:
		return cJSON_IsNumber(value) && value->valuedouble >= 0 &&
		                       value->valuedouble <= 0x1p53 &&
		                       (double)(uint64_t)value->valuedouble == value->valuedouble
		               ? NULL
		               : "a whole number";
	case PARAM_FILE:
		break;
	}
	return !json_get_text(value, "text") != !json_get_text(value, "base64")
	               ? NULL
	               : "an object with \"name\", and either \"text\" or \"base64\"";
}

static bool refuse_extra(struct request *request, const char *what)
{
	const struct method *method = request->method;
	text_list names = { 0 };
	for (size_t i = 0; i < count_of(method); i++)
		LIST_ADD(request->arena, &names, method->params[i].name);
	return report_fail(&request->report, RPC_INVALID_PARAMS,
	                   "%s has no param %s\n  it takes: %s", method->name, what,
	                   names.count ? texts_join(request->arena, &names, ", ", names.count)
	                               : "none");
}

static bool bind_by_name(struct request *request, const cJSON *params)
{
	const cJSON *value;
	cJSON_ArrayForEach (value, params) {
		const size_t place = place_of(request->method, value->string);
		if (place == count_of(request->method))
			return refuse_extra(request,
			                    arena_printf(request->arena, "\"%s\"", value->string));
		if (request->params[place])
			return report_fail(&request->report, RPC_INVALID_PARAMS,
			                   "the param \"%s\" is given twice", value->string);
		request->params[place] = value;
	}
	return true;
}

static bool bind_by_position(struct request *request, const cJSON *params)
{
	size_t place = 0;
	for (cJSON *value = params->child; value; value = value->next, place++) {
		if (place == count_of(request->method))
			return refuse_extra(request,
			                    arena_printf(request->arena, "number %zu", place + 1));
		request->params[place] = value;
		if (request->method->params[place].type == PARAM_TEXTS && cJSON_IsString(value)) {
			cJSON *rest = NEW(request->arena, cJSON);
			*rest = (cJSON){ .type = cJSON_Array, .child = value };
			request->params[place] = rest;
			break;
		}
	}
	return true;
}

bool params_bind(struct request *request, const cJSON *params)
{
	const struct method *method = request->method;
	const size_t count = count_of(method);
	request->params = NEW_ARRAY(request->arena, const cJSON *, count);
	if (!(params && cJSON_IsArray(params) ? bind_by_position : bind_by_name)(request, params))
		return false;
	for (size_t i = 0; i < count; i++) {
		const struct param *param = &method->params[i];
		if (cJSON_IsNull(request->params[i]))
			request->params[i] = NULL;
		const char *wanted = request->params[i]
		                             ? expected_instead(param->type, request->params[i])
		                             : NULL;
		if (wanted)
			return report_fail(&request->report, RPC_INVALID_PARAMS,
			                   "the param \"%s\" of %s must be %s", param->name,
			                   method->name, wanted);
		if (!request->params[i] && param->required)
			return report_fail(&request->report, RPC_INVALID_PARAMS,
			                   "%s needs the param \"%s\"", method->name, param->name);
	}
	return true;
}

static const cJSON *value_of(const struct request *request, const char *name)
{
	const size_t place = place_of(request->method, name);
	return place < count_of(request->method) ? request->params[place] : NULL;
}

bool param_given(const struct request *request, const char *name)
{
	return value_of(request, name) != NULL;
}

bool param_flag(const struct request *request, const char *name)
{
	return cJSON_IsTrue(value_of(request, name));
}

const char *param_text(const struct request *request, const char *name)
{
	return cJSON_GetStringValue(value_of(request, name));
}

text_list param_texts(const struct request *request, const char *name)
{
	const cJSON *value = value_of(request, name), *item;
	text_list texts = { 0 };
	if (value && cJSON_IsString(value))
		LIST_ADD(request->arena, &texts, value->valuestring);
	cJSON_ArrayForEach (item, value)
		LIST_ADD(request->arena, &texts, item->valuestring);
	return texts;
}

uint64_t param_count(const struct request *request, const char *name, uint64_t fallback)
{
	const cJSON *value = value_of(request, name);
	return value ? (uint64_t)value->valuedouble : fallback;
}

struct client_file {
	const char *name, *bytes;
	size_t size;
};

static bool param_file(struct request *request, const char *name, struct client_file *file)
{
	const cJSON *value = value_of(request, name);
	const char *label = json_get_text(value, "name"), *text = json_get_text(value, "text");
	*file = (struct client_file){ label ? label : name, text, text ? strlen(text) : 0 };
	if (text)
		return true;
	const char *encoded = json_get_text(value, "base64");
	const size_t length = strlen(encoded);
	uint8_t *bytes = NEW_ARRAY(request->arena, uint8_t, BASE64_DECODE_LENGTH(length) + 1);
	struct base64_decode_ctx decoder;
	base64_decode_init(&decoder);
	file->bytes = (const char *)bytes;
	file->size = BASE64_DECODE_LENGTH(length); /* Nettle 4 takes this for the room */
	return (base64_decode_update(&decoder, &file->size, bytes, length, encoded) &&
	        base64_decode_final(&decoder)) ||
	       report_fail(&request->report, RPC_INVALID_PARAMS, "the param \"%s\" is not base64",
	                   name);
}

bool param_list(struct request *request, const char *name, struct list_file *list)
{
	struct client_file file;
	return param_file(request, name, &file) &&
	       list_file_parse(file.name, file.bytes, file.size, list, &request->report);
}
