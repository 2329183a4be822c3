// SPDX-License-Identifier: GPL-2.0-only
#include "util/runtime/jit-table.h"

#include "util/base/intern.h"
#include "util/base/scan.h"
#include "util/runtime/runtime.h"

/* A profiled process chooses the size of its files, so it must not be able to fill the memory. */
#define MAX_KEPT_SIZE (1 << 30)
#define JITDUMP_MAGIC 0x4a695444
#define JITDUMP_HEADER_SIZE 40
#define JITDUMP_RECORD_HEADER_SIZE 16
#define JITDUMP_ARCH_TIMESTAMP 1
/* V8 puts this padding in its header, and adds the size of an ELF header to line addresses. */
#define V8_PADDING 0xdeadbeef
#define V8_LINE_BIAS 0x40
/* Some releases of V8 write a file name from freed memory, which has lost its start. */
#define SPOILT_NAME_SIZE 16

enum jitdump_record {
	JIT_CODE_LOAD = 0,
	JIT_CODE_MOVE = 1,
	JIT_CODE_DEBUG_INFO = 2,
	JIT_CODE_UNWINDING_INFO = 4,
};

struct numbered_code {
	u64 number;

	u32 function;
};

struct dump_reader {
	struct jit_table *table;
	const struct jit_file *file;
	INTERN(struct numbered_code) loaded;
};

static bool add_function(struct jit_table *table, const struct jit_file *file,
			 struct jit_function function)
{
	if (!function.name.size || function.start + function.size <= function.start ||
	    (file->until && !table->foreign_clock && function.earliest_time > file->until))
		return false;
	/* V8 keeps frame pointers, and its dumps are large. */
	if (table->for_unwinding && !table->functions.nr && (!function.code || table->line_bias))
		return false;
	table->out_of_memory |=
		!vec__push(&table->functions, function) ||
		!range_index__add(&table->ranges, function.start, function.start + function.size,
				  table->functions.nr - 1);
	return !table->out_of_memory;
}

/* The lines of a map that end by the offset @end were written between two times. */
struct map_times {
	struct cursor rest;
	u64 end, earliest, latest;
};

static void advance_times(struct map_times *times, u64 offset)
{
	while (times->end < offset && cursor__left(&times->rest)) {
		struct cursor line = scan__line(&times->rest);

		times->end = scan__hex(&line);
		times->earliest = scan__hex(&line);
		times->latest = scan__hex(&line);
	}
}

/* Each line is "START SIZE NAME". */
static bool load_map(struct jit_table *table, const struct jit_file *map)
{
	struct cursor text = scan__start(map->content);
	struct map_times times = { scan__start(map->times) };
	bool intact = true;

	while (cursor__left(&text)) {
		struct cursor line = scan__line(&text);
		struct jit_function function = { .may_be_late = !map->offset };
		bool blank = !cursor__left(&line);

		function.start = scan__hex(&line);
		function.size = scan__hex(&line);
		function.name = (struct bytes){ line.at, cursor__left(&line) };
		function.code = runtimes__known_code(function.name, function.size);
		advance_times(&times, map->offset + (text.at - map->content.data));
		function.earliest_time = times.earliest;
		function.load_time = times.latest;
		if (!line.overrun)
			add_function(table, map, function);
		/* A process that is still running may not have finished its last line. */
		else if (!blank && cursor__left(&text))
			intact = false;
	}
	return intact;
}

static void read_load(struct dump_reader *reader, struct cursor *body, u64 time)
{
	struct jit_function function = { .earliest_time = time, .load_time = time };
	struct jit_table *table = reader->table;
	struct numbered_code code = {};
	u32 index;

	cursor__take(body, 2 * sizeof(u32) + sizeof(u64));
	function.start = cursor__u64(body);
	function.size = cursor__u64(body);
	code.number = cursor__u64(body);
	function.name.data = (const u8 *)cursor__string(body);
	function.name.size = strlen((const char *)function.name.data);
	function.code = cursor__take(body, function.size);
	if (table->lines_address == function.start)
		function.lines = table->lines;
	function.frames = table->frames;
	table->lines = table->frames = (struct bytes){};
	if (body->overrun || !add_function(reader->table, reader->file, function))
		return;
	index = intern_by(&reader->loaded, function, &code);
	if (index != NO_ID)
		reader->loaded.at[index].function = reader->table->functions.nr - 1;
}

static void read_move(struct dump_reader *reader, struct cursor *body, u64 time)
{
	struct numbered_code code = {};
	struct jit_function function;
	u64 start;
	u32 index;

	cursor__take(body, 2 * sizeof(u32) + 2 * sizeof(u64));
	start = cursor__u64(body);
	cursor__u64(body);
	code.number = cursor__u64(body);
	index = intern__find_by(&reader->loaded, function, &code);
	if (body->overrun || index == NO_ID)
		return;
	function = reader->table->functions.at[reader->loaded.at[index].function];
	function.start = start;
	function.earliest_time = function.load_time = time;
	add_function(reader->table, reader->file, function);
}

