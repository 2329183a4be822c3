// SPDX-License-Identifier: GPL-2.0-only
/*
 * The table of features must follow the data, so each flush moves it. The features themselves
 * may be anywhere: until the end, the table points at copies that lie before the data.
 */
#include "util/perfdata/writer.h"

#include <unistd.h>
#include <zstd.h>

#include "util/base/file.h"
#include "util/perfdata/header.h"
#include "util/perfdata/writer-features.h"

#define FLUSH_SIZE (512 << 10)
/* Even if it does not compress, this much fits in one record. */
#define COMPRESSED_PIECE 61440
#define COMPRESSION_ZSTD 1

struct file_section {
	u64 offset, size;
};

struct file_header {
	u64 magic, size, attr_size;
	struct file_section attrs, data, event_types;
	u64 features[NR_FEATURES / 64];
};

struct writer {
	const struct recording *recording;
	struct writer_options options;
	/* The header as it is in the file now. For a pipe, only data.size is used. */
	struct file_header header;
	/* The table that follows the data. */
	struct write_buffer table;
	/* Records as they will be written, and those that are still to be compressed. */
	struct write_buffer ready, plain;
	ZSTD_CCtx *zstd;
	u64 plain_total, compressed_total;
	/* Bytes of records since the last flush, before compression. */
	size_t unflushed;
};

static void encode_feature(const struct writer *writer, enum feature feature,
			   struct write_buffer *out)
{
	u32 ratio = writer->plain_total / MAX(writer->compressed_total, 1);
	const u32 compression[] = { 0, COMPRESSION_ZSTD, writer->options.compression_level, ratio,
				    2 * MAX_RECORD_SIZE + 2 };

	if (feature == FEATURE_COMPRESSED && writer->zstd)
		write_buffer__put(out, compression, sizeof(compression));
	else
		feature__encode(writer->recording, feature, out);
}

/* The offsets that go into @table count from the start of @features. */
static void encode_features(struct writer *writer, struct write_buffer *features,
			    struct write_buffer *table, u64 *present)
{
	for (unsigned int feature = FEATURE_TRACING_DATA; feature < NR_FEATURES; feature++) {
		size_t start = features->nr;

		encode_feature(writer, feature, features);
		/* The flag for branch stacks has no content. */
		if (features->nr == start &&
		    (feature != FEATURE_BRANCH_STACK || !writer->recording->features[feature].data))
			continue;
		present[feature / 64] |= UINT64_C(1) << (feature % 64);
		write_buffer__put_value(table, struct file_section, start, features->nr - start);
		write_buffer__pad(features, 0);
	}
}

static void relocate(struct write_buffer *table, u64 offset)
{
	struct file_section *sections = (struct file_section *)table->at;

	for (size_t i = 0; i < table->nr / sizeof(*sections); i++)
		sections[i].offset += offset;
}

static bool write_at(const struct writer *writer, u64 offset, const void *data, size_t size)
{
	return lseek(writer->options.fd, offset, SEEK_SET) >= 0 &&
	       file__write_all(writer->options.fd, data, size);
}

static bool fail_write(const struct writer *writer, GError **err)
{
	return fail_errno(err, "cannot write %s", writer->options.name);
}

static void put_attrs(struct writer *writer, struct write_buffer *out)
{
	u64 ids_offset = out->nr;

	vec__for_each(event, &writer->recording->events)
		write_buffer__put(out, (*event)->ids.at, (*event)->ids.nr * sizeof(u64));
	writer->header.attrs.offset = out->nr;
	vec__for_each(event, &writer->recording->events) {
		struct perf_event_attr attr = feature__sized_attr(&(*event)->attr);
		u64 ids_size = (*event)->ids.nr * sizeof(u64);

		write_buffer__put(out, &attr, sizeof(attr));
		write_buffer__put_value(out, struct file_section, ids_offset, ids_size);
		ids_offset += ids_size;
	}
	writer->header.attrs.size = out->nr - writer->header.attrs.offset;
}

