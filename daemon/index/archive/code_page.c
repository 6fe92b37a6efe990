/* Each code page gets a cost for the names: about the bits that it would take to spell them in its
 * language. The cheapest wins. The guess uses only the tables here, so it is the same everywhere.
 */
#include "daemon/index/archive/code_page.h"

#include "daemon/index/pack/name.h"
#include "libpack/common/unicode.h"

#include <errno.h>
#include <iconv.h>
#include <string.h>

enum { NAME_SHOWN = 200 };

enum {
	COST_ASCII = 5,
	COST_BACKSLASH = 14, /* few writers that use a code page separate folders with it */
	COST_SYMBOL = 16,    /* a byte that is no letter */
	COST_INVALID = 60,
	COST_ODD_NEIGHBOUR = 5,
	COST_FREQUENT = 7,
	COST_NOT_DEFAULT = 1
};

/* Characters of one byte if last_trail is 0, else of two. */
struct character_range {
	unsigned char first, last, first_trail, last_trail;
	unsigned char cost;
};

/* clang-format off */
static const struct character_range cp437[] = {
	{ 0x80, 0x9a, 0, 0, 5 }, { 0xa0, 0xa5, 0, 0, 5 }, { 0xe1, 0xe1, 0, 0, 5 }, { 0 } };
static const struct character_range windows_1252[] = {
	{ 0xe0, 0xfd, 0, 0, 5 }, { 0xdf, 0xdf, 0, 0, 5 }, { 0xc0, 0xdd, 0, 0, 7 }, { 0 } };
static const struct character_range cp850[] = {
	{ 0x80, 0x9b, 0, 0, 5 }, { 0xa0, 0xa5, 0, 0, 5 }, { 0xe1, 0xe1, 0, 0, 5 },
	{ 0xc6, 0xc6, 0, 0, 5 }, { 0x9d, 0x9d, 0, 0, 7 }, { 0xb5, 0xb7, 0, 0, 7 },
	{ 0xc7, 0xc7, 0, 0, 7 }, { 0xd0, 0xd8, 0, 0, 8 }, { 0xe0, 0xed, 0, 0, 8 }, { 0 } };
static const struct character_range shift_jis[] = {
	{ 0x82, 0x82, 0x9f, 0xf1, 8 },  /* hiragana */
	{ 0x83, 0x83, 0x40, 0x96, 8 },  /* katakana */
	{ 0x81, 0x81, 0x40, 0x7a, 10 }, /* punctuation, and the long vowel */
	{ 0x82, 0x82, 0x4f, 0x9a, 12 }, /* wide letters and digits */
	{ 0x88, 0x98, 0x40, 0xfc, 12 }, /* the first level of kanji */
	{ 0x81, 0x9f, 0x40, 0xfc, 19 }, { 0xe0, 0xfc, 0x40, 0xfc, 19 },
	{ 0xa1, 0xdf, 0, 0, 9 },        /* narrow katakana */
	{ 0 } };
static const struct character_range gbk[] = {
	{ 0xb0, 0xd7, 0xa1, 0xfe, 11 }, /* the first level of GB 2312 */
	{ 0xa1, 0xa3, 0xa1, 0xfe, 13 }, { 0xd8, 0xf7, 0xa1, 0xfe, 17 },
	{ 0x81, 0xfe, 0x40, 0xfe, 20 }, { 0 } };
static const struct character_range big5[] = {
	{ 0xa4, 0xc6, 0x40, 0x7e, 11 }, { 0xa4, 0xc5, 0xa1, 0xfe, 11 }, /* the frequent ones */
	{ 0xa1, 0xa3, 0x40, 0xfe, 13 },
	{ 0xc6, 0xf9, 0x40, 0x7e, 19 }, { 0xc6, 0xf9, 0xa1, 0xfe, 19 }, { 0 } };
static const struct character_range cp949[] = {
	{ 0xb0, 0xc8, 0xa1, 0xfe, 12 }, /* the hangul of KS X 1001 */
	{ 0xa1, 0xa3, 0xa1, 0xfe, 13 }, { 0x81, 0xfd, 0x41, 0xfe, 21 }, { 0 } };
