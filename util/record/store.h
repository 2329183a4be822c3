/* SPDX-License-Identifier: GPL-2.0-only */
/* Writes the records of a capture to one file after another, and counts them. */
#ifndef PERFSF_RECORD_STORE_H
#define PERFSF_RECORD_STORE_H

#include "util/perfdata/record.h"
#include "util/object/object.h"
#include "util/record/destination.h"
#include "util/record/summary.h"

struct store;

/* @recording is the header of each file. All the arguments must outlive the store. */
struct store *store__new(struct recording *recording, const struct object_set *objects,
			 struct destination *destination, int compression_level,
			 struct record_summary *summary);
void store__free(struct store *store);

/* Starts a file on the destination's descriptor. */
bool store__begin_file(struct store *store, GError **err);
bool store__end_file(struct store *store, GError **err);
/* The size of the current file so far. */
u64 store__size(const struct store *store);

/*
 * Adds a record. One that is not a sample must have no sample_id_all fields. If it has no event
 * either, it gets the first.
 */
bool store__add(struct store *store, const struct record *record, GError **err);
/* Makes everything that was added readable. */
bool store__flush(struct store *store, GError **err);

#endif