static bool start_file(struct writer *writer, GError **err)
{
	struct file_header *header = &writer->header;
	AUTO_WRITE_BUFFER features = {};
	AUTO_WRITE_BUFFER out = {};

	encode_features(writer, &features, &writer->table, header->features);
	header->magic = PERF_DATA_MAGIC;
	header->size = sizeof(*header);
	header->attr_size = sizeof(struct perf_event_attr) + sizeof(struct file_section);
	write_buffer__put(&out, header, sizeof(*header));
	put_attrs(writer, &out);
	relocate(&writer->table, out.nr);
	write_buffer__append(&out, &features);
	header->data.offset = out.nr;
	write_buffer__append(&out, &writer->table);
	if (out.failed)
		return fail_memory(err);
	memcpy(out.at, header, sizeof(*header));
	return write_at(writer, 0, out.at, out.nr) || fail_write(writer, err);
}

/*
 * Writes the ready bytes, which end with a table, over the old table, and then writes @header. The
 * part that makes the file longer goes first, because it may fail on a full disk. While the old
 * table is being overwritten, the header lists no features.
 */
static bool commit(struct writer *writer, const struct file_header *header, GError **err)
{
	u64 end = writer->header.data.offset + writer->header.data.size;
	size_t overlap = MIN(writer->table.nr, writer->ready.nr);
	struct file_header bare = writer->header;
	const u8 *bytes = writer->ready.at;

	if (writer->ready.failed)
		return fail_memory(err);
	if (!write_at(writer, end + overlap, bytes + overlap, writer->ready.nr - overlap)) {
		fail_write(writer, err);
		(void)!ftruncate(writer->options.fd, end + writer->table.nr);
		return false;
	}
	memset(bare.features, 0, sizeof(bare.features));
	if (!write_at(writer, 0, &bare, sizeof(bare)) || !write_at(writer, end, bytes, overlap) ||
	    !write_at(writer, 0, header, sizeof(*header)))
		return fail_write(writer, err);
	writer->header = *header;
	writer->ready.nr = 0;
	return true;
}

static bool flush_file(struct writer *writer, GError **err)
{
	struct file_header header = writer->header;

	header.data.size += writer->ready.nr;
	write_buffer__put(&writer->ready, writer->table.at, writer->table.nr);
	return commit(writer, &header, err);
}

static bool finish_file(struct writer *writer, GError **err)
{
	struct file_header header = writer->header;
	AUTO_WRITE_BUFFER features = {};

	memset(header.features, 0, sizeof(header.features));
	encode_features(writer, &features, &writer->ready, header.features);
	relocate(&writer->ready, header.data.offset + header.data.size + writer->ready.nr);
	write_buffer__append(&writer->ready, &features);
	return commit(writer, &header, err);
}

static bool flush_pipe(struct writer *writer, GError **err)
{
	const struct writer_options *to = &writer->options;

	if (writer->ready.failed)
		return fail_memory(err);
	if (to->send && !to->send(to->context, writer->ready.at, writer->ready.nr, err))
		return false;
	if (!to->send && !file__write_all(to->fd, writer->ready.at, writer->ready.nr))
		return fail_write(writer, err);
	writer->header.data.size += writer->ready.nr;
	writer->ready.nr = 0;
	return true;
}

/* Adds a record of two parts. False, and nothing is added, if it is too large. */
static bool put_record(struct writer *writer, struct perf_event_header header, struct bytes head,
		       struct bytes tail)
{
	size_t size = sizeof(header) + head.size + tail.size, start = writer->ready.nr;

	size += -size % sizeof(u64);
	if (size > MAX_RECORD_SIZE)
		return false;
	header.size = size;
	write_buffer__put(&writer->ready, &header, sizeof(header));
	write_buffer__put(&writer->ready, head.data, head.size);
	write_buffer__put(&writer->ready, tail.data, tail.size);
	write_buffer__pad(&writer->ready, start);
	return true;
}