static const char frequent_hangul[] =
	"\xc0\xcc\xb4\xd9\xc0\xc7\xb4\xc2\xbf\xa1\xc0\xbb\xb0\xa1\xc7\xcf\xc1\xf6\xb0\xed"
	"\xb1\xe2\xb8\xae\xb7\xce\xbd\xba\xbc\xad\xbb\xe7\xc0\xda\xb5\xb5\xc7\xd1\xbd\xc3"
	"\xb4\xeb\xbc\xf6\xbe\xc6\xc0\xce\xb3\xaa\xbe\xee\xc1\xa4\xc0\xcf\xb1\xb8\xba\xce"
	"\xc0\xfc\xbb\xf3\xc1\xa6\xba\xb8\xbf\xf8\xbc\xd2\xb6\xf3\xc6\xae\xc1\xd6\xb8\xb6"
	"\xc0\xe5\xbc\xba\xb1\xd7\xb5\xe9\xb9\xab\xb5\xe5\xb9\xcc\xc6\xc4\xb0\xe6\xb9\xae"
	"\xc0\xbd\xb9\xe8\xb8\xe9\xc8\xad\xc8\xbf\xb0\xfa\xbc\xb3\xb8\xed\xb1\xdb\xc5\xcd"
	"\xc0\xd3\xb0\xd4";
static const struct character_range cp866[] = {
	{ 0xa0, 0xa0, 0, 0, 4 }, { 0xa5, 0xa5, 0, 0, 4 }, { 0xa8, 0xa8, 0, 0, 4 },
	{ 0xaa, 0xaf, 0, 0, 4 }, { 0xe0, 0xe3, 0, 0, 4 }, { 0xa1, 0xa9, 0, 0, 6 },
	{ 0xe4, 0xf1, 0, 0, 6 }, { 0x80, 0x9f, 0, 0, 8 }, { 0 } };
static const struct character_range windows_1251[] = {
	{ 0xe0, 0xff, 0, 0, 5 }, { 0xc0, 0xdf, 0, 0, 8 }, { 0 } };
/* clang-format on */

enum script { SCRIPT_LATIN, SCRIPT_CYRILLIC, SCRIPT_DOUBLE_BYTE };

struct code_page {
	const char *name, *iconv_name;
	enum script script;
	unsigned cost;                        /* of choosing it at all */
	const struct character_range *ranges; /* the first that fits counts */
	const char *frequent;                 /* pairs of bytes that cost less than their range */
};

enum { PAGE_CP437, PAGE_WINDOWS_1252 };

static const struct code_page pages[] = {
	[PAGE_CP437] = { "CP437", NULL, SCRIPT_LATIN, 0, cp437, "" },
	[PAGE_WINDOWS_1252] = { "Windows-1252", NULL, SCRIPT_LATIN, 0, windows_1252, "" },
	{ "CP850", "CP850", SCRIPT_LATIN, 1, cp850, "" },
	{ "Shift-JIS", "CP932", SCRIPT_DOUBLE_BYTE, 1, shift_jis, "" },
	{ "GBK", "GBK", SCRIPT_DOUBLE_BYTE, 1, gbk, "" },
	{ "Big5", "BIG5", SCRIPT_DOUBLE_BYTE, 2, big5, "" },
	{ "CP949", "CP949", SCRIPT_DOUBLE_BYTE, 4, cp949, frequent_hangul },
	{ "CP866", "CP866", SCRIPT_CYRILLIC, 3, cp866, "" },
	{ "Windows-1251", "CP1251", SCRIPT_CYRILLIC, 4, windows_1251, "" },
};

struct name_decoder {
	struct arena *arena;
	enum name_source source;
	uint64_t costs[COUNT_OF(pages)];
	const struct code_page *page; /* the guess; NULL until a name is learned that needs one */
	iconv_t converter;
	bool tried_iconv, has_iconv;
	size_t guessed;
	const char *example;
};

static void add_cp437(struct buffer *out, const char *name, size_t length)
{
	static const uint16_t upper_half[128] = {
		0x00c7, 0x00fc, 0x00e9, 0x00e2, 0x00e4, 0x00e0, 0x00e5, 0x00e7, 0x00ea, 0x00eb,
		0x00e8, 0x00ef, 0x00ee, 0x00ec, 0x00c4, 0x00c5, 0x00c9, 0x00e6, 0x00c6, 0x00f4,
		0x00f6, 0x00f2, 0x00fb, 0x00f9, 0x00ff, 0x00d6, 0x00dc, 0x00a2, 0x00a3, 0x00a5,
		0x20a7, 0x0192, 0x00e1, 0x00ed, 0x00f3, 0x00fa, 0x00f1, 0x00d1, 0x00aa, 0x00ba,
		0x00bf, 0x2310, 0x00ac, 0x00bd, 0x00bc, 0x00a1, 0x00ab, 0x00bb, 0x2591, 0x2592,
		0x2593, 0x2502, 0x2524, 0x2561, 0x2562, 0x2556, 0x2555, 0x2563, 0x2551, 0x2557,
		0x255d, 0x255c, 0x255b, 0x2510, 0x2514, 0x2534, 0x252c, 0x251c, 0x2500, 0x253c,
		0x255e, 0x255f, 0x255a, 0x2554, 0x2569, 0x2566, 0x2560, 0x2550, 0x256c, 0x2567,
		0x2568, 0x2564, 0x2565, 0x2559, 0x2558, 0x2552, 0x2553, 0x256b, 0x256a, 0x2518,
		0x250c, 0x2588, 0x2584, 0x258c, 0x2590, 0x2580, 0x03b1, 0x00df, 0x0393, 0x03c0,
		0x03a3, 0x03c3, 0x00b5, 0x03c4, 0x03a6, 0x0398, 0x03a9, 0x03b4, 0x221e, 0x03c6,
		0x03b5, 0x2229, 0x2261, 0x00b1, 0x2265, 0x2264, 0x2320, 0x2321, 0x00f7, 0x2248,
		0x00b0, 0x2219, 0x00b7, 0x221a, 0x207f, 0x00b2, 0x25a0, 0x00a0,
	};
	for (size_t i = 0; i < length; i++) {
		const unsigned char byte = (unsigned char)name[i];
		if (byte < 0x80)
			buffer_add(out, name + i, 1);
		else
			utf8_add(out, upper_half[byte - 0x80]);
	}
}

