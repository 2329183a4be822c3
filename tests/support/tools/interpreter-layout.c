// SPDX-License-Identifier: GPL-2.0-only
/* interpreter-layout FILE prints the offsets that a walk of that CPython would use. */
#include <stdio.h>

#include "util/runtime/interpreter.h"

#define PRINT(field) printf(#field " %u\n", found.layout.cpython.field)

int main(int argc, char **argv)
{
	struct image *image = argc == 2 ? image__open(argv[1], NULL) : NULL;
	struct interpreter found;

	if (!interpreter__find(image, &found) || found.layout.kind != INTERPRETER_CPYTHON)
		return 1;
	printf("interpreters %" PRIu64 "\n",
	       (u64)found.layout.addresses[0] - interpreter__symbol(image, "_PyRuntime").start);
	PRINT(next_interpreter);
	PRINT(threads);
	PRINT(next_thread);
	PRINT(thread_id);
	PRINT(thread_frame);
	PRINT(record_frame);
	PRINT(record_previous);
	PRINT(frame_previous);
	PRINT(frame_code);
	PRINT(frame_position);
	PRINT(frame_entry);
	PRINT(frame_copy);
	PRINT(code_copies);
	PRINT(code_name);
	PRINT(code_file);
	PRINT(code_lines);
	PRINT(code_first_line);
	PRINT(code_bytecode);
	PRINT(object_type);
	PRINT(object_size);
	PRINT(bytes_data);
	PRINT(string_state);
	PRINT(ascii_data);
	PRINT(compact_data);
	image__free(image);
	return 0;
}
