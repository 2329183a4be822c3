// SPDX-License-Identifier: GPL-2.0-only
/* Tells CPython's version, and the layout of its structures. */
#include "util/runtime/cpython/cpython.h"

#define OLDEST 9
#define FIRST_SELF_DESCRIBING 13
#define NEWEST 15
#define LOOP "_PyEval_EvalFrameDefault"
#define COOKIE "xdebugpy"
#define WORD 8

/* The fields that differ between versions. */
enum listed_field {
	INTERPRETERS,
	NEXT_INTERPRETER,
	THREADS,
	NEXT_THREAD,
	THREAD_ID,
	THREAD_FRAME,
	FRAME_PREVIOUS,
	FRAME_CODE,
	FRAME_POSITION,
	FRAME_ENTRY,
	CODE_NAME_AT,
	CODE_FILE_AT,
	CODE_LINES_AT,
	CODE_FIRST_LINE,
	CODE_BYTECODE,
	OBJECT_TYPE,
	OBJECT_SIZE,
	BYTES_DATA,
	STRING_STATE,
	ASCII_DATA,
	FRAME_COPY,
	CODE_COPIES,
	NR_LISTED_FIELDS
};

/*
 * Up to 3.12 these are offsets. Later versions list their offsets at the start of _PyRuntime, and
 * these are indices in that list.
 */
// clang-format off
static const u8 listed[NEWEST + 1][NR_LISTED_FIELDS] = {
	/*       interpreter  thread       frame            code                    objects */
	[9]  = { 32, 0,  8,   8, 176, 24,  24, 32, 104,  0, 112, 104, 120, 40,   0, 8, 16, 32, 32, 48 },
	[10] = { 32, 0,  8,   8, 176, 24,  24, 32,  96,  0, 112, 104, 120, 40,   0, 8, 16, 32, 32, 48 },
	[11] = { 40, 0, 16,   8, 152, 56,  48, 32,  56, 68, 128, 112, 136, 72, 184, 8, 16, 32, 32, 48 },
	[12] = { 40, 0, 72,   8, 136, 56,   8,  0,  56, 70, 128, 112, 136, 68, 192, 8, 16, 32, 32, 40 },
	[13] = { 5, 8, 9,  21, 24, 23,  29, 30, 31, 33,  37, 35, 38, 39, 43,  45, 65, 66, 68, 70 },
	[14] = { 5, 8, 9,  24, 27, 26,  32, 33, 34, 36,  42, 40, 43, 44, 48,  51, 75, 76, 78, 80, 38, 49 },
	[15] = { 5, 8, 9,  24, 30, 26,  40, 41, 42, 44,  50, 48, 51, 52, 56,  59, 87, 88, 90, 92, 46, 57 },
};
// clang-format on

static u64 word_of(const struct image *image, u64 address)
{
	struct bytes bytes = image__bytes_at(image, address);
	u64 word = 0;

	if (address && bytes.size >= WORD)
		memcpy(&word, bytes.data, WORD);
	return word;
}

/* Returns the minor version, or 0. Before 3.11, only the functions that it exports tell. */
static u8 version_of(const struct image *image)
{
	u32 number = word_of(image, interpreter__symbol(image, "Py_Version").start);

	if (number)
		return number >> 24 == 3 ? number >> 16 : 0;
	if (interpreter__symbol(image, "Py_NewRef").start)
		return 10;
	return interpreter__symbol(image, "PyCMethod_New").start ? 9 : 0;
}

static bool read_offsets(const struct image *image, u64 runtime, u8 version, u64 *at)
{
	u64 cookie = word_of(image, runtime);

	for (int i = 0; i < NR_LISTED_FIELDS; i++) {
		at[i] = listed[version][i];
		if (version >= FIRST_SELF_DESCRIBING && at[i])
			at[i] = word_of(image, runtime + at[i] * WORD);
		if (at[i] > (i <= THREADS ? UINT16_MAX : UINT8_MAX - 2 * WORD))
			return false;
	}
	return version < FIRST_SELF_DESCRIBING || !memcmp(&cookie, COOKIE, WORD);
}

static u8 size_up_to(const u64 *at, enum listed_field first, enum listed_field last, u64 other)
{
	for (enum listed_field i = first; i <= last; i++)
		other = MAX(other, at[i]);
	return other / WORD * WORD + WORD;
}

static struct cpython_layout layout_of(const u64 *at, u8 version)
{
	return (struct cpython_layout){
		at[NEXT_INTERPRETER],
		at[THREADS],
		at[NEXT_THREAD],
		at[THREAD_ID],
		at[THREAD_FRAME],
		.record_frame = version == 11 ? WORD : 0,
		.record_previous = version == 11 ? 2 * WORD : WORD,
		at[FRAME_PREVIOUS],
		at[FRAME_CODE],
		at[FRAME_POSITION],
		at[FRAME_ENTRY],
		at[FRAME_COPY],
		at[CODE_COPIES],
		at[CODE_NAME_AT],
		at[CODE_FILE_AT],
		at[CODE_LINES_AT],
		at[CODE_FIRST_LINE],
		at[CODE_BYTECODE],
		at[OBJECT_TYPE],
		at[OBJECT_SIZE],
		at[BYTES_DATA],
		at[STRING_STATE],
		/* A build that copies bytecode also gives the bits before the kind a whole byte. */
		.string_kind_shift = at[CODE_COPIES] ? 8 : 2,
		.ascii_data = at[ASCII_DATA],
		.compact_data = at[ASCII_DATA] + (version < 12 ? 3 : 2) * WORD,
		.thread_size = size_up_to(at, NEXT_THREAD, THREAD_FRAME, 0),
		.frame_size = size_up_to(at, FRAME_PREVIOUS, FRAME_ENTRY, at[FRAME_COPY]),
		.code_size = size_up_to(at, CODE_NAME_AT, CODE_FIRST_LINE, at[CODE_COPIES]),
	};
}

bool cpython__find(const struct image *image, struct interpreter *found)
{
	u64 runtime, at[NR_LISTED_FIELDS];
	u8 version;

	found->loop[0] = interpreter__symbol(image, LOOP);
	if (!found->loop[0].start || found->loop[0].start == found->loop[0].end)
		return false;
	found->loop[1] = interpreter__symbol(image, LOOP ".cold");
	runtime = interpreter__symbol(image, "_PyRuntime").start;
	version = version_of(image);
	if (runtime && version >= OLDEST && version <= NEWEST &&
	    read_offsets(image, runtime, version, at))
		found->layout = (struct interpreter_layout){
			INTERPRETER_CPYTHON,
			version,
			{ runtime + at[INTERPRETERS],
			  interpreter__symbol(image, "PyCode_Type").start },
			.cpython = layout_of(at, version),
		};
	return true;
}