/* The data is .eh_frame and then its search table, which one function does not need. */
static void read_unwinding(struct jit_table *table, struct cursor *body)
{
	u64 size = cursor__u64(body), search_table_size = cursor__u64(body);
	const u8 *data = (cursor__u64(body), cursor__take(body, size));

	table->frames = (struct bytes){ data, data ? size - MIN(size, search_table_size) : 0 };
}

static bool read_record(struct dump_reader *reader, struct cursor *records)
{
	u32 type = cursor__u32(records), size = cursor__u32(records);
	u64 time = cursor__u64(records);
	struct cursor body = cursor__split(records, (u64)size - JITDUMP_RECORD_HEADER_SIZE);

	/* The last record of a process that was killed is incomplete. */
	if (records->overrun)
		return !size || size >= JITDUMP_RECORD_HEADER_SIZE;
	if (type == JIT_CODE_LOAD) {
		read_load(reader, &body, time);
	} else if (type == JIT_CODE_MOVE) {
		read_move(reader, &body, time);
	} else if (type == JIT_CODE_DEBUG_INFO) {
		reader->table->lines = (struct bytes){ body.at, cursor__left(&body) };
		reader->table->lines_address = cursor__u64(&body);
	} else if (type == JIT_CODE_UNWINDING_INFO) {
		read_unwinding(reader->table, &body);
	}
	return !body.overrun;
}

static bool read_dump_header(struct jit_table *table, struct cursor *cursor)
{
	u32 magic = cursor__u32(cursor), size;

	table->swap = cursor->swap = magic == __builtin_bswap32(JITDUMP_MAGIC);
	cursor__u32(cursor);
	size = cursor__u32(cursor);
	cursor__u32(cursor);
	table->line_bias = cursor__u32(cursor) == V8_PADDING ? V8_LINE_BIAS : 0;
	cursor__take(cursor, sizeof(u32) + sizeof(u64));
	table->foreign_clock |= cursor__u64(cursor) & JITDUMP_ARCH_TIMESTAMP;
	cursor__take(cursor, (u64)size - JITDUMP_HEADER_SIZE);
	return (magic == JITDUMP_MAGIC || table->swap) && !cursor->overrun;
}

static bool load_dump(struct jit_table *table, const struct jit_file *file)
{
	struct bytes dump = file->content;
	struct cursor cursor = cursor__make(dump.data, dump.size, file->offset && table->swap);
	struct dump_reader reader = { table, file };
	bool intact = true;

	if (!dump.size || (!file->offset && !read_dump_header(table, &cursor)))
		return !dump.size;
	while (cursor__left(&cursor))
		intact &= read_record(&reader, &cursor);
	intern__release(&reader.loaded);
	return intact;
}

bool jit_table__load(struct jit_table *table, const struct jit_file *file)
{
	bool intact = file->is_dump ? load_dump(table, file) : load_map(table, file);

	table->complete_until = file->complete_until ?: table->complete_until;
	table->out_of_memory |= !range_index__sort(&table->ranges);
	if (table->out_of_memory)
		vec__release(&table->ranges);
	range_index__seal(&table->ranges);
	return intact;
}

u64 jit_table__whole_part(const struct jit_table *table, const struct jit_file *file)
{
	struct cursor rest = cursor__make(file->content.data, file->content.size, table->swap);
	const u8 *start = rest.at, *end = start;

	if (!file->is_dump) {
		end = start ? memrchr(start, '\n', cursor__left(&rest)) : NULL;
		return end ? end + 1 - start : 0;
	}
	if (!file->offset && !read_dump_header(&(struct jit_table){}, &rest))
		return 0;
	while (!rest.overrun) {
		u64 size;

		end = rest.at;
		size = (cursor__u32(&rest), cursor__u32(&rest));
		cursor__take(&rest, size - 2 * sizeof(u32));
	}
	return end - start;
}