#define HEADER(kind) ((struct perf_event_header){ .type = PERF_RECORD_##kind })
#define BYTES(pointer, size) ((struct bytes){ (const u8 *)(pointer), size })

static bool put_pipe_event(struct writer *writer, const struct event *event, GError **err)
{
	struct perf_event_attr attr = feature__sized_attr(&event->attr);

	return put_record(writer, HEADER(HEADER_ATTR), BYTES(&attr, sizeof(attr)),
			  BYTES(event->ids.at, event->ids.nr * sizeof(u64))) ||
	       fail(err, "%s is open on too many threads and CPUs for a pipe: write to a file",
		    event->name);
}

static void warn_too_large(const struct writer *writer, const char *what)
{
	diag__warn(
		writer->options.diag,
		"%s is left out, because a pipe's records end at 64 KiB: write to a file to keep it",
		what);
}

/* In a pipe, perf takes names from these records, and not from the feature. */
static void put_pipe_name(struct writer *writer, const struct event *event)
{
	const u64 update[] = { PERF_EVENT_UPDATE__NAME, event->ids.nr ? event->ids.at[0] : 0 };

	if (event->ids.nr &&
	    !put_record(writer, HEADER(EVENT_UPDATE), BYTES(update, sizeof(update)),
			BYTES(event->name, strlen(event->name) + 1)))
		warn_too_large(writer, "the name of an event");
}

static void put_pipe_feature(struct writer *writer, u64 feature)
{
	AUTO_WRITE_BUFFER content = {};
	g_autofree char *name = NULL;

	encode_feature(writer, feature, &content);
	writer->ready.failed |= content.failed;
	if (!content.nr ||
	    put_record(writer, HEADER(HEADER_FEATURE), BYTES(&feature, sizeof(feature)),
		       BYTES(content.at, content.nr)))
		return;
	/* Each event has records of its own, which say the same. */
	if (feature == FEATURE_EVENT_DESC)
		return;
	name = g_strdup_printf("the header's feature %" PRIu64, feature);
	warn_too_large(writer, feature == FEATURE_CMDLINE ? "the command line" : name);
}

static void put_pipe_tracing_data(struct writer *writer, struct bytes data)
{
	const u32 size[] = { data.size + -data.size % sizeof(u64), 0 };

	if (!data.size)
		return;
	put_record(writer, HEADER(HEADER_TRACING_DATA), BYTES(size, sizeof(size)), BYTES(NULL, 0));
	write_buffer__put(&writer->ready, data.data, data.size);
	write_buffer__pad(&writer->ready, 0);
}

static void put_pipe_build_ids(struct writer *writer)
{
	AUTO_WRITE_BUFFER entries = {};
	struct perf_event_header header;

	encode_feature(writer, FEATURE_BUILD_ID, &entries);
	writer->ready.failed |= entries.failed;
	for (size_t at = 0; !entries.failed && at < entries.nr; at += header.size) {
		memcpy(&header, entries.at + at, sizeof(header));
		header.type = PERF_RECORD_HEADER_BUILD_ID;
		put_record(writer, header,
			   BYTES(entries.at + at + sizeof(header), header.size - sizeof(header)),
			   BYTES(NULL, 0));
	}
}

static bool start_pipe(struct writer *writer, GError **err)
{
	const u64 header[] = { PERF_DATA_MAGIC, PIPE_HEADER_SIZE };

	write_buffer__put(&writer->ready, header, sizeof(header));
	vec__for_each(event, &writer->recording->events)
		if (!put_pipe_event(writer, *event, err))
			return false;
	/* perf refuses a pipe that has a feature newer than itself. */
	for (u64 feature = FEATURE_HOSTNAME; feature <= FEATURE_CLOCK_DATA; feature++)
		put_pipe_feature(writer, feature);
	vec__for_each(event, &writer->recording->events)
		put_pipe_name(writer, *event);
	put_pipe_tracing_data(writer, writer->recording->features[FEATURE_TRACING_DATA]);
	put_pipe_build_ids(writer);
	return flush_pipe(writer, err);
}