struct character {
	size_t length;
	unsigned cost;
};

static struct character character_at(const struct code_page *page, const char *at, size_t left)
{
	const unsigned char byte = (unsigned char)at[0];
	const unsigned char trail = left > 1 ? (unsigned char)at[1] : 0;
	if (byte < 0x80)
		return (struct character){ 1, byte == '\\' ? COST_BACKSLASH : COST_ASCII };
	for (const char *pair = page->frequent; trail && *pair; pair += 2)
		if (memcmp(pair, at, 2) == 0)
			return (struct character){ 2, COST_FREQUENT };
	for (const struct character_range *range = page->ranges; range->cost; range++) {
		if (byte < range->first || byte > range->last)
			continue;
		if (!range->last_trail)
			return (struct character){ 1, range->cost };
		if (trail >= range->first_trail && trail <= range->last_trail)
			return (struct character){ 2, range->cost };
	}
	return (struct character){ 1, page->script == SCRIPT_DOUBLE_BYTE ? COST_INVALID
		                                                         : COST_SYMBOL };
}

static bool is_ascii_letter(char c)
{
	return ascii_lower(c) >= 'a' && ascii_lower(c) <= 'z';
}

/* An accented letter stands among ASCII letters. One of another script seldom does. */
static uint64_t name_cost(const struct code_page *page, const char *name, size_t length)
{
	uint64_t cost = 0;
	char before = '/';
	for (size_t at = 0; at < length;) {
		const struct character character = character_at(page, name + at, length - at);
		const char first = name[at];
		at += character.length;
		cost += character.cost;
		const int letters =
			is_ascii_letter(before) + (at < length && is_ascii_letter(name[at]));
		const int oddities =
			page->script == SCRIPT_LATIN ? !letters + !ascii_only(&before, 1) : letters;
		if (!ascii_only(&first, 1))
			cost += (uint64_t)oddities * COST_ODD_NEIGHBOUR;
		before = first;
	}
	return cost;
}

struct name_decoder *name_decoder_create(struct arena *arena, enum name_source source)
{
	struct name_decoder *decoder = NEW(arena, struct name_decoder);
	decoder->arena = arena;
	decoder->source = source;
	const size_t usual = source == NAMES_OF_TAR ? PAGE_WINDOWS_1252 : PAGE_CP437;
	for (size_t i = 0; i < COUNT_OF(pages); i++)
		decoder->costs[i] = pages[i].cost + (i == usual ? 0 : COST_NOT_DEFAULT);
	return decoder;
}

void name_decoder_learn(struct name_decoder *decoder, const char *name, size_t length)
{
	if (utf8_is_valid(name, length))
		return;
	size_t best = PAGE_CP437;
	for (size_t i = 0; decoder->source != NAMES_AS_CP437 && i < COUNT_OF(pages); i++) {
		decoder->costs[i] += name_cost(&pages[i], name, length);
		if (decoder->costs[i] < decoder->costs[best])
			best = i;
	}
	decoder->page = &pages[best];
}

void name_decoder_learn_zip(struct name_decoder *decoder, const unsigned char *records, size_t size)
{
	struct zip_record record;
	for (size_t at = 0, length; (length = zip_parse_record(records + at, size - at, &record));
	     at += length)
		name_decoder_learn(decoder, record.name, record.name_length);
}

static void close_converter(void *decoder)
{
	iconv_close(((struct name_decoder *)decoder)->converter);
}

