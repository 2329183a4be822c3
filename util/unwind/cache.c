// SPDX-License-Identifier: GPL-2.0-only
#include "util/unwind/cache.h"

#include "util/process/memory.h"

/* This much generated code is read before and after the pc. */
#define LIVE_CODE_BEFORE 1024
#define LIVE_CODE_AFTER 3072

struct unwinder *unwinder__new(struct unwind_tables *tables)
{
	struct unwinder *unwinder = g_new0(struct unwinder, 1);

	unwinder->tables = tables;
	lookup__init(&unwinder->lookup);
	return unwinder;
}

void unwinder__free(struct unwinder *unwinder)
{
	g_free(unwinder);
}

void unwinder__use_arch(struct unwinder *unwinder, const struct arch *arch)
{
	if (unwinder->arch)
		memset(unwinder, 0, offsetof(struct unwinder, recent_tables));
	unwinder->arch = arch;
}

struct object_tables *unwinder__tables(struct unwinder *unwinder, struct object *object)
{
	struct object_tables **slot = &unwinder->recent_tables[object->index % TABLES_CACHE_SIZE];

	if (!*slot || (*slot)->object != object)
		*slot = unwind_tables__get(unwinder->tables, object);
	return *slot;
}

static struct unwind_rule stop_rule(enum walk_stop stop)
{
	return (struct unwind_rule){ .kind = RULE_STOP, .stop = stop };
}

static struct unwind_rule find_rule(struct unwinder *unwinder, struct cache_key key,
				    enum table_order order)
{
	struct object_tables *tables = unwinder__tables(unwinder, key.object);
	u64 address;

	unwinder->lookup.row = NULL;
	if (tables->unusable)
		return stop_rule(tables->unusable);
	if (!tables->image)
		return (struct unwind_rule){ .kind = RULE_NO_TABLE, .source = WALK_FRAME_POINTER };
	if (tables->arch != unwinder->arch)
		return stop_rule(WALK_NO_FILE);
	if (!image__address_of(tables->image, key.offset, &address))
		return stop_rule(WALK_NO_RULE);
	lookup__find(&unwinder->lookup, tables, address, order);
	if (image__is_intact(tables->image))
		return lookup__rule(&unwinder->lookup);
	unwinder->lookup.row = NULL;
	return stop_rule(WALK_NO_FILE);
}

void unwinder__load_rule(struct unwinder *unwinder, struct cache_key key, struct cached_rule *slot)
{
	/*
	 * The displaced entry moves to the adjacent slot, so two addresses that collide both stay.
	 */
	struct cached_rule *neighbour = &unwinder->rules[(slot - unwinder->rules) ^ 1];
	struct cached_rule wanted = *neighbour;

	if (!cache_key__equal(wanted.key, key))
		wanted = (struct cached_rule){ key, find_rule(unwinder, key, SFRAME_FIRST) };
	if (slot->key.object)
		*neighbour = *slot;
	*slot = wanted;
}

const struct cached_row *unwinder__row(struct unwinder *unwinder, struct cache_key key,
				       enum table_order order)
{
	struct cached_row *slot = &unwinder->rows[order][cache_key__slot(key, ROW_CACHE_BITS)];

	if (cache_key__equal(slot->key, key))
		return slot;
	slot->key = key;
	slot->rule = find_rule(unwinder, key, order);
	if (unwinder->lookup.row) {
		slot->row = *unwinder->lookup.row;
		slot->sections = unwinder->lookup.sections;
	}
	return slot;
}

static bool sets_frame_pointer(struct lookup *lookup, struct object_tables *tables,
			       const struct machine_code *code, u64 address)
{
	lookup__find(lookup, tables, address, SFRAME_FIRST);
	return lookup->row && lookup->function_size != UINT64_MAX &&
	       tables->arch->sets_frame_pointer(code, lookup->function_start,
						lookup->function_start + lookup->function_size);
}

void code_shape__read(struct code_shape *shape, const struct arch *arch,
		      const struct machine_code *code, u64 address, bool after_call)
{
	if (!arch->frame_shape)
		return;
	shape->has_frame = arch->frame_shape(code, address, after_call, &shape->frame);
	if (!arch->has_link_register)
		shape->frame.ra_offset = -STACK_WORD;
}

/*
 * Where a function has not changed stacks yet, or has changed back, its instructions have shown it.
 */
