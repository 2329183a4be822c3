// SPDX-License-Identifier: GPL-2.0-only
/* Reads the names and lines of Java methods. */
#include <errno.h>

#include "util/runtime/hotspot/jvm.h"

#define HAS_LINES 1
#define LONG_LINE_ENTRY 0xff
#define MAX_LINES_SIZE 65536
#define MAX_SYMBOL_SIZE 1024

void java_method__free(void *pointer)
{
	struct java_method *method = pointer;

	g_free((void *)method->lines.data);
	g_free(method);
}

/* Reads memory that the method's name depends on. */
static bool read_name_part(struct frame_walker *jvm, struct java_method *method, u64 address,
			   void *to, size_t size)
{
	method->name_parts[method->nr_name_parts++] = process__region(address, size);
	if (!jvm__read(jvm, address, to, size))
		return false;
	method->hash = hash__mix(method->hash, hash__bytes(to, size));
	return true;
}

static u64 read_name_pointer(struct frame_walker *jvm, struct java_method *method, u64 address)
{
	u64 pointer;

	return read_name_part(jvm, method, address, &pointer, sizeof(pointer)) ? pointer : 0;
}

/* @method is NULL for a symbol that is no part of a name. The text is empty on failure. */
static void read_symbol(struct frame_walker *jvm, struct java_method *method, u64 symbol,
			char text[MAX_SYMBOL_SIZE])
{
	size_t size = jvm__number(jvm, symbol + jvm->layout.symbol_length, sizeof(u16));
	u64 body = symbol + jvm->layout.symbol_body;

	size = MIN(size, MAX_SYMBOL_SIZE - 1);
	if (!(method ? read_name_part(jvm, method, body, text, size) :
		       jvm__read(jvm, body, text, size)))
		size = 0;
	text[size] = '\0';
}

/* An entry has five bits for the index and three for the line, or is two signed numbers. */
static bool next_line(const struct frame_walker *jvm, struct cursor *table, u32 *index, u32 *line)
{
	u8 byte = cursor__u8(table);
	u32 *fields[] = { index, line };

	if (byte != LONG_LINE_ENTRY) {
		*index += byte >> 3;
		*line += byte & 7;
		return byte;
	}
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		u32 zigzag = jvm__take_number(jvm, table);

		*fields[i] += -(zigzag & 1) ^ (zigzag >> 1);
	}
	return !table->overrun;
}

static u32 line_at(const struct frame_walker *jvm, const struct java_method *method, s64 wanted)
{
	struct cursor table = cursor__make(method->lines.data, method->lines.size, false);
	u32 index = 0, line = 0, best_index = 0, best_line = 0;

	while (next_line(jvm, &table, &index, &line)) {
		if (index <= wanted && index >= best_index) {
			best_index = index;
			best_line = line;
		}
	}
	return best_line;
}

/* The table of lines follows the bytecode. */
static void read_lines(struct frame_walker *jvm, struct java_method *method, u64 constant)
{
	const struct jvm_layout *layout = &jvm->layout;
	u64 end = constant + jvm__number(jvm, constant + layout->total_words, 4) * sizeof(u64);
	u64 start = method->bytecode + method->bytecode_size,
	    size = MIN(end - start, MAX_LINES_SIZE);
	u8 *lines;

	if (end <= start || !(jvm__number(jvm, constant + layout->flags, 1) & HAS_LINES))
		return;
	lines = g_malloc(size);
	jvm->kept_size += size;
	method->lines = (struct bytes){ lines, jvm__read(jvm, start, lines, size) ? size : 0 };
}

/* Source files are named as in their package's folder. */
static char *source_file(struct frame_walker *jvm, u64 pool, u64 class, const char *class_name)
{
	const struct jvm_layout *layout = &jvm->layout;
	u64 index = jvm__number(jvm,
				layout->pool_source != -1 ? pool + layout->pool_source :
							    class + layout->class_source,
				sizeof(u16));
	const char *slash = strrchr(class_name, '/');
	char name[MAX_SYMBOL_SIZE];

	if (!index)
		return g_strdup("");
	read_symbol(jvm, NULL, jvm__pointer(jvm, pool + layout->pool_size + index * sizeof(u64)),
		    name);
	return g_strdup_printf("%.*s%s", slash ? (int)(slash + 1 - class_name) : 0, class_name,
			       name);
}

