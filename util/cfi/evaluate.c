// SPDX-License-Identifier: GPL-2.0-only
#include "util/cfi/evaluate.h"

#include <dwarf.h>

struct machine {
	const struct cfi_context *context;
	struct cursor code;
	const u8 *start;
	u64 stack[CFI_MAX_OPERANDS];
	u32 depth;
	enum cfi_value state;
	u64 unreadable;
};

/* The first fault is the cause. */
static void fault(struct machine *machine, enum cfi_value state)
{
	machine->state = machine->state ?: state;
}

static void push(struct machine *machine, u64 value)
{
	if (machine->depth == CFI_MAX_OPERANDS)
		fault(machine, CFI_BAD_RULE);
	else
		machine->stack[machine->depth++] = value;
}

static u64 peek(struct machine *machine, u32 below_top)
{
	if (below_top < machine->depth)
		return machine->stack[machine->depth - 1 - below_top];
	fault(machine, CFI_BAD_RULE);
	return 0;
}

static u64 pop(struct machine *machine)
{
	u64 value = peek(machine, 0);

	machine->depth -= machine->depth > 0;
	return value;
}

static enum cfi_value register_plus(const struct cfi_context *context, u64 reg, s64 offset,
				    u64 *value)
{
	/* Without a link register, the return address's column stands for the pc. */
	if (reg == context->arch->ra && !context->arch->has_link_register)
		reg = ARCH_PC;
	if (!registers__has(context->registers, reg))
		return CFI_LOST_REGISTER;
	*value = context->registers->values[reg] + offset;
	return CFI_KNOWN;
}

static void push_register(struct machine *machine, u64 reg)
{
	u64 value = 0;

	fault(machine,
	      register_plus(machine->context, reg, cursor__sleb128(&machine->code), &value));
	push(machine, value);
}

static void load(struct machine *machine, u8 size)
{
	const struct memory *memory = machine->context->memory;
	unsigned int unused = 64 - 8 * size;
	u64 address = pop(machine), word;

	if (!size || size > sizeof(word)) {
		fault(machine, CFI_BAD_RULE);
	} else if (!memory__read(memory, address, &word)) {
		machine->unreadable = address;
		fault(machine, CFI_UNREADABLE);
	} else if (memory->swap != HOST_BIG_ENDIAN) {
		push(machine, word >> unused);
	} else {
		push(machine, word << unused >> unused);
	}
}

static void jump(struct machine *machine, bool taken)
{
	s16 distance = cursor__u16(&machine->code);

	if (!taken)
		return;
	if (distance < machine->start - machine->code.at ||
	    distance > machine->code.end - machine->code.at)
		fault(machine, CFI_BAD_RULE);
	else
		machine->code.at += distance;
}

/* Moves the top value below the @count - 1 that follow it. */
static void rotate(struct machine *machine, u32 count)
{
	u64 top = peek(machine, 0), *lowest;

	peek(machine, count - 1);
	if (machine->state)
		return;
	lowest = &machine->stack[machine->depth - count];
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

static void run_binary(struct machine *machine, u8 opcode)
{
	u64 b = pop(machine), a = pop(machine), result;

	if (combine(opcode, a, b, &result))
		push(machine, result);
	else
		fault(machine, CFI_BAD_RULE);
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

static void run_operation(struct machine *machine, u8 opcode)
{
	struct cursor *code = &machine->code;

	switch (opcode) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return push(machine, opcode - DW_OP_lit0);
	case DW_OP_const1u ... DW_OP_consts:
		return push(machine, read_constant(code, opcode));
	case DW_OP_breg0 ... DW_OP_breg31:
		return push_register(machine, opcode - DW_OP_breg0);
	case DW_OP_bregx:
		return push_register(machine, cursor__uleb128(code));
	case DW_OP_deref:
		return load(machine, sizeof(u64));
	case DW_OP_deref_size:
		return load(machine, cursor__u8(code));
	case DW_OP_dup:
		return push(machine, peek(machine, 0));
	case DW_OP_over:
		return push(machine, peek(machine, 1));
	case DW_OP_pick:
		return push(machine, peek(machine, cursor__u8(code)));
	case DW_OP_drop:
		return (void)pop(machine);
	case DW_OP_swap:
		return rotate(machine, 2);
	case DW_OP_rot:
		return rotate(machine, 3);
	case DW_OP_plus_uconst:
		return push(machine, pop(machine) + cursor__uleb128(code));
	case DW_OP_abs:
		return push(machine, magnitude(pop(machine)));
	case DW_OP_neg:
		return push(machine, -pop(machine));
	case DW_OP_not:
		return push(machine, ~pop(machine));
	case DW_OP_skip:
		return jump(machine, true);
	case DW_OP_bra:
		return jump(machine, pop(machine));
	case DW_OP_nop:
		return;
	default:
		return run_binary(machine, opcode);
	}
}

/* A register's expression starts with the CFA on its stack. */
static enum cfi_value evaluate(const struct cfi_context *context, s32 place, bool with_cfa,
			       u64 *value)
{
	const struct cfi_sections *sections = context->sections;
	struct cursor frames =
		cursor__make(sections->frames.data, sections->frames.size, sections->swap);
	struct machine machine = { .context = context,
				   .stack = { context->cfa },
				   .depth = with_cfa };

	cursor__take(&frames, place);
	machine.code = cursor__split(&frames, cursor__uleb128(&frames));
	machine.start = machine.code.at;
	for (u32 count = 0; cursor__left(&machine.code) && !machine.state; count++) {
		run_operation(&machine, cursor__u8(&machine.code));
		if (machine.code.overrun || count == CFI_MAX_OPERATIONS)
			return CFI_BAD_RULE;
	}
	*value = machine.state == CFI_UNREADABLE ? machine.unreadable : pop(&machine);
	return machine.state;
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
