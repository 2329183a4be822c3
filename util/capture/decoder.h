/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The step before the resolver. It parses the records of raw batches, drops duplicates, and adds
 * the records that the kernel does not write: those of what was running before we looked.
 */
#ifndef PERFSF_CAPTURE_DECODER_H
#define PERFSF_CAPTURE_DECODER_H

#include "util/capture/blocked-thread.h"
#include "util/capture/duplicates.h"
#include "util/capture/heap-decoder.h"
#include "util/capture/privileged.h"
#include "util/capture/recovery.h"
#include "util/capture/short-threads.h"
#include "util/capture/traced.h"
#include "util/capture/wakes.h"
#include "util/object/running-kernel.h"
#include "util/stream/raw-batch.h"

/* Start with zeros and the public fields. */
struct capture_decoder {
	const struct events *events;
	struct capture_stats *stats;
	struct object_set *objects;
	/* The resolver's machine, which has seen every record that was given out. */
	struct machine *machine;
	struct wakes *wakes;

	/* Private. */
	struct duplicate_filter duplicates;
	struct short_threads short_threads;
	struct mapping_recovery recovery;
	struct privilege_watch privileges;
	struct interpreters interpreters;
	struct traced_threads traced;
	struct unread_waits unread;
	struct heap_decoder heap;
	/* The records that are ready, and how many of them have been given out. */
	VEC(struct record) ready;
	u32 given;
	/* The index of the next record of the raw batch. */
	u32 position;
	/* Holds the records that we made, until the next raw batch begins. */
	struct arena arena;
	bool batch_ended;
	struct module_watch modules;
	bool modules_checked;
};

/* Call this once the public fields are set. */
void capture_decoder__prepare(struct capture_decoder *decoder);
void capture_decoder__release(struct capture_decoder *decoder);

/* Makes the first records: the kernel, the running targets, and the name of @workload. */
bool capture_decoder__describe_targets(struct capture_decoder *decoder, pid_t workload,
				       GError **err);
/* The next() of a live record source. Records that are not samples lose their trailing ids. */
bool capture_decoder__next(void *context, struct raw_batch *input, struct record *record,
			   GError **err);
/*
 * Gives @sink the records that describe the kernel, and the threads and mappings as they are now.
 */
bool capture_decoder__describe_state(const struct capture_decoder *decoder, record_sink *sink,
				     void *context, GError **err);
/* This is the note_process() of a struct record_source. */
void capture_decoder__note_process(void *context, struct process *process, bool has_ended);

#endif
