// SPDX-License-Identifier: GPL-2.0-only
/* Prints the offsets of the fields that a walk reads, by a CPython's own headers. */
#if __has_include(<Python.h>)
#define Py_BUILD_CORE
#include <Python.h>
#include <frameobject.h>
#include <stddef.h>
#include <internal/pycore_interp.h>
#include <internal/pycore_runtime.h>
#if PY_MINOR_VERSION >= 11
#include <internal/pycore_frame.h>
#endif

#define PRINT(name, type, field) printf(#name " %zu\n", offsetof(type, field))

static void print_frames(void)
{
#if PY_MINOR_VERSION < 11
	PRINT(thread_frame, PyThreadState, frame);
	PRINT(frame_previous, PyFrameObject, f_back);
	PRINT(frame_code, PyFrameObject, f_code);
	PRINT(frame_position, PyFrameObject, f_lasti);
#elif PY_MINOR_VERSION < 13
	PRINT(thread_frame, PyThreadState, cframe);
	PRINT(record_frame, _PyCFrame, current_frame);
	PRINT(record_previous, _PyCFrame, previous);
	PRINT(frame_code, _PyInterpreterFrame, f_code);
	PRINT(frame_position, _PyInterpreterFrame, prev_instr);
#else
	PRINT(thread_frame, PyThreadState, current_frame);
	PRINT(frame_code, _PyInterpreterFrame, f_executable);
	PRINT(frame_position, _PyInterpreterFrame, instr_ptr);
#endif
#if PY_MINOR_VERSION >= 11
	PRINT(frame_previous, _PyInterpreterFrame, previous);
#endif
#if PY_MINOR_VERSION == 11
	PRINT(frame_entry, _PyInterpreterFrame, is_entry);
#elif PY_MINOR_VERSION > 11
	PRINT(frame_entry, _PyInterpreterFrame, owner);
#endif
#if PY_MINOR_VERSION >= 14 && defined(Py_GIL_DISABLED)
	PRINT(frame_copy, _PyInterpreterFrame, tlbc_index);
	PRINT(code_copies, PyCodeObject, co_tlbc);
#endif
}

static void print_code(void)
{
	PRINT(code_file, PyCodeObject, co_filename);
	PRINT(code_first_line, PyCodeObject, co_firstlineno);
#if PY_MINOR_VERSION < 10
	PRINT(code_lines, PyCodeObject, co_lnotab);
#else
	PRINT(code_lines, PyCodeObject, co_linetable);
#endif
#if PY_MINOR_VERSION < 11
	PRINT(code_name, PyCodeObject, co_name);
#else
	PRINT(code_name, PyCodeObject, co_qualname);
	PRINT(code_bytecode, PyCodeObject, co_code_adaptive);
#endif
}

int main(void)
{
	PRINT(interpreters, _PyRuntimeState, interpreters.head);
	PRINT(next_interpreter, PyInterpreterState, next);
#if PY_MINOR_VERSION < 11
	PRINT(threads, PyInterpreterState, tstate_head);
#else
	PRINT(threads, PyInterpreterState, threads.head);
#endif
	PRINT(next_thread, PyThreadState, next);
	PRINT(thread_id, PyThreadState, thread_id);
	print_frames();
	print_code();
	PRINT(object_type, PyObject, ob_type);
	PRINT(object_size, PyVarObject, ob_size);
	PRINT(object_size, PyASCIIObject, length);
	PRINT(bytes_data, PyBytesObject, ob_sval);
	PRINT(string_state, PyASCIIObject, state);
	printf("ascii_data %zu\ncompact_data %zu\n", sizeof(PyASCIIObject),
	       sizeof(PyCompactUnicodeObject));
	return 0;
}
#endif
