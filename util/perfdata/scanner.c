// SPDX-License-Identifier: GPL-2.0-only
#include "util/perfdata/scanner.h"

#include <zstd.h>

#include "util/base/cursor.h"
#include "util/base/limits.h"

#define HEADER_SIZE sizeof(struct perf_event_header)
#define PLAIN_SIZE (256 << 10)
#define PREFETCH_RECORDS 6
#define PREFETCH_LINES 2
#define MAX_TRACING_DATA (256 << 20)

struct scanner {
	struct source *source;
	bool swapped;
	bool streaming;
	u64 offset, next_offset, end;
	/* When reading a pipe, this holds the last record and any data that follows it. */
	VEC(u8) buffer;

	ZSTD_DStream *zstd;
	ZSTD_inBuffer packed;
	/* The decompressor filled its output, and may hold more. */
	bool more_plain;
	u8 *plain;
	size_t plain_start, plain_end;
	u64 packed_total, plain_total;
};

struct scanner *scanner__new(struct source *source, const struct data_section *data, bool swapped)
{
	struct scanner *scanner = g_new(struct scanner, 1);

	*scanner = (struct scanner){
		.source = source,
		.swapped = swapped,
		.streaming = !data,
		.next_offset = data ? data->offset : PIPE_HEADER_SIZE,
		.end = data ? data->offset + data->size : 0,
	};
	return scanner;
}

void scanner__free(struct scanner *scanner)
{
	if (!scanner)
		return;
	ZSTD_freeDStream(scanner->zstd);
	vec__release(&scanner->buffer);
	g_free(scanner->plain);
	g_free(scanner);
}

u64 scanner__offset(const struct scanner *scanner)
{
	return scanner->offset;
}

void scanner__warn_of_end(const struct scanner *scanner, enum scan_result result, struct diag *diag)
{
	const char *name = scanner->source->name;

	if (result == SCAN_DAMAGED)
		diag__warn(diag,
			   "%s is damaged at byte %" PRIu64 "; the samples before that are shown",
			   name, scanner->offset);
	else if (result == SCAN_CUT_SHORT)
		diag__warn(
			diag,
			"%s is cut short, or its recorder did not finish; its complete samples are shown",
			name);
}

static struct perf_event_header decode_header(const struct scanner *scanner, const u8 *bytes)
{
	struct cursor cursor = cursor__make(bytes, HEADER_SIZE, scanner->swapped);
	struct perf_event_header header;

	header.type = cursor__u32(&cursor);
	header.misc = cursor__u16(&cursor);
	header.size = cursor__u16(&cursor);
	return header;
}

static struct cursor body_of(const struct scanner *scanner, const struct scanned *record)
{
	return cursor__make(record->bytes + HEADER_SIZE, record->header.size - HEADER_SIZE,
			    scanner->swapped);
}

/* Extends the current record by @size bytes of the input. */
static enum scan_result extend(struct scanner *scanner, struct scanned *record, u64 size,
			       GError **err)
{
	u64 got = MIN(size, scanner->end - scanner->next_offset);

	if (scanner->streaming) {
		ssize_t result;

		if (!vec__reserve(&scanner->buffer, scanner->buffer.nr + size)) {
			fail_memory(err);
			return SCAN_ERROR;
		}
		result = source__read(scanner->source, scanner->buffer.at + scanner->buffer.nr,
				      size, err);
		if (result < 0)
			return SCAN_ERROR;
		got = result;
		scanner->buffer.nr += got;
	}
	record->bytes = scanner->streaming ? scanner->buffer.at :
					     scanner->source->all.data + scanner->offset;
	scanner->next_offset += got;
	if (got == size)
		return SCAN_RECORD;
	return scanner->next_offset == scanner->offset ? SCAN_END : SCAN_CUT_SHORT;
}

static enum scan_result take_tracing_data(struct scanner *scanner, struct scanned *record,
					  GError **err)
{
	struct cursor body = body_of(scanner, record);
	u32 size = cursor__u32(&body);
	enum scan_result result =
		size > MAX_TRACING_DATA ? SCAN_DAMAGED : extend(scanner, record, size, err);

	record->payload = (struct bytes){ record->bytes + record->header.size, size };
	return result;
}

static enum scan_result skip_hardware_trace(struct scanner *scanner, struct scanned *record,
					    GError **err)
{
	struct cursor body = body_of(scanner, record);
	enum scan_result result = SCAN_RECORD;

	for (u64 left = cursor__u64(&body), step; left && result == SCAN_RECORD; left -= step) {
		step = MIN(left, PLAIN_SIZE);
		scanner->buffer.nr = MIN(scanner->buffer.nr, record->header.size);
		result = extend(scanner, record, step, err);
	}
	return result;
}

