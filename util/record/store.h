/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns records as the kernel gave them into records of the file, and counts them. */
#ifndef PERFSF_RECORD_STORE_H
#define PERFSF_RECORD_STORE_H

#include "util/record/destination.h"
#include "util/capture/events.h"
#include "util/record/summary.h"

struct store;

/* All three must outlive it. */
struct store *store__new(const struct events *events, struct destination *destination,
			 struct record_summary *summary, GError **err);
void store__free(struct store *store);
/* The header of the current file. */
struct recording *store__recording(const struct store *store);

/* Starts a file on the destination's descriptor. */
bool store__begin_file(struct store *store, GError **err);
bool store__end_file(struct store *store, GError **err);
/* Of the current file. */
u64 store__size(const struct store *store);

bool store__add_sample(struct store *store, const struct sample *sample, u16 misc, GError **err);
/* Any other record. Where sample.event is NULL, it has no sample_id_all fields yet. */
bool store__add_other(struct store *store, const struct record *record, GError **err);
/* Makes all that was added readable. */
bool store__flush(struct store *store, GError **err);

#endif
