// SPDX-License-Identifier: GPL-2.0-only
/* The body lines of one part. Each part stands alone, as KCachegrind needs. */
#include "util/export/callgrind-writer.h"

#define FLUSH_SIZE (64 << 10)
/* KCachegrind reads a difference of positions as 32 bits. */
#define MAX_DIFFERENCE INT32_MAX

typedef INTERN(const char *) name_table;

struct printer {
	const struct body *body;
	const struct routines *routines;
	bool with_addresses;
	GString *text;
	bool compress;
	bool out_of_memory;
	name_table objects;
	name_table files;
	/* KCachegrind binds a function's id to its object and file: equal names get two ids. */
	name_table functions;

	/* What a reader takes for current. */
	const char *object;
	const char *function_file;
	struct place last;
};

static void print_name(struct printer *printer, const char *key, name_table *table,
		       const char *name)
{
	GString *text = g_string_append(printer->text, key);

	/* A name that looks like an id must follow one. */
	if (printer->compress || (name[0] == '(' && g_ascii_isdigit(name[1]))) {
		u32 known = table->nr, id = intern(table, &name);

		printer->out_of_memory |= id == NO_ID;
		g_string_append_printf(text, "(%u)", id + 1);
		if (id < known && printer->compress) {
			g_string_append_c(text, '\n');
			return;
		}
		g_string_append_c(text, ' ');
	}
	callgrind__append_name(text, name);
	g_string_append_c(text, '\n');
}

static void print_function(struct printer *printer, const char *key, u32 routine)
{
	print_name(printer, key, &printer->functions, printer->routines->table.at[routine].name);
}

/* These write backwards from @end, and return the start. */
static char *format_decimal(char *end, u64 value)
{
	do
		*--end = '0' + value % 10;
	while (value /= 10);
	return end;
}

static char *format_address(char *end, u64 value)
{
	if (!value)
		return format_decimal(end, 0);
	for (; value; value >>= 4)
		*--end = "0123456789abcdef"[value & 0xf];
	*--end = 'x';
	*--end = '0';
	return end;
}

static char *format_difference(char *end, u64 value, u64 base)
{
	if (value != base)
		end = format_decimal(end, value > base ? value - base : base - value);
	*--end = value == base ? '*' : value > base ? '+' : '-';
	return end;
}

static void print_number(GString *text, char separator, u64 value)
{
	char buffer[24], *end = buffer + sizeof(buffer), *start = format_decimal(end, value);

	*--start = separator;
	g_string_append_len(text, start, end - start);
}

static void print_subposition(struct printer *printer, u64 value, u64 base, bool is_address)
{
	char absolute[24], relative[24];
	char *end = absolute + sizeof(absolute);
	char *start = (is_address ? format_address : format_decimal)(end, value);

	if (printer->compress && MAX(value, base) - MIN(value, base) <= MAX_DIFFERENCE) {
		char *other_end = relative + sizeof(relative);
		char *other = format_difference(other_end, value, base);

		if (other_end - other < end - start) {
			start = other;
			end = other_end;
		}
	}
	g_string_append_len(printer->text, start, end - start);
}

static void print_position(struct printer *printer, const struct place *place)
{
	if (printer->with_addresses) {
		print_subposition(printer, place->address, printer->last.address, true);
		g_string_append_c(printer->text, ' ');
	}
	print_subposition(printer, place->line, printer->last.line, false);
}

static const char *object_of(const struct printer *printer, u32 routine)
{
	const struct routines *routines = printer->routines;
	u32 dso = routines__function(routines, routine)->dso;

	return dso == UNKNOWN_ID ? "" : routines->profile->dsos.at[dso].path;
}

static void enter_routine(struct printer *printer, u32 routine)
{
	const char *file = routines__function(printer->routines, routine)->file;
	const char *object = object_of(printer, routine);

	g_string_append_c(printer->text, '\n');
	if (strcmp(object, printer->object))
		print_name(printer, "ob=", &printer->objects, object);
	if (file != printer->function_file || file != printer->last.file)
		print_name(printer, "fl=", &printer->files, file);
	print_function(printer, "fn=", routine);
	printer->object = object;
	printer->function_file = printer->last.file = file;
}

static void print_call(struct printer *printer, const struct entry *call)
{
	const char *file = routines__function(printer->routines, call->to.routine)->file;
	const char *object = object_of(printer, call->to.routine);

	/* After calls=0, which is how pprof writes, a missing cob= says nothing. */
	if (strcmp(object, printer->object) || !call->count)
		print_name(printer, "cob=", &printer->objects, object);
	if (file != call->from.file || file != printer->function_file)
		print_name(printer, "cfi=", &printer->files, file);
	print_function(printer, "cfn=", call->to.routine);
	print_number(g_string_append(printer->text, "calls"), '=', call->count);
}

static void print_jump(struct printer *printer, const struct entry *jump)
{
	if (jump->to.file != jump->from.file)
		print_name(printer, "jfi=", &printer->files, jump->to.file);
	if (jump->to.routine != jump->from.routine)
		print_function(printer, "jfn=", jump->to.routine);
	if (jump->kind == ENTRY_JUMP) {
		print_number(g_string_append(printer->text, "jump"), '=', jump->count);
	} else {
		print_number(g_string_append(printer->text, "jcnd"), '=', jump->taken);
		print_number(printer->text, '/', jump->count);
	}
}

void callgrind__append_costs(GString *out, const u64 *costs, u32 nr)
{
	while (nr > 1 && !costs[nr - 1])
		nr--;
	for (u32 i = 0; i < nr; i++)
		print_number(out, ' ', costs[i]);
}

static void print_entry(struct printer *printer, u32 id)
{
	const struct body *body = printer->body;
	const struct entry *entry = &body->entries.at[id];

	if (entry->from.routine != printer->last.routine)
		enter_routine(printer, entry->from.routine);
	if (entry->from.file != printer->last.file)
		print_name(printer, entry->from.file == printer->function_file ? "fe=" : "fi=",
			   &printer->files, entry->from.file);
	if (entry->kind != ENTRY_SELF) {
		(entry->kind == ENTRY_CALL ? print_call : print_jump)(printer, entry);
		g_string_append_c(printer->text, ' ');
		print_position(printer, &entry->to);
		g_string_append_c(printer->text, '\n');
	}
	print_position(printer, &entry->from);
	if (entry->kind == ENTRY_SELF || entry->kind == ENTRY_CALL)
		callgrind__append_costs(printer->text, body__costs(body, id), body->columns.nr);
	g_string_append_c(printer->text, '\n');
	printer->last = entry->from;
}

bool body__print(const struct body *body, bool with_addresses, GError **err)
{
	g_autoptr(GString) text = g_string_new(NULL);
	struct printer printer = {
		.body = body,
		.routines = body->routines,
		.with_addresses = with_addresses,
		.text = text,
		.compress = !body->job->options.no_compress,
		.object = "",
		.last.routine = NO_ID,
	};

	for (u32 i = 0; i < body->order.nr; i++) {
		print_entry(&printer, body->order.at[i]);
		if (text->len >= FLUSH_SIZE || i + 1 == body->order.nr) {
			fwrite(text->str, 1, text->len, body->job->out);
			g_string_truncate(text, 0);
		}
	}
	intern__release(&printer.objects);
	intern__release(&printer.files);
	intern__release(&printer.functions);
	return !printer.out_of_memory || fail_memory(err);
}