static bool open_converter(struct name_decoder *decoder)
{
	if (decoder->tried_iconv)
		return decoder->has_iconv;
	decoder->converter = iconv_open("UTF-8", decoder->page->iconv_name);
	decoder->has_iconv = (intptr_t)decoder->converter != -1;
	if (!decoder->has_iconv && errno != EINVAL)
		out_of_memory(); /* or of descriptors, which must not change the names either */
	if (decoder->has_iconv)
		arena_defer(decoder->arena, close_converter, decoder);
	decoder->tried_iconv = true;
	return decoder->has_iconv;
}

/* What cannot be converted becomes "%XX", so that the file still has a name of its own. */
static void add_character(struct name_decoder *decoder, const char *at, size_t length,
                          struct buffer *out)
{
	char bytes[2], utf8[8], *from = memcpy(bytes, at, length), *to = utf8;
	size_t left = length, room = sizeof utf8;
	if (ascii_only(at, 1))
		buffer_add(out, at, 1);
	else if (decoder->page == &pages[PAGE_WINDOWS_1252])
		utf8_add_windows_1252(out, at, 1);
	else if (open_converter(decoder) &&
	         iconv(decoder->converter, &from, &left, &to, &room) == 0)
		buffer_add(out, utf8, sizeof utf8 - room);
	else
		while (length--)
			buffer_printf(out, "%%%02X", (unsigned char)*at++);
}

/* In a double-byte code page, a backslash may be the second half of a character. */
static size_t segment_length(const struct code_page *page, const char *name, size_t length)
{
	size_t at = 0;
	while (at < length && name[at] != '/' && name[at] != '\\')
		at += character_at(page, name + at, length - at).length;
	return at;
}

static void add_segment(struct name_decoder *decoder, const char *name, size_t length,
                        struct buffer *out)
{
	/* The name of a pack is its id in saved orders and locks, so no guess may change it. */
	const bool is_id = decoder->source == NAMES_OF_ZIP && is_pack_name(name, length) &&
	                   !memchr(name, '\\', length);
	if (is_id || decoder->page == &pages[PAGE_CP437]) {
		add_cp437(out, name, length);
		return;
	}
	for (size_t at = 0, step; at < length; at += step) {
		step = character_at(decoder->page, name + at, length - at).length;
		add_character(decoder, name + at, step, out);
	}
}

/* Many writers leave out the UTF-8 flag, so a valid name is taken for UTF-8. But a short one in a
 * double-byte code page can be valid by chance. */
static bool takes_guess(const struct name_decoder *decoder, const char *name, size_t length,
                        bool says_utf8)
{
	const struct code_page *page = decoder->page;
	if (!page || ascii_only(name, length))
		return false;
	if (!utf8_is_valid(name, length))
		return true;
	if (says_utf8 || page->script != SCRIPT_DOUBLE_BYTE)
		return false;
	for (size_t at = 0; at < length;) {
		const struct character character = character_at(page, name + at, length - at);
		if (character.cost >= COST_SYMBOL)
			return false;
		at += character.length;
	}
	return true;
}

bool name_decode(struct name_decoder *decoder, const char *name, size_t length, bool says_utf8,
                 struct buffer *out)
{
	const bool guessed = takes_guess(decoder, name, length, says_utf8);
	const size_t start = out->length;
	for (size_t at = 0, step; at < length; at += step + 1) {
		step = segment_length(guessed ? decoder->page : &pages[PAGE_CP437], name + at,
		                      length - at);
		if (guessed)
			add_segment(decoder, name + at, step, out);
		else
			buffer_add(out, name + at, step);
		if (at + step < length)
			buffer_add(out, "/", 1);
	}
	if (guessed && !decoder->guessed++)
		decoder->example = arena_text(decoder->arena, buffer_text(out) + start);
	return guessed;
}

void name_keep_encoded(const struct name_decoder *decoder, const char *name, size_t length,
                       struct buffer *out)
{
	for (size_t at = 0, step; at < length; at += step + 1) {
		step = segment_length(decoder->page, name + at, length - at);
		buffer_add(out, name + at, step);
		if (at + step < length)
			buffer_add(out, "/", 1);
	}
}

int shown_length(const char *name)
{
	return (int)utf8_cut(name, NAME_SHOWN);
}

const char *name_decoder_warning(const struct name_decoder *decoder)
{
	if (!decoder->guessed)
		return NULL;
	const bool one = decoder->guessed == 1;
	return arena_printf(
		decoder->arena,
		"%zu name%s not UTF-8, and %s read as %s by a guess%s, as in \"%.*s\"; "
		"make the archive again with UTF-8 names",
		decoder->guessed, one ? " is" : "s are", one ? "is" : "are", decoder->page->name,
		decoder->tried_iconv && !decoder->has_iconv ? " (iconv lacks that code page here)"
							    : "",
		shown_length(decoder->example), decoder->example);
}
