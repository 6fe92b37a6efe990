#include "cli/print/table.h"

#include "cli/print/shorten.h"
#include "cli/support/json.h"
#include "cli/support/paths.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

enum { GAP = 2, NARROWEST = 14, NARROWEST_CUT = 8, ROOMY = 24, OVERFLOW_INDENT = 4 };

struct table {
	const struct table_layout *layout;
	size_t column_count, row_count;
	/* On a terminal: every cell, escaped and ended by a NUL, and what each column needs. */
	struct text *cells;
	struct text *known_ids; /* in the same form */
	size_t known_count;
	size_t widths[COLUMN_LIMIT];
	bool filled[COLUMN_LIMIT]; /* by any row */
	size_t gap;
	struct shortener *shortener; /* NULL if no id or name has to be shortened */
};

enum style style_of_state(const char *word)
{
	static const struct {
		enum style style;
		const char *words[8];
	} groups[] = {
		{ GREEN, { "+", "loaded", "active", "added", "linked", "ready" } },
		{ RED,
		  { "-", "missing", "invalid", "dropped", "removed", "unloaded", "unlinked" } },
		{ DIM, { "available", "disabled" } },
	};
	for (size_t i = 0; i < COUNT_OF(groups); i++) {
		for (const char *const *known = groups[i].words; *known; known++) {
			if (strcmp(*known, word) == 0)
				return groups[i].style;
		}
	}
	return YELLOW;
}

static void add_string(struct text *text, const char *string, unsigned flags)
{
	const bool piped = output_form() == FORM_PIPED;
	text_add_escaped(text, !piped && flags & COLUMN_RELATIVE ? shorten_paths(string) : string,
	                 piped && !(flags & COLUMN_PATH) ? ESCAPE_REVERSIBLY : ESCAPE_CONTROLS);
}

static void add_cell(struct text *text, const struct column *column, const cJSON *row)
{
	const cJSON *value = cJSON_IsObject(row) ? member(row, column->key) : row, *item;
	if (column->flags & COLUMN_INDENTED)
		text_add_spaces(text, 2 * (size_t)member_count(row, "depth"));
	if (cJSON_IsString(value)) {
		add_string(text, value->valuestring, column->flags);
	} else if (column->flags & COLUMN_JOINED) {
		cJSON_ArrayForEach (item, value) {
			add_string(text, cJSON_IsString(item) ? item->valuestring : "", 0);
			if (item->next)
				text_add(text, output_form() == FORM_PIPED ? "," : ", ");
		}
	} else if (value && !cJSON_IsNull(value)) {
		text_add_json(text, value);
	}
}

static void end_cell(struct table *table, size_t column, size_t start)
{
	const size_t width = width_of(table->cells->data + start);
	if (width > table->widths[column])
		table->widths[column] = width;
	text_add_bytes(table->cells, "", 1);
}

static void keep_headings(struct table *table)
{
	for (size_t i = 0; i < table->column_count; i++) {
		const size_t start = table->cells->length;
		const struct column *column = &table->layout->columns[i];
		for (const char *letter = column->flags & COLUMN_INSTEAD ? "" : column->key;
		     *letter; letter++)
			text_add_bytes(table->cells,
			               &(char){ (char)toupper((unsigned char)*letter) }, 1);
		end_cell(table, i, start);
	}
}

struct table *table_open(const struct table_layout *layout)
{
	struct table *table = keep_array(1, sizeof *table);
	table->layout = layout;
	while (table->column_count < COLUMN_LIMIT && layout->columns[table->column_count].key)
		table->column_count++;
	if (output_form() == FORM_JSON)
		text_printf(out, "{\"%s\":[", layout->rows);
	if (output_form() == FORM_TERMINAL) {
		table->cells = text_create();
		table->known_ids = text_create();
		if (layout->headed)
			keep_headings(table);
	}
	return table;
}

void table_know_id(struct table *table, const char *id)
{
	if (output_form() != FORM_TERMINAL)
		return;
	text_add_escaped(table->known_ids, id, ESCAPE_CONTROLS);
	text_add_bytes(table->known_ids, "", 1);
	table->known_count++;
}

