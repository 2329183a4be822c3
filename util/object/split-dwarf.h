/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the files of an object that was built with -gsplit-dwarf, and puts them into archives. */
#ifndef PERFSF_OBJECT_SPLIT_DWARF_H
#define PERFSF_OBJECT_SPLIT_DWARF_H

#include <stdio.h>

#include "util/base/intern.h"
#include "util/object/object.h"

/* How a skeleton unit refers to its .dwo file. */
struct dwo_reference {
	u64 id;
	const char *directory, *name;
};

/*
 * Returns a candidate for the file of @dwo, or for the object's .dwp package if @dwo is NULL. The
 * caller checks it and frees it. *@position starts at 0, and NULL ends the candidates.
 */
struct image *object__next_split_file(struct object *object, const struct dwo_reference *dwo,
				      u32 *position);
/* Writes @image where that search looks first, unless its name is in @written. */
void object__archive_split_file(struct object *object, const struct dwo_reference *dwo,
				const struct image *image, FILE *archive,
				struct string_pool *written);

#endif
