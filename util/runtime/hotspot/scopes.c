// SPDX-License-Identifier: GPL-2.0-only
/*
 * A compiled method lists places in its code, in order. Each leads to a scope: a method, a bytecode
 * index, and the scope that it is inlined into.
 */
#include "util/runtime/hotspot/jvm.h"

#define MAX_PLACES (1 << 20)
#define MAX_SCOPE_SIZE 15
/*
 * Only calls and safepoints are places. Code further than this before one may be another method's.
 */
#define MAX_PLACE_DISTANCE 2048

struct debug_data {
	u64 places, nr_places, scopes, metadata;
};

struct java_scopes {
	/* The innermost comes first. */
	struct {
		u64 method;
		s64 index;
	} at[MAX_SCRIPT_INLINING];
	u32 nr;
};

/* The data lay in the blob until JDK 22, and then moved out of it in two steps. */
static struct debug_data find_data(const struct frame_walker *jvm, const struct code_blob *blob)
{
	const struct jvm_layout *layout = &jvm->layout;
	u64 outside = code_blob__field(blob, layout->immutable_data, sizeof(u64));
	u64 base = layout->immutable_data != -1 ? outside : blob->address;
	struct debug_data data = {
		.places = base + code_blob__field(blob, layout->places, sizeof(u32)),
		.scopes = (u64)code_blob__field(blob, layout->scopes, sizeof(u64)) ?:
				  base + code_blob__field(blob, layout->scopes_offset, sizeof(u32)),
	};
	u64 end = data.scopes;

	if (layout->immutable_data == -1) {
		end = base + code_blob__field(blob, layout->places_end, sizeof(u32));
		data.metadata = base + code_blob__field(blob, layout->metadata, sizeof(u32));
	} else if (layout->blob_mutable_data == -1) {
		data.metadata = blob->address +
				code_blob__field(blob, layout->blob_data_offset, sizeof(u32)) +
				(u16)code_blob__field(blob, layout->metadata, sizeof(u16));
	} else {
		data.metadata = code_blob__field(blob, layout->blob_mutable_data, sizeof(u64)) +
				code_blob__field(blob, layout->blob_relocation_size, sizeof(u32));
	}
	data.nr_places = MIN((end - data.places) / (u64)MAX(layout->place_size, 1), MAX_PLACES);
	return data;
}

static s32 place_field(struct frame_walker *jvm, const struct debug_data *data, u64 index,
		       s64 field)
{
	if (index >= data->nr_places)
		return 0;
	return (s32)jvm__number(jvm, data->places + index * jvm->layout.place_size + field, 4);
}

/* Returns the number of places before @offset. */
static u64 count_places(struct frame_walker *jvm, const struct debug_data *data, s64 offset)
{
	u64 low = 0, high = data->nr_places;

	while (low < high) {
		u64 middle = low + (high - low) / 2;

		if (place_field(jvm, data, middle, jvm->layout.place_pc) < offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* The result is empty if the place has no scope. */
static void read_scopes(struct frame_walker *jvm, const struct debug_data *data, u64 place,
			struct java_scopes *scopes)
{
	u32 next = place_field(jvm, data, place, jvm->layout.place_scope);

	for (scopes->nr = 0; next && scopes->nr < ARRAY_SIZE(scopes->at); scopes->nr++) {
		u8 bytes[MAX_SCOPE_SIZE] = {};
		struct cursor stream = cursor__make(bytes, sizeof(bytes), false);
		u64 method;

		process__read_some(jvm->process.pid, data->scopes + next, bytes, sizeof(bytes));
		next = jvm__take_number(jvm, &stream);
		method = jvm__take_number(jvm, &stream);
		scopes->at[scopes->nr].method =
			jvm__pointer(jvm, data->metadata + (method - 1) * sizeof(u64));
		/* The entry of a method has the index -1, and is given its first line. */
		scopes->at[scopes->nr].index = jvm__take_number(jvm, &stream);
		scopes->at[scopes->nr].index -= !!scopes->at[scopes->nr].index;
	}
}

/* Keeps the outer scopes that @other has too. The innermost of those may be on any line. */
static void keep_common(struct java_scopes *scopes, const struct java_scopes *other)
{
	u32 common = 0;

	while (common < MIN(scopes->nr, other->nr) &&
	       scopes->at[scopes->nr - 1 - common].method ==
		       other->at[other->nr - 1 - common].method) {
		common++;
		if (scopes->at[scopes->nr - common].index != other->at[other->nr - common].index) {
			scopes->at[scopes->nr - common].index = -1;
			break;
		}
	}
	memmove(scopes->at, scopes->at + scopes->nr - common, common * sizeof(*scopes->at));
	scopes->nr = common;
}

static void find_scopes(struct frame_walker *jvm, const struct code_blob *blob, u64 pc, bool exact,
			struct java_scopes *scopes)
{
	struct debug_data data = find_data(jvm, blob);
	s64 offset = (s32)(pc - jvm__code_start(jvm, blob));
	u64 place = count_places(jvm, &data, offset + exact);
	s64 distance = place_field(jvm, &data, place, jvm->layout.place_pc) - offset;
	struct java_scopes before;

	read_scopes(jvm, &data, place, scopes);
	if (distance >= 0 && distance <= MAX_PLACE_DISTANCE)
		return;
	read_scopes(jvm, &data, place - 1, &before);
	keep_common(scopes, &before);
}

u32 jvm__name_compiled(struct frame_walker *jvm, const struct code_blob *blob, u64 pc, bool exact,
		       u64 time)
{
	u64 own = code_blob__field(blob, jvm->layout.method, sizeof(u64));
	struct java_scopes scopes;
	u32 frame = NO_ID;

	find_scopes(jvm, blob, pc, exact, &scopes);
	if (!scopes.nr || (own && scopes.at[scopes.nr - 1].method != own))
		scopes = (struct java_scopes){ { { own, -1 } }, 1 };
	while (scopes.nr--) {
		const struct java_method *method =
			jvm__method(jvm, scopes.at[scopes.nr].method, time);

		if (!method)
			return NO_ID;
		frame = jvm__frame(jvm, method, scopes.at[scopes.nr].index, frame);
		if (frame == NO_ID)
			break;
	}
	return frame;
}