static void read_more(struct jit_table *table, struct object *object, bool is_dump)
{
	struct jit_file file = { object__read_jit_file(object, is_dump, table->sizes[is_dump],
						       MAX_KEPT_SIZE - table->kept_size),
				 is_dump, table->sizes[is_dump] };
	bool is_full = file.content.size == MAX_KEPT_SIZE - table->kept_size;
	u32 known = table->functions.nr;

	file.content.size = jit_table__whole_part(table, &file);
	/* A record that can never fit would be copied anew at each look. */
	if (is_full && !file.content.size)
		table->kept_size = MAX_KEPT_SIZE;
	if (file.content.size && vec__reserve(&table->pieces, table->pieces.nr + 1)) {
		table->sizes[is_dump] += file.content.size;
		jit_table__load(table, &file);
		if (table->functions.nr > known || table->frames.size) {
			table->kept_size += file.content.size;
			table->pieces.at[table->pieces.nr++] = file.content.data;
			return;
		}
		table->lines = (struct bytes){};
	}
	free((void *)file.content.data);
}

/* A sample is read some time after it was taken, so one look at the files serves many. */
void jit_table__follow(struct jit_table *table, struct object *object, u64 time)
{
	if (time < table->read_at || table->kept_size == MAX_KEPT_SIZE)
		return;
	table->read_at = clock__now(object_set__clock(object__set(object)));
	read_more(table, object, false);
	read_more(table, object, true);
}

void jit_table__release(struct jit_table *table)
{
	vec__for_each(piece, &table->pieces)
		free((void *)*piece);
	vec__release(&table->pieces);
	vec__release(&table->ranges);
	vec__release(&table->functions);
}

struct jit_search {
	const struct jit_table *table;
	u64 time;
	/* The last function that was surely loaded by then, and the first that may have been. */
	struct jit_function *best, *first;
	/* A later function with another name may have been loaded by then. */
	bool has_rival;
};

static bool find_best(const struct indexed_range *range, void *context)
{
	struct jit_search *search = context;
	struct jit_function *function = &search->table->functions.at[range->item];

	if (function->load_time <= search->time && (!search->best || function > search->best))
		search->best = function;
	if ((function->may_be_late || function->earliest_time <= search->time) &&
	    (!search->first || function < search->first))
		search->first = function;
	return false;
}

static bool is_rival(const struct indexed_range *range, void *context)
{
	struct jit_search *search = context;
	const struct jit_function *function = &search->table->functions.at[range->item];
	struct bytes name = search->best->name;

	return search->has_rival = function > search->best &&
				   function->earliest_time <= search->time &&
				   (function->name.size != name.size ||
				    memcmp(function->name.data, name.data, name.size));
}

struct jit_function *jit_table__find(const struct jit_table *table, u64 address, u64 time)
{
	struct jit_search search = { table, time && !table->foreign_clock ? time : UINT64_MAX };

	if (table->complete_until && time > table->complete_until)
		return NULL;
	range_index__search(&table->ranges, address, find_best, &search);
	search.best = search.best ?: search.first;
	if (search.best)
		range_index__search(&table->ranges, address, is_rival, &search);
	return search.has_rival ? NULL : search.best;
}

static bool is_valid_name(struct bytes name)
{
	return name.size && g_utf8_validate_len((const char *)name.data, name.size, NULL);
}

/*
 * A spoilt name has kept its length and its end, by which it is known as the function's own file.
 */
static struct bytes take_file_name(struct cursor *entry, struct bytes own)
{
	size_t lost = MIN(own.size, SPOILT_NAME_SIZE);
	const char *name;

	if (own.size && own.size < cursor__left(entry) && !entry->at[own.size] &&
	    !memcmp(entry->at + lost, own.data + lost, own.size - lost) &&
	    (own.size > lost || !is_valid_name((struct bytes){ entry->at, own.size }))) {
		cursor__take(entry, own.size + 1);
		return own;
	}
	name = cursor__string(entry);
	return (struct bytes){ (const u8 *)name, strlen(name) };
}

bool jit_table__line(const struct jit_table *table, const struct jit_function *function,
		     u64 address, struct bytes *file, u32 *line)
{
	struct cursor cursor =
		cursor__make(function->lines.data, function->lines.size, table->swap);
	u64 described_start = cursor__u64(&cursor), count = cursor__u64(&cursor);
	struct bytes last_name = {}, found_file = {};
	struct generated_name parsed = {};
	u32 found_line = 0;

	runtimes__parse_name(function->name, &parsed);
	while (function->lines.data && count--) {
		u64 offset = cursor__u64(&cursor) - table->line_bias - described_start;
		u32 number = cursor__u32(&cursor);
		struct bytes name = (cursor__u32(&cursor), take_file_name(&cursor, parsed.file));

		/* The spoilt name of another file spoils the rest. */
		if (cursor.overrun || offset > function->size)
			return false;
		/* The name "\xff" means the same file as in the previous entry. */
		if (name.size != 1 || *name.data != 0xff)
			last_name = name;
		if (offset <= address - function->start) {
			found_file = last_name;
			found_line = number;
		}
	}
	if (!is_valid_name(found_file))
		return false;
	*file = found_file;
	*line = found_line;
	return true;
}