static bool start_compression(struct writer *writer, GError **err)
{
	if (!writer->options.compression_level)
		return true;
	writer->zstd = ZSTD_createCCtx();
	if (!writer->zstd)
		return fail_memory(err);
	ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_compressionLevel,
			       writer->options.compression_level);
	return true;
}

struct writer *writer__new(const struct recording *recording, const struct writer_options *options,
			   GError **err)
{
	AUTO(writer) *writer = g_new0(struct writer, 1);

	writer->recording = recording;
	writer->options = *options;
	writer->options.name = g_strdup(options->name);
	if (!start_compression(writer, err) ||
	    !(options->pipe ? start_pipe(writer, err) : start_file(writer, err)))
		return NULL;
	return g_steal_pointer(&writer);
}

void writer__free(struct writer *writer)
{
	ZSTD_freeCCtx(writer->zstd);
	write_buffer__release(&writer->table);
	write_buffer__release(&writer->ready);
	write_buffer__release(&writer->plain);
	g_free((char *)writer->options.name);
	g_free(writer);
}

/* One zstd stream runs across all pieces. Unlike other records, these cannot be padded. */
static bool compress_piece(struct writer *writer, const u8 *data, size_t size, GError **err)
{
	struct perf_event_header header = HEADER(COMPRESSED);
	u8 compressed[MAX_RECORD_SIZE - sizeof(header)];
	ZSTD_outBuffer out = { compressed, sizeof(compressed) };
	ZSTD_inBuffer in = { data, size };
	size_t left = ZSTD_compressStream2(writer->zstd, &out, &in, ZSTD_e_flush);

	if (left)
		return fail(err, "cannot compress %s: %s", writer->options.name,
			    ZSTD_getErrorName(left));
	header.size = sizeof(header) + out.pos;
	write_buffer__put(&writer->ready, &header, sizeof(header));
	write_buffer__put(&writer->ready, compressed, out.pos);
	writer->plain_total += size;
	writer->compressed_total += header.size;
	return true;
}

static bool compress(struct writer *writer, GError **err)
{
	struct write_buffer *plain = &writer->plain;

	if (plain->failed)
		return fail_memory(err);
	for (size_t at = 0; at < plain->nr; at += COMPRESSED_PIECE)
		if (!compress_piece(writer, plain->at + at, MIN(COMPRESSED_PIECE, plain->nr - at),
				    err))
			return false;
	plain->nr = 0;
	return true;
}

bool writer__add(struct writer *writer, const union perf_event *record, GError **err)
{
	/* As in perf's files, only the kernel's records are compressed. */
	bool compressed = writer->zstd && record->header.type < PERF_RECORD_USER_TYPE_START;

	if ((!compressed || writer->plain.nr + record->header.size > COMPRESSED_PIECE) &&
	    !compress(writer, err))
		return false;
	write_buffer__put(compressed ? &writer->plain : &writer->ready, record,
			  record->header.size);
	writer->unflushed += record->header.size;
	return writer->unflushed < FLUSH_SIZE || writer__flush(writer, err);
}

bool writer__flush(struct writer *writer, GError **err)
{
	if (!writer->unflushed)
		return true;
	if (!compress(writer, err))
		return false;
	put_record(writer, HEADER(FINISHED_ROUND), BYTES(NULL, 0), BYTES(NULL, 0));
	writer->unflushed = 0;
	return writer->options.pipe ? flush_pipe(writer, err) : flush_file(writer, err);
}

bool writer__finish(struct writer *writer, GError **err)
{
	if (!writer__flush(writer, err))
		return false;
	if (!writer->options.pipe)
		return finish_file(writer, err);
	put_pipe_build_ids(writer);
	return flush_pipe(writer, err);
}

u64 writer__size(const struct writer *writer)
{
	return writer->header.data.offset + writer->header.data.size + writer->ready.nr +
	       writer->plain.nr;
}