static enum scan_result begin_unpacking(struct scanner *scanner, const struct scanned *record)
{
	struct cursor body = body_of(scanner, record);

	if (record->header.type == RECORD_COMPRESSED2)
		body = cursor__split(&body, cursor__u64(&body));
	if (!scanner->plain) {
		scanner->zstd = ZSTD_createDStream();
		scanner->plain = g_malloc(PLAIN_SIZE);
	}
	scanner->packed = (ZSTD_inBuffer){ body.at, cursor__left(&body) };
	scanner->packed_total += cursor__left(&body);
	return body.overrun || !scanner->zstd ? SCAN_DAMAGED : SCAN_RECORD;
}

/*
 * Stack copies lie pages apart, which is too far for the CPU to prefetch by itself. Most have the
 * same size, so the next ones can be predicted.
 */
static void prefetch_ahead(const struct scanner *scanner, size_t size)
{
	u64 guess = scanner->offset + PREFETCH_RECORDS * size;

	for (int line = -1; line < PREFETCH_LINES && guess + size < scanner->end; line++)
		prefetch(scanner->source->all.data + guess + line * CACHE_LINE);
}

static enum scan_result next_outer(struct scanner *scanner, struct scanned *record, GError **err)
{
	enum scan_result result;

	scanner->offset = scanner->next_offset;
	scanner->buffer.nr = 0;
	result = extend(scanner, record, HEADER_SIZE, err);
	if (result != SCAN_RECORD)
		return result;
	record->header = decode_header(scanner, record->bytes);
	if (record->header.size < HEADER_SIZE)
		return SCAN_DAMAGED;
	/* If the file were rewritten now, a record near its end could reach past the mapping. */
	record->in_place = !scanner->streaming &&
			   scanner->offset + MAX_RECORD_SIZE < scanner->source->all.size;
	if (record->in_place && record->header.size > PREFETCH_LINES * CACHE_LINE * 2)
		prefetch_ahead(scanner, record->header.size);
	result = extend(scanner, record, record->header.size - HEADER_SIZE, err);
	if (result != SCAN_RECORD)
		return result;

	switch (record->header.type) {
	case PERF_RECORD_HEADER_TRACING_DATA:
		return take_tracing_data(scanner, record, err);
	case PERF_RECORD_AUXTRACE:
		return skip_hardware_trace(scanner, record, err);
	case PERF_RECORD_COMPRESSED:
	case RECORD_COMPRESSED2:
		return begin_unpacking(scanner, record);
	default:
		return SCAN_RECORD;
	}
}

/* One zstd stream runs across the compressed records, and a record may span two of them. */
static enum scan_result decompress(struct scanner *scanner, GError **err)
{
	size_t kept = scanner->plain_end - scanner->plain_start;
	ZSTD_outBuffer out = { scanner->plain, PLAIN_SIZE, kept };

	memmove(scanner->plain, scanner->plain + scanner->plain_start, kept);
	if (ZSTD_isError(ZSTD_decompressStream(scanner->zstd, &out, &scanner->packed)))
		return SCAN_DAMAGED;
	scanner->plain_start = 0;
	scanner->plain_end = out.pos;
	scanner->more_plain = out.pos == out.size;
	scanner->plain_total += out.pos - kept;
	if (scanner->plain_total <=
	    COMPRESSION_ALLOWANCE + scanner->packed_total * MAX_COMPRESSION_RATIO)
		return SCAN_RECORD;
	fail(err, "the data expands more than %d times", MAX_COMPRESSION_RATIO);
	return SCAN_ERROR;
}

/* Returns SCAN_END when the current compressed record is used up. */
static enum scan_result next_inner(struct scanner *scanner, struct scanned *record, GError **err)
{
	for (;;) {
		size_t available = scanner->plain_end - scanner->plain_start;
		enum scan_result result;

		if (available >= HEADER_SIZE) {
			record->bytes = scanner->plain + scanner->plain_start;
			record->header = decode_header(scanner, record->bytes);
			if (record->header.size < HEADER_SIZE)
				return SCAN_DAMAGED;
			if (record->header.size <= available) {
				scanner->plain_start += record->header.size;
				return SCAN_RECORD;
			}
		}
		if (scanner->packed.pos == scanner->packed.size && !scanner->more_plain)
			return SCAN_END;
		result = decompress(scanner, err);
		if (result != SCAN_RECORD)
			return result;
	}
}

enum scan_result scanner__next(struct scanner *scanner, struct scanned *record, GError **err)
{
	enum scan_result result;

	*record = (struct scanned){};
	result = scanner->plain ? next_inner(scanner, record, err) : SCAN_END;
	if (result != SCAN_END)
		return result;
	result = next_outer(scanner, record, err);
	return result == SCAN_END && scanner->plain_start != scanner->plain_end ? SCAN_CUT_SHORT :
										  result;
}