bool table_add(struct table *table, const cJSON *row)
{
	const struct column *columns = table->layout->columns;
	if (output_form() == FORM_JSON) {
		text_add(out, table->row_count ? "," : "");
		text_add_json(out, row);
	} else if (output_form() == FORM_TERMINAL) {
		for (size_t i = 0; i < table->column_count; i++) {
			const size_t start = table->cells->length;
			add_cell(table->cells, &columns[i], row);
			table->filled[i] |= table->cells->length > start;
			end_cell(table, i, start);
		}
	} else {
		for (size_t i = 0; i < table->column_count; i++) {
			if (columns[i].flags & COLUMN_TERMINAL)
				continue;
			text_add(out, i ? "\t" : "");
			add_cell(out, &columns[i], row);
		}
		text_add(out, "\n");
	}
	table->row_count++;
	return output_flush_if_full();
}

bool table_take(struct table *table, cJSON *row)
{
	const bool more = table_add(table, row);
	cJSON_Delete(row);
	return more;
}

static size_t total_width(const struct table *table)
{
	size_t total = 0;
	for (size_t i = 0; i < table->column_count; i++)
		if (table->widths[i])
			total += table->widths[i] + (total ? table->gap : 0);
	return total;
}

/* Narrows the widest of the columns that have one of `flags`, or of all if that is 0, but none
 * below `least`. Returns whether the table then fits. */
static bool narrow(struct table *table, size_t width, unsigned flags, size_t least)
{
	while (total_width(table) > width) {
		size_t *widest = NULL;
		for (size_t i = 0; i < table->column_count; i++)
			if ((!flags || table->layout->columns[i].flags & flags) &&
			    table->widths[i] > (widest ? *widest : least))
				widest = &table->widths[i];
		if (!widest)
			return false;
		--*widest;
	}
	return true;
}

/* Returns whether closing the gaps, and then leaving out what may be cut, makes the table fit. If
 * not, it stays as it was. */
static bool tighten(struct table *table, size_t width)
{
	struct table tight = *table;
	tight.gap = 1;
	for (size_t i = 0; i < tight.column_count && total_width(&tight) > width; i++)
		if (tight.layout->columns[i].flags & COLUMN_CUT)
			tight.widths[i] = 0;
	if (total_width(&tight) > width)
		return false;
	*table = tight;
	return true;
}

static struct shortener *shortener_of(const struct table *table)
{
	const size_t count = (table->row_count + table->layout->headed) * table->column_count;
	const char **names = keep_array(count + table->known_count, sizeof *names),
		   *cell = table->cells->data;
	size_t kept = 0;
	for (size_t i = 0; i < count; i++, cell += strlen(cell) + 1)
		if (table->layout->columns[i % table->column_count].flags &
		    (COLUMN_SHORT | COLUMN_SHORT_LAST))
			names[kept++] = cell;
	cell = table->known_ids->data;
	for (size_t i = 0; i < table->known_count; i++, cell += strlen(cell) + 1)
		names[kept++] = cell;
	return shortener_create(names, kept);
}

/* What is missed least gives way first. In the end, long cells overflow to lines of their own. */
static void fit_columns(struct table *table, size_t width)
{
	table->gap = GAP;
	for (size_t i = 0; i < table->column_count; i++) {
		if (!table->filled[i] || table->layout->columns[i].flags & COLUMN_INSTEAD)
			table->widths[i] = 0;
		else if (table->widths[i] > width)
			table->widths[i] = width + 1;
	}
	if (narrow(table, width, COLUMN_CUT | COLUMN_WRAPPED, NARROWEST) ||
	    narrow(table, width, COLUMN_CUT, NARROWEST_CUT) || tighten(table, width))
		return;
	struct table shorter = *table;
	if (narrow(&shorter, width, COLUMN_SHORT, ROOMY) ||
	    narrow(&shorter, width, COLUMN_SHORT | COLUMN_SHORT_LAST, NARROWEST)) {
		*table = shorter;
		table->shortener = shortener_of(table);
	} else {
		narrow(table, width, 0, NARROWEST);
	}
}

/* Where the cursor is, and where the cell to be printed belongs. */
struct cell_layout {
	size_t cursor, start, room, width;
};