static void ask_runtime(const struct code_table *table, u64 address, bool after_call,
			struct code_shape *shape)
{
	struct code_row row = table->ops->find_row(table, address - after_call);

	/* A runtime may make its outermost function the caller without a call. */
	shape->may_follow_call |= row.kind == CODE_ROW_OUTERMOST;
	if (row.kind == CODE_ROW_NONE ||
	    (shape->has_frame && !shape->frame.tentative && !shape->frame.from_fp))
		return;
	shape->end = row.kind == CODE_ROW_LEAVES_CALLERS && after_call ? STACK_ENDS : STACK_GOES_ON;
	shape->switches_stack = row.kind == CODE_ROW_SWITCHES_STACK;
	shape->is_opaque = !shape->switches_stack;
	shape->hides_caller = row.hides_caller;
	shape->has_frame = true;
	shape->frame = row.frame;
}

void code_shape__find(struct code_shape *shape, struct lookup *lookup, struct object_tables *tables,
		      u64 offset, bool after_call)
{
	const struct arch *arch = tables->arch;
	struct machine_code code;
	u64 address;

	*shape = (struct code_shape){ .may_follow_call = true };
	if (!tables->image || !arch->frame_shape ||
	    !image__address_of(tables->image, offset, &address))
		return;
	code = image__code(tables->image, address - after_call);
	shape->has_code = true;
	code_shape__read(shape, arch, &code, address, after_call);
	shape->may_follow_call = arch->follows_call(&code, address);
	if (after_call && arch->stack_end)
		shape->end = arch->stack_end(&code, address, shape->has_frame);
	if (tables->code_table)
		ask_runtime(tables->code_table, address, after_call, shape);
	if (after_call && arch->sets_frame_pointer)
		shape->sets_frame_pointer = sets_frame_pointer(lookup, tables, &code, address - 1);
}

const struct code_shape *unwinder__shape(struct unwinder *unwinder, struct cache_key key,
					 bool after_call)
{
	struct cached_shape *slot =
		&unwinder->shapes[after_call][cache_key__slot(key, SHAPE_CACHE_BITS)];

	if (cache_key__equal(slot->key, key))
		return &slot->code;
	slot->key = key;
	code_shape__find(&slot->code, &unwinder->lookup, unwinder__tables(unwinder, key.object),
			 key.offset, after_call);
	return &slot->code;
}

struct code_shape unwinder__live_shape(struct unwinder *unwinder, pid_t pid,
				       const struct mapping *map, u64 pc)
{
	struct code_shape result = { .may_follow_call = true };
	u8 bytes[LIVE_CODE_BEFORE + LIVE_CODE_AFTER];
	u64 start = pc - MIN(pc - map->start, LIVE_CODE_BEFORE);
	size_t size = process__read_some(pid, start, bytes, MIN(map->end - start, sizeof(bytes)));
	struct machine_code code = { { bytes, size }, start };

	code_shape__read(&result, unwinder->arch, &code, pc, false);
	return result;
}

s32 unwinder__frame_pointer_distance(struct unwinder *unwinder, struct cache_key key)
{
	struct object_tables *tables = unwinder__tables(unwinder, key.object);
	struct lookup *lookup = &unwinder->lookup;
	struct machine_code code;
	u64 address;

	if (!tables->image || !tables->arch->frame_pointer_distance ||
	    !image__address_of(tables->image, key.offset, &address))
		return -1;
	lookup__find(lookup, tables, address, DWARF_FIRST);
	if (!lookup->row || lookup->function_size == UINT64_MAX)
		return -1;
	code = image__code(tables->image, address);
	return tables->arch->frame_pointer_distance(&code, lookup->function_start,
						    lookup->function_start + lookup->function_size);
}

bool unwinder__may_be_in_exec(struct unwinder *unwinder, struct cache_key key)
{
	const struct image *image = unwinder__tables(unwinder, key.object)->image;
	struct bytes call = unwinder->arch->exec_instruction;

	return image && key.offset >= call.size && key.offset <= image->file.size &&
	       !memcmp(image->file.data + key.offset - call.size, call.data, call.size);
}

const struct unwind_rule *unwinder__rule_at(struct unwinder *unwinder, const struct mapping *map,
					    u64 address)
{
	return unwinder__rule(unwinder,
			      (struct cache_key){ map->object, mapping__offset_of(map, address) });
}
