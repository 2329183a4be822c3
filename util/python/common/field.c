// SPDX-License-Identifier: GPL-2.0-only
/* Converts the fields of tracepoints to Python values. */
#include "util/python/common/common.h"

static PyObject *make_number(const struct trace_field *field, struct bytes raw, u32 index)
{
	u64 number = trace_field__number(field, raw, index);

	return field->is_signed ? PyLong_FromLongLong(number) : PyLong_FromUnsignedLongLong(number);
}

PyObject *python__field(const struct trace_field *field, struct bytes raw, const char *errors)
{
	struct bytes value = trace_field__bytes(field, raw);
	g_autoptr(PyObject) numbers = NULL;

	if (!value.data)
		Py_RETURN_NONE;
	if (field->kind == FIELD_NUMBER)
		return make_number(field, raw, 0);
	if (field->kind == FIELD_STRING)
		return PyUnicode_DecodeUTF8((const char *)value.data, value.size, errors);
	numbers = PyList_New(0);
	for (u32 i = 0; numbers && i < value.size / MAX(field->element_size, 1); i++)
		if (!python__append(numbers, make_number(field, raw, i)))
			return NULL;
	return g_steal_pointer(&numbers);
}
