// SPDX-License-Identifier: GPL-2.0-only
#include "util/cfi/evaluate.h"

#include <dwarf.h>

struct cfi_evaluator {
	const struct cfi_context *context;
	struct cursor code;
	const u8 *start;
	u64 stack[CFI_MAX_OPERANDS];
	u32 depth;
	enum cfi_value state;
	u64 unreadable;
};

/* Only the first fault is kept, because later ones follow from it. */
static void fault(struct cfi_evaluator *evaluator, enum cfi_value state)
{
	evaluator->state = evaluator->state ?: state;
}

static void push(struct cfi_evaluator *evaluator, u64 value)
{
	if (evaluator->depth == CFI_MAX_OPERANDS)
		fault(evaluator, CFI_BAD_RULE);
	else
		evaluator->stack[evaluator->depth++] = value;
}

static u64 peek(struct cfi_evaluator *evaluator, u32 below_top)
{
	if (below_top < evaluator->depth)
		return evaluator->stack[evaluator->depth - 1 - below_top];
	fault(evaluator, CFI_BAD_RULE);
	return 0;
}

static u64 pop(struct cfi_evaluator *evaluator)
{
	u64 value = peek(evaluator, 0);

	evaluator->depth -= evaluator->depth > 0;
	return value;
}

static enum cfi_value register_plus(const struct cfi_context *context, u64 reg, s64 offset,
				    u64 *value)
{
	if (reg && reg == context->arch->vector_length) {
		*value = context->vector_length + offset;
		return context->vector_length ? CFI_KNOWN : CFI_NO_VECTOR_LENGTH;
	}
	/* Without a link register, the return address's column stands for the pc. */
	if (reg == context->arch->ra && !context->arch->has_link_register)
		reg = ARCH_PC;
	if (!registers__has(context->registers, reg))
		return CFI_LOST_REGISTER;
	*value = context->registers->values[reg] + offset;
	return CFI_KNOWN;
}

static void push_register(struct cfi_evaluator *evaluator, u64 reg)
{
	u64 value = 0;

	fault(evaluator,
	      register_plus(evaluator->context, reg, cursor__sleb128(&evaluator->code), &value));
	push(evaluator, value);
}

static void load(struct cfi_evaluator *evaluator, u8 size)
{
	const struct memory *memory = evaluator->context->memory;
	unsigned int unused = 64 - 8 * size;
	u64 address = pop(evaluator), word;

	if (!size || size > sizeof(word)) {
		fault(evaluator, CFI_BAD_RULE);
	} else if (!memory__read(memory, address, &word)) {
		evaluator->unreadable = address;
		fault(evaluator, CFI_UNREADABLE);
	} else if (memory->swap != HOST_BIG_ENDIAN) {
		push(evaluator, word >> unused);
	} else {
		push(evaluator, word << unused >> unused);
	}
}

static void jump(struct cfi_evaluator *evaluator, bool taken)
{
	s16 distance = cursor__u16(&evaluator->code);

	if (!taken)
		return;
	if (distance < evaluator->start - evaluator->code.at ||
	    distance > evaluator->code.end - evaluator->code.at)
		fault(evaluator, CFI_BAD_RULE);
	else
		evaluator->code.at += distance;
}

/* Moves the top value below the next @count - 1 values. */
static void rotate(struct cfi_evaluator *evaluator, u32 count)
{
	u64 top = peek(evaluator, 0), *lowest;

	peek(evaluator, count - 1);
	if (evaluator->state)
		return;
	lowest = &evaluator->stack[evaluator->depth - count];
	memmove(lowest + 1, lowest, (count - 1) * sizeof(top));
	*lowest = top;
}

static bool combine(u8 opcode, u64 a, u64 b, u64 *result)
{
	switch (opcode) {
	case DW_OP_and:
		return *result = a & b, true;
	case DW_OP_or:
		return *result = a | b, true;
	case DW_OP_xor:
		return *result = a ^ b, true;
	case DW_OP_plus:
		return *result = a + b, true;
	case DW_OP_minus:
		return *result = a - b, true;
	case DW_OP_mul:
		return *result = a * b, true;
	case DW_OP_div:
		return b && (*result = b == UINT64_MAX ? -a : (u64)((s64)a / (s64)b), true);
	case DW_OP_mod:
		return b && (*result = a % b, true);
	case DW_OP_shl:
		return *result = b < 64 ? a << b : 0, true;
	case DW_OP_shr:
		return *result = b < 64 ? a >> b : 0, true;
	case DW_OP_shra:
		return *result = (s64)a >> MIN(b, 63), true;
	case DW_OP_eq:
		return *result = a == b, true;
	case DW_OP_ne:
		return *result = a != b, true;
	case DW_OP_ge:
		return *result = (s64)a >= (s64)b, true;
	case DW_OP_gt:
		return *result = (s64)a > (s64)b, true;
	case DW_OP_le:
		return *result = (s64)a <= (s64)b, true;
	case DW_OP_lt:
		return *result = (s64)a < (s64)b, true;
	default:
		return false;
	}
}

static void run_binary(struct cfi_evaluator *evaluator, u8 opcode)
{
	u64 b = pop(evaluator), a = pop(evaluator), result;

	if (combine(opcode, a, b, &result))
		push(evaluator, result);
	else
		fault(evaluator, CFI_BAD_RULE);
}