static void move_to(struct cell_layout *at, size_t column)
{
	if (at->cursor && at->cursor >= column) {
		text_add(out, "\n");
		at->cursor = 0;
	}
	text_add_spaces(out, column - at->cursor);
	at->cursor = column;
}

/* What would run over the edge of the screen gets a line of its own, if it fits there. */
static size_t start_for(const struct cell_layout *at, size_t width)
{
	const bool moves = at->start + width > at->width && OVERFLOW_INDENT + width <= at->width;
	return moves ? OVERFLOW_INDENT : at->start;
}

static void print_wrapped_cell(struct cell_layout *at, const char *cell)
{
	const size_t start = start_for(at, widest_word(cell));
	move_to(at, start);
	text_add_wrapped(out, cell, start, start, at->width);
	at->cursor = at->width;
}

static void print_cell(struct cell_layout *at, const char *cell, unsigned flags, enum style style)
{
	const size_t width = width_of(cell);
	if (width <= at->room) {
		move_to(at, at->start + (flags & COLUMN_NUMBER ? at->room - width : 0));
	} else if (flags & COLUMN_CUT) {
		move_to(at, at->start);
		cell = keep_printf("%.*s...", (int)bytes_within(cell, at->room - 3), cell);
	} else if (flags & COLUMN_WRAPPED) {
		print_wrapped_cell(at, cell);
		return;
	} else {
		move_to(at, start_for(at, width));
	}
	text_add_styled(out, style, cell);
	at->cursor += width_of(cell);
}

/* Returns the first cell of the next row. */
static const char *print_aligned_row(const struct table *table, const char *cell, bool is_heading,
                                     size_t width)
{
	struct cell_layout at = { .width = width };
	for (size_t i = 0; i < table->column_count; i++, cell += strlen(cell) + 1) {
		const unsigned flags = table->layout->columns[i].flags;
		const enum style style = is_heading || flags & COLUMN_LABEL ? BOLD
		                         : flags & COLUMN_STATE             ? style_of_state(cell)
		                                                            : PLAIN;
		at.room = table->widths[i];
		if (*cell && flags & COLUMN_INSTEAD) {
			at.room = width_of(cell);
			print_cell(&at, cell, flags, style);
		} else if (at.room) {
			const bool shortens =
				table->shortener && flags & (COLUMN_SHORT | COLUMN_SHORT_LAST);
			if (*cell)
				print_cell(&at,
				           shortens ? shortened(table->shortener, cell, at.room)
				                    : cell,
				           flags, style);
			at.start += at.room + table->gap;
		}
	}
	text_add(out, "\n");
	return cell;
}

static void print_aligned(struct table *table)
{
	const size_t width = terminal_width(STDOUT_FILENO) < NARROWEST
	                             ? NARROWEST
	                             : terminal_width(STDOUT_FILENO);
	fit_columns(table, width);
	const char *cell = table->cells->data;
	if (table->layout->headed)
		cell = print_aligned_row(table, cell, true, width);
	for (size_t row = 0; row < table->row_count && output_flush_if_full(); row++)
		cell = print_aligned_row(table, cell, false, width);
}

void table_close(struct table *table, const cJSON *notices)
{
	if (output_form() == FORM_JSON) {
		text_add(out, notices ? "],\"notices\":" : "]");
		if (notices)
			text_add_json(out, notices);
		text_add(out, "}\n");
	} else if (!table->row_count && table->layout->empty) {
		remark(table->layout->empty);
	} else if (table->row_count && output_form() == FORM_TERMINAL) {
		print_aligned(table);
	}
	print_notices(notices);
}

void table_fail(struct table *table, const pack_error *error)
{
	if (table->row_count)
		table_close(table, NULL);
	fail_with(error);
}

void print_rows(const struct table_layout *layout, const cJSON *result)
{
	struct table *table = table_open(layout);
	const cJSON *rows = layout->rows ? member(result, layout->rows) : result, *row;
	if (cJSON_IsArray(rows)) {
		cJSON_ArrayForEach (row, rows) {
			if (!table_add(table, row))
				break;
		}
	} else if (rows) {
		table_add(table, rows);
	}
	table_close(table, NULL);
}