static void read_method(struct frame_walker *jvm, struct java_method *method, u64 address)
{
	const struct jvm_layout *layout = &jvm->layout;
	u64 constant = read_name_pointer(jvm, method, address + layout->constant_method);
	u64 pool = read_name_pointer(jvm, method, constant + layout->pool);
	u64 index = jvm__number(jvm, constant + layout->name_index, sizeof(u16));
	u64 class = jvm__pointer(jvm, pool + layout->pool_holder);
	char name[MAX_SYMBOL_SIZE], class_name[MAX_SYMBOL_SIZE];
	g_autofree char *file = NULL, *full_name = NULL;
	char *address_part;

	read_symbol(jvm, method,
		    read_name_pointer(jvm, method, pool + layout->pool_size + index * sizeof(u64)),
		    name);
	read_symbol(jvm, method, read_name_pointer(jvm, method, class + layout->class_name),
		    class_name);
	if (!*name || !*class_name)
		return;
	method->bytecode = constant + layout->constant_method_size;
	method->bytecode_size = jvm__number(jvm, constant + layout->code_size, sizeof(u16));
	read_lines(jvm, method, constant);
	/* The name of a lambda's class ends with an address, which differs between runs. */
	address_part = strstr(class_name, "+0x") ?: strstr(class_name, "/0x");
	if (address_part)
		*address_part = '\0';
	file = source_file(jvm, pool, class, class_name);
	full_name = g_strconcat(g_strdelimit(class_name, "/", '.'), ".", name, NULL);
	if (!jvm->has_ended)
		method->function = object_set__add_function(
			jvm->process.objects,
			&(struct script_function){ JAVA_MODULE, full_name, file,
						   line_at(jvm, method, 0) });
}

/* After the JVM has ended, nothing more can be learnt, and what was last seen stands. */
static bool is_unchanged(struct frame_walker *jvm, const struct java_method *method)
{
	u8 content[MAX_NAME_PARTS * MAX_SYMBOL_SIZE], *at = content;
	ssize_t size =
		process_vm_readv(jvm->process.pid, &(struct iovec){ content, sizeof(content) }, 1,
				 method->name_parts, method->nr_name_parts, 0);
	u64 hash = 0;

	if (size < 0)
		return errno == ESRCH && !jvm->reused_at;
	for (u32 i = 0;
	     i < method->nr_name_parts && at + method->name_parts[i].iov_len <= content + size;
	     at += method->name_parts[i++].iov_len)
		hash = hash__mix(hash, hash__bytes(at, method->name_parts[i].iov_len));
	return hash == method->hash;
}

const struct java_method *jvm__method(struct frame_walker *jvm, u64 address, u64 time)
{
	struct java_method *method = g_hash_table_lookup(jvm->methods, &address);
	bool replaces = method;

	if (!method || (method->freshness.checked_at < jvm->now && !is_unchanged(jvm, method))) {
		method = g_new0(struct java_method, 1);
		read_method(jvm, method, address);
		method->freshness = jvm__first_seen(jvm, replaces);
		if (!method->function) {
			java_method__free(method);
			return NULL;
		}
		g_hash_table_replace(jvm->methods, g_memdup2(&address, sizeof(address)), method);
		jvm->kept_size += sizeof(*method);
	}
	method->freshness.checked_at = jvm->now;
	return time >= method->freshness.valid_from ? method : NULL;
}

u32 jvm__frame(struct frame_walker *jvm, const struct java_method *method, s64 index, u32 host)
{
	return object_set__add_frame(jvm->process.objects, method->function,
				     line_at(jvm, method, index), host);
}