static u64 read_constant(struct cursor *code, u8 opcode)
{
	switch (opcode) {
	case DW_OP_const1u:
		return cursor__u8(code);
	case DW_OP_const1s:
		return (s8)cursor__u8(code);
	case DW_OP_const2u:
		return cursor__u16(code);
	case DW_OP_const2s:
		return (s16)cursor__u16(code);
	case DW_OP_const4u:
		return cursor__u32(code);
	case DW_OP_const4s:
		return (s32)cursor__u32(code);
	case DW_OP_constu:
		return cursor__uleb128(code);
	case DW_OP_consts:
		return cursor__sleb128(code);
	default:
		return cursor__u64(code);
	}
}

static u64 magnitude(u64 value)
{
	return (s64)value < 0 ? -value : value;
}

static void run_operation(struct cfi_evaluator *evaluator, u8 opcode)
{
	struct cursor *code = &evaluator->code;

	switch (opcode) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return push(evaluator, opcode - DW_OP_lit0);
	case DW_OP_const1u ... DW_OP_consts:
		return push(evaluator, read_constant(code, opcode));
	case DW_OP_breg0 ... DW_OP_breg31:
		return push_register(evaluator, opcode - DW_OP_breg0);
	case DW_OP_bregx:
		return push_register(evaluator, cursor__uleb128(code));
	case DW_OP_deref:
		return load(evaluator, sizeof(u64));
	case DW_OP_deref_size:
		return load(evaluator, cursor__u8(code));
	case DW_OP_dup:
		return push(evaluator, peek(evaluator, 0));
	case DW_OP_over:
		return push(evaluator, peek(evaluator, 1));
	case DW_OP_pick:
		return push(evaluator, peek(evaluator, cursor__u8(code)));
	case DW_OP_drop:
		return (void)pop(evaluator);
	case DW_OP_swap:
		return rotate(evaluator, 2);
	case DW_OP_rot:
		return rotate(evaluator, 3);
	case DW_OP_plus_uconst:
		return push(evaluator, pop(evaluator) + cursor__uleb128(code));
	case DW_OP_abs:
		return push(evaluator, magnitude(pop(evaluator)));
	case DW_OP_neg:
		return push(evaluator, -pop(evaluator));
	case DW_OP_not:
		return push(evaluator, ~pop(evaluator));
	case DW_OP_skip:
		return jump(evaluator, true);
	case DW_OP_bra:
		return jump(evaluator, pop(evaluator));
	case DW_OP_nop:
		return;
	default:
		return run_binary(evaluator, opcode);
	}
}

/* A register's expression starts with the CFA on its stack. */
static enum cfi_value evaluate(const struct cfi_context *context, s32 place, bool with_cfa,
			       u64 *value)
{
	const struct cfi_sections *sections = context->sections;
	struct cursor frames =
		cursor__make(sections->frames.data, sections->frames.size, sections->swap);
	struct cfi_evaluator evaluator = { .context = context,
					   .stack = { context->cfa },
					   .depth = with_cfa };

	cursor__take(&frames, place);
	evaluator.code = cursor__split(&frames, cursor__uleb128(&frames));
	evaluator.start = evaluator.code.at;
	for (u32 count = 0; cursor__left(&evaluator.code) && !evaluator.state; count++) {
		run_operation(&evaluator, cursor__u8(&evaluator.code));
		if (evaluator.code.overrun || count == CFI_MAX_OPERATIONS)
			return CFI_BAD_RULE;
	}
	*value = evaluator.state == CFI_UNREADABLE ? evaluator.unreadable : pop(&evaluator);
	return evaluator.state;
}

static enum cfi_value apply(const struct cfi_context *context, struct cfi_rule rule, bool with_cfa,
			    u64 *value)
{
	bool loads = rule.form == CFI_AT_CFA || rule.form == CFI_AT_REG ||
		     rule.form == CFI_AT_EXPRESSION;
	enum cfi_value state = CFI_KNOWN;

	if (rule.form == CFI_CFA_PLUS || rule.form == CFI_AT_CFA)
		*value = context->cfa + rule.offset;
	else if (rule.form == CFI_REG_PLUS || rule.form == CFI_AT_REG)
		state = register_plus(context, rule.reg, rule.offset, value);
	else if (rule.form == CFI_EXPRESSION || rule.form == CFI_AT_EXPRESSION)
		state = evaluate(context, rule.offset, with_cfa, value);
	else
		state = CFI_BAD_RULE;
	if (state == CFI_KNOWN && loads && !memory__read(context->memory, *value, value))
		return CFI_UNREADABLE;
	return state;
}

enum cfi_value cfi__find_cfa(struct cfi_context *context, struct cfi_rule rule)
{
	return apply(context, rule, false, &context->cfa);
}

enum cfi_value cfi__recover(const struct cfi_context *context, struct cfi_rule rule, u8 reg,
			    u64 *value)
{
	if (rule.form == CFI_UNDEFINED)
		return CFI_LOST_REGISTER;
	if (!cfi_rule__keeps_value(rule))
		return apply(context, rule, true, value);
	if (!registers__has(context->registers, reg))
		return CFI_LOST_REGISTER;
	*value = context->registers->values[reg];
	return CFI_KNOWN;
}
