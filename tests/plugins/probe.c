/* A plugin that says what happens to it. Scenarios choose its LABEL and its faults with -D. */
#include "libpack/plugin.h"

#include <stdio.h>
#include <stdlib.h>

#ifndef LABEL
#define LABEL "probe"
#endif
#ifndef CLASS_SIGNATURE
#define CLASS_SIGNATURE "const char*( void )"
#endif
#ifndef ACTION_SIGNATURE
#define ACTION_SIGNATURE PACK_ACTION
#endif
#ifndef EXPORTS_ABI
#define EXPORTS_ABI PACK_PLUGIN_ABI
#endif
#ifndef EXPORTS_SIZE
#define EXPORTS_SIZE sizeof(pack_exports)
#endif
#ifndef EXPORTS_COUNT
#define EXPORTS_COUNT 4
#endif
#ifndef BIND_ABI
#define BIND_ABI PACK_PLUGIN_ABI
#endif
#ifndef IMPORT_SIGNATURE
#define IMPORT_SIGNATURE "void(const char *)"
#endif
#ifndef IMPORT_IS_NEEDED
#define IMPORT_IS_NEEDED true
#endif
#ifndef ARGUMENT
#define ARGUMENT LABEL
#endif

__attribute__((constructor)) static void mapped(void)
{
	puts(LABEL " mapped");
}

__attribute__((destructor)) static void unmapped(void)
{
	puts(LABEL " unmapped");
}

static const char *label(void)
{
	return LABEL;
}

static void hello(const char *pack)
{
	printf(LABEL " hello %s\n", pack);
}

static void goodbye(const char *pack)
{
	printf(LABEL " goodbye %s\n", pack);
}

#ifdef EXTENDS
static bool construct(void *context, void *object, void *data)
{
	(void)context, (void)object, (void)data;
	return puts(LABEL " construct") >= 0;
}

static void destruct(void *context, void *object, void *data)
{
	(void)context, (void)object, (void)data;
	puts(LABEL " destruct");
}
#endif

void host_function(void);

static bool start(const pack_imports *imports)
{
	(void)imports;
#ifdef IMPORT
	const pack_import *import = imports->bind(imports, BIND_ABI, IMPORT, IMPORT_SIGNATURE);
	if (import)
		((void (*)(void *, const char *))import->function)(import->context, ARGUMENT);
	else if (IMPORT_IS_NEEDED)
		return false;
#endif
#ifdef EXTENDS
	const pack_extension extension = { .size = sizeof extension,
		                           .id = LABEL,
		                           .data_size = 8,
		                           .construct = construct,
		                           .destruct = destruct };
	if (!pack_host_extend(imports, EXTENDS, &extension))
		return false;
#endif
#ifdef STREAMS
	if (!pack_host_stream(imports, "thing", STREAMS, NULL))
		return false;
#endif
#ifdef READS
	char *text = pack_host_read(imports, READS, NULL);
	if (!text)
		return false;
	printf(LABEL " read %s\n", text);
	free(text);
#endif
#ifdef LINKS_TO_HOST
	host_function();
#endif
#ifdef DECLINES
	return false;
#else
	return true;
#endif
}

#ifdef NO_ENTRY
#define pack_plugin_main misspelt_main
#endif

const pack_exports *pack_plugin_main(const pack_imports *imports)
{
	static const pack_export items[] = {
		{ "imp", CLASS_SIGNATURE, (pack_function *)label },
		{ "hello", ACTION_SIGNATURE, (pack_function *)hello },
		{ "goodbye", ACTION_SIGNATURE, (pack_function *)goodbye },
		{ "ogre", CLASS_SIGNATURE, (pack_function *)label },
		{ "of_a_later_host", "int(int)", (pack_function *)abs },
		{ NULL, NULL, NULL },
	};
	static const struct {
		pack_exports known;
		const char *later_fields[2];
	} exports = { { EXPORTS_SIZE, EXPORTS_ABI, EXPORTS_COUNT, items },
		      { "of a", "later ABI" } };
	return start(imports) ? &exports.known : NULL;
}
