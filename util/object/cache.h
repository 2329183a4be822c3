/* SPDX-License-Identifier: GPL-2.0-only */
/* Stores the files that a recording needs in the build-id cache, which is laid out like perf's. */
#ifndef PERFSF_OBJECT_CACHE_H
#define PERFSF_OBJECT_CACHE_H

#include "util/base/intern.h"
#include "util/object/object.h"

/*
 * Stores the file or vDSO of an object of a live set, or the symbols of the kernel or a module.
 * Little is done if the entry exists already. Storing the kernel reads kallsyms, which is slow, so
 * leave it out if no sample hit it. An object with nothing to store succeeds.
 */
bool cache__store(struct object *object, GError **err);

/*
 * Stores the map files and jitdump files of a live set's processes, once they have ended. Each is
 * passed to @stored, and must be written to the build-id header for readers to find it.
 */
bool cache__store_jit_files(struct object_set *set,
			    void (*stored)(const char *path, struct build_id id, void *context),
			    void *context, GError **err);

/*
 * Writes the files that name the code of @object to an archive. Skips entries whose names are in
 * @written, and adds the other names to it. Returns false if no file was found.
 */
bool cache__write_to_archive(struct object *object, FILE *archive, struct string_pool *written);

#endif
