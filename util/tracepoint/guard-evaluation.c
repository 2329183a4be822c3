// SPDX-License-Identifier: GPL-2.0-only
#include <event-parse.h>
#include <string.h>

#include "util/tracepoint/guard.h"

static bool is_operator(const struct tep_print_arg *arg, const char *operator)
{
	return arg && arg->type == TEP_PRINT_OP && arg->op.op && !strcmp(arg->op.op, operator);
}

static bool is_constant(const struct tep_print_arg *arg, u64 min, u64 max)
{
	u64 value;

	if (!arg || arg->type != TEP_PRINT_ATOM)
		return false;
	value = g_ascii_strtoull(arg->atom.atom, NULL, 0);
	return value >= min && value <= max;
}

static bool is_array(const struct tep_print_arg *arg)
{
	return arg && (arg->type == TEP_PRINT_FIELD || arg->type == TEP_PRINT_DYNAMIC_ARRAY);
}

static bool is_safe(const struct tep_print_arg *arg, field_names *lengths);

/* Tells whether @arg is between 0 and MAX_FORMAT_LENGTH. */
static bool is_length(const struct tep_print_arg *arg, field_names *lengths)
{
	if (!is_safe(arg, lengths))
		return false;
	if (arg->type == TEP_PRINT_FIELD)
		return vec__push(lengths, arg->field.name);
	if (arg->type == TEP_PRINT_DYNAMIC_ARRAY_LEN)
		return true;
	if (is_operator(arg, "/"))
		return is_length(arg->op.left, lengths);
	return is_constant(arg, 0, MAX_FORMAT_LENGTH);
}

static bool is_safe_operation(const struct tep_print_arg *arg, field_names *lengths)
{
	const struct tep_print_arg *left = arg->op.left, *right = arg->op.right;

	if (!arg->op.op || !is_safe(left, lengths))
		return false;
	if (is_operator(arg, "/") || is_operator(arg, "%"))
		return is_constant(right, 1, INT64_MAX);
	if (is_operator(arg, "["))
		return is_array(left) && is_constant(right, 0, MAX_FORMAT_LENGTH);
	return (!is_operator(arg, "?") || is_operator(right, ":")) && is_safe(right, lengths);
}

static bool is_safe(const struct tep_print_arg *arg, field_names *lengths)
{
	if (!arg)
		return false;
	switch (arg->type) {
	case TEP_PRINT_FLAGS:
		return is_safe(arg->flags.field, lengths);
	case TEP_PRINT_SYMBOL:
		return is_safe(arg->symbol.field, lengths);
	case TEP_PRINT_TYPE:
		return *arg->typecast.type && is_safe(arg->typecast.item, lengths);
	case TEP_PRINT_HEX:
	case TEP_PRINT_HEX_STR:
		return is_array(arg->hex.field) && is_length(arg->hex.size, lengths);
	case TEP_PRINT_INT_ARRAY:
		return is_array(arg->int_array.field) && is_length(arg->int_array.count, lengths) &&
		       is_constant(arg->int_array.el_size, 1, 8);
	case TEP_PRINT_OP:
		return is_safe_operation(arg, lengths);
	case TEP_PRINT_FUNC:
	case TEP_PRINT_BSTRING:
		return false;
	default:
		return true;
	}
}

/* Accepts a number of at most three digits, or a star that takes an argument. */
static bool take_width(const char **format, const struct tep_print_arg **arg, unsigned int *stars,
		       field_names *lengths)
{
	size_t digits = strspn(*format, G_CSET_DIGITS);

	*format += digits;
	if (digits || **format != '*')
		return digits <= 3;
	if (++*stars > 1 || !is_length(*arg, lengths))
		return false;
	++*format;
	*arg = (*arg)->next;
	return true;
}

/* The library passes the conversion after a percent sign to printf() unchanged. */
static bool take_conversion(const char **format, const struct tep_print_arg **arg,
			    field_names *lengths)
{
	size_t flags = strspn(*format, "#-0"), sizes;
	unsigned int stars = 0;

	*format += flags;
	if (flags > 3 || !take_width(format, arg, &stars, lengths))
		return false;
	if (**format == '.' && (++*format, !take_width(format, arg, &stars, lengths)))
		return false;
	sizes = **format && strchr("hl", **format) ? 1 + ((*format)[1] == **format) :
						     **format && strchr("LzZ", **format);
	*format += sizes;
	if (!**format || !strchr(sizes ? "diuxXo" : "diuxXosp", **format) ||
	    !is_safe(*arg, lengths))
		return false;
	*arg = (*arg)->next;
	return true;
}

bool guard__evaluation(const struct tep_event *event, field_names *lengths)
{
	const struct tep_print_arg *arg = event->print_fmt.args;

	if (event->flags || !event->print_fmt.format)
		return false;
	for (const char *at = event->print_fmt.format; *at; at++) {
		if (*at == '\\' || (*at == '%' && at[1] == '%')) {
			if (!*++at)
				return false;
		} else if (*at == '%' && (at++, !take_conversion(&at, &arg, lengths))) {
			return false;
		}
	}
	while (arg && is_safe(arg, lengths))
		arg = arg->next;
	return !arg;
}
