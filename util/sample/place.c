// SPDX-License-Identifier: GPL-2.0-only
#include "util/sample/place.h"

#include "util/object/script-frames.h"

struct place_names place__names(const struct place *place, struct symbolizer *symbolizer, u64 time,
				unsigned int detail)
{
	struct place_names names = { .address = place->lookup };

	if (!place->object)
		return names;
	names.address = object__address(place->object, place->lookup);
	names.function = symbolizer__function(symbolizer, place->object, place->lookup, time);
	if (place->object->kind == OBJECT_SCRIPT)
		names.address =
			object_set__frame(object__set(place->object), place->lookup)->address;
	else if (names.function)
		names.offset =
			names.address - names.function->start + (place->offset - place->lookup);
	if (detail)
		names.frames =
			symbolizer__source(symbolizer, place->object, place->lookup, time, detail);
	return names;
}
