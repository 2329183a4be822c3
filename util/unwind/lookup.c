// SPDX-License-Identifier: GPL-2.0-only
#include "util/unwind/lookup.h"

#include "util/unwind/step.h"

/* A function longer than this cannot be just a signal trampoline. */
#define MAX_TRAMPOLINE_SIZE 16
/* One search for a trampoline looks this many bytes ahead. */
#define SEARCH_WINDOW 256
/* The functions of libgcc that enter an exception's handler are within these sizes. */
#define MIN_THROWER_SIZE 128
#define MAX_THROWER_SIZE 4096
#define MIN_THROWER_FRAME 2048

static void limit(struct lookup *lookup, u64 end)
{
	if (end > lookup->address)
		lookup->end = MIN(lookup->end, end);
}

/* Tells whether the address is in the range, and limits the result to the range's next edge. */
static bool within(struct lookup *lookup, u64 start, u64 end)
{
	limit(lookup, start);
	limit(lookup, end);
	return lookup->address >= start && lookup->address < end;
}

static bool found(struct lookup *lookup, enum row_origin origin, const struct cfi_row *row)
{
	lookup->origin = origin;
	lookup->row = row;
	return true;
}

static struct cfi_rule from_sframe_rule(const struct sframe_rule *rule, s8 fixed)
{
	struct cfi_rule result = { .offset = rule->offset };

	if (!sframe_rule__is_set(rule))
		return (struct cfi_rule){ .form = fixed ? CFI_AT_CFA : CFI_UNSET, .offset = fixed };
	if (rule->base == SFRAME_FROM_CFA) {
		result.form = rule->loads ? CFI_AT_CFA : CFI_CFA_PLUS;
		return result;
	}
	result.form = rule->loads ? CFI_AT_REG : CFI_REG_PLUS;
	result.reg = rule->reg < ARCH_PC ? rule->reg : ARCH_NO_REG;
	return result;
}

void cfi_row__from_sframe(struct cfi_row *row, const struct arch *arch,
			  const struct sframe_match *match)
{
	static const struct cfi_row undefined = {
		.regs = { [0 ... ARCH_PC] = { .form = CFI_UNDEFINED } },
	};
	const struct sframe_table *table = match->function.table;

	*row = undefined;
	row->ra_reg = arch->ra;
	row->ra_signed = match->row.ra_signed;
	row->signal = match->function.signal;
	row->regs[arch->sp].form = CFI_UNSET;
	if (!sframe_rule__is_set(&match->row.cfa))
		return;
	row->cfa = from_sframe_rule(&match->row.cfa, 0);
	row->regs[arch->fp] = from_sframe_rule(&match->row.fp, table->fixed_fp);
	row->regs[ARCH_PC] = from_sframe_rule(&match->row.ra, table->fixed_ra);
}

static bool from_sframe(struct lookup *lookup)
{
	struct object_tables *tables = lookup->tables;
	enum sframe_result result;
	struct sframe_match match;

	if (!tables->sframe)
		return false;
	result = sframe__find(tables->sframe, lookup->address, &match);
	limit(lookup, match.end);
	if (result == SFRAME_DAMAGED) {
		diag__warn(tables->diag, "%s: the SFrame table is damaged; using DWARF instead",
			   tables->object->path);
		lookup->origin = ROW_DAMAGED;
	}
	if (result != SFRAME_FOUND)
		return false;
	cfi_row__from_sframe(&lookup->made, tables->arch, &match);
	lookup->source = WALK_SFRAME;
	lookup->function_start = match.function.start;
	lookup->function_size = match.function.size;
	lookup->is_flexible = match.function.flexible;
	return found(lookup, ROW_SFRAME, &lookup->made);
}

static enum cfi_result seek_row(struct lookup *lookup, const struct cfi_table *table)
{
	struct cfi_rows *rows = &lookup->rows;
	u64 address = lookup->address;

	if (lookup->running != table || address < rows->start || address >= rows->entry.end) {
		struct cfi_entry entry;
		enum cfi_result result = cfi_table__find(table, address, &entry);

		limit(lookup, entry.end);
		if (result != CFI_FOUND)
			return result;
		rows->entry = entry;
		lookup->running = cfi_rows__start(rows, lookup->tables->arch) ? table : NULL;
	}
	limit(lookup, rows->entry.end);
	if (lookup->running && cfi_rows__seek(rows, address))
		return CFI_FOUND;
	lookup->running = NULL;
	return CFI_DAMAGED;
}

static bool from_dwarf(struct lookup *lookup, enum row_origin origin)
{
	struct object_tables *tables = lookup->tables;
	enum walk_source source = origin == ROW_EH_FRAME ? WALK_EH_FRAME : WALK_DEBUG_FRAME;
	const struct cfi_table *table =
		origin == ROW_EH_FRAME ? tables->eh_frame : object_tables__debug_frame(tables);
	enum cfi_result result = table ? seek_row(lookup, table) : CFI_ABSENT;

	if (result == CFI_DAMAGED) {
		diag__warn(tables->diag,
			   "%s: part of .%s cannot be read, so stacks through that code may be cut",
			   tables->object->path, walk_source__name(source));
		lookup->origin = ROW_DAMAGED;
	}
	if (result != CFI_FOUND)
		return false;
	limit(lookup, lookup->rows.end);
	lookup->source = source;
	lookup->sections = lookup->rows.entry.sections;
	lookup->function_start = lookup->rows.entry.start;
	lookup->function_size = lookup->rows.entry.end - lookup->rows.entry.start;
	return found(lookup, origin, &lookup->rows.row);
}

/* Makes the row of a frame that has saved no registers. */
static struct cfi_row *make_row(struct lookup *lookup, s32 cfa_offset)
{
	const struct arch *arch = lookup->tables->arch;

	lookup->made = (struct cfi_row){
		.cfa = { .form = CFI_REG_PLUS, .reg = arch->sp, .offset = cfa_offset },
		.ra_reg = arch->ra,
	};
	if (!arch->has_link_register)
		lookup->made.regs[ARCH_PC] = (struct cfi_rule){ .form = CFI_AT_CFA, .offset = -8 };
	return &lookup->made;
}

static void make_runtime_row(struct lookup *lookup, const struct code_row *from)
{
	struct cfi_row *row = make_row(lookup, from->frame.cfa_offset);
	const struct arch *arch = lookup->tables->arch;

	if (from->frame.ra_offset)
		row->regs[ARCH_PC] = (struct cfi_rule){ from->frame.ra_offset, CFI_AT_CFA };
	if (from->frame.fp_offset)
		row->regs[arch->fp] = (struct cfi_rule){ from->frame.fp_offset, CFI_AT_CFA };
	if (from->kind == CODE_ROW_OUTERMOST)
		row->regs[ARCH_PC].form = CFI_UNDEFINED;
	row->signal = from->kind == CODE_ROW_INJECTED_CALL;
}

/* A function that changes stacks gets no row, and is read like code without a table. */
static bool from_runtime(struct lookup *lookup)
{
	const struct code_table *table = lookup->tables->code_table;
	struct code_row row;

	if (!table)
		return false;
	row = table->ops->find_row(table, lookup->address);
	limit(lookup, row.end);
	if (row.kind == CODE_ROW_NONE || row.kind > CODE_ROW_OUTERMOST)
		return false;
	make_runtime_row(lookup, &row);
	lookup->source = WALK_RUNTIME;
	lookup->function_start = row.function.start;
	lookup->function_size = row.function.end - row.function.start;
	return found(lookup, ROW_RUNTIME, &lookup->made);
}

/* Linkers describe their stubs wrongly or not at all, so decode a stub before trying a table. */
static bool from_plt(struct lookup *lookup)
{
	const struct object_tables *tables = lookup->tables;

	for (const struct machine_code *plt = tables->plts; plt < tables->plts + tables->nr_plts;
	     plt++) {
		int offset;

		if (!within(lookup, plt->address, plt->address + plt->bytes.size))
			continue;
		limit(lookup, lookup->address + 1);
		lookup->function_start = plt->address;
		offset = tables->arch->plt_cfa_offset(plt, lookup->address);
		return offset >= 0 && found(lookup, ROW_PLT, make_row(lookup, offset));
	}
	return false;
}

/* The loader's entry point has no unwind table. Nor does a program's, if it has only SFrame. */
static bool from_entry_point(struct lookup *lookup)
{
	if (!within(lookup, lookup->tables->entry_start, lookup->tables->entry_end))
		return false;
	make_row(lookup, 0)->regs[ARCH_PC].form = CFI_UNDEFINED;
	return found(lookup, ROW_ENTRY_POINT, &lookup->made);
}

/*
 * The range starts a byte early, because return addresses are looked up less one. It ends a byte
 * late, to include the pc during the system call.
 */
static bool is_at_trampoline(struct lookup *lookup, const struct machine_code *code,
			     struct bytes pattern)
{
	u64 offset = lookup->address - code->address;
	u64 first = offset - MIN(offset, pattern.size);
	u64 last = MIN(code->bytes.size, offset + SEARCH_WINDOW + pattern.size);
	const u8 *match;

	while ((match = memmem(code->bytes.data + first, last - first, pattern.data,
			       pattern.size))) {
		u64 start = code->address + (match - code->bytes.data);

		if (start % lookup->tables->arch->instruction_align == 0)
			return within(lookup, start - 1, start + pattern.size + 1);
		first = match - code->bytes.data + 1;
	}
	limit(lookup, lookup->address + SEARCH_WINDOW);
	return false;
}

static void make_signal_row(struct lookup *lookup, const u16 *slots)
{
	struct cfi_row *row = make_row(lookup, 0);
	u8 sp = lookup->tables->arch->sp;

	for (int reg = 0; reg < ARCH_NR_REGS; reg++)
		row->regs[reg] = (struct cfi_rule){ .form = slots[reg] ? CFI_AT_REG : CFI_UNDEFINED,
						    .reg = sp,
						    .offset = slots[reg] };
	row->cfa = row->regs[sp];
	row->signal = true;
}

static void from_trampoline(struct lookup *lookup)
{
	const struct signal_frame *frames = lookup->tables->arch->signal_frames;
	struct machine_code code = image__code(lookup->tables->image, lookup->address);

	for (u8 i = 0; code.bytes.size && frames[i].code.size; i++) {
		if (!is_at_trampoline(lookup, &code, frames[i].code))
			continue;
		make_signal_row(lookup, frames[i].slots);
		lookup->signal_frame = i;
		found(lookup, ROW_SIGNAL_TRAMPOLINE, &lookup->made);
		return;
	}
}

static bool describes_jump_target(const struct arch *arch, const struct cfi_row *row)
{
	return row->cfa.form == CFI_REG_PLUS && !row->cfa.offset && row->cfa.reg < ARCH_PC &&
	       (arch->jump_buffer_regs >> row->cfa.reg & 1);
}

/*
 * Reading code costs a page fault, so the table must give a reason first: a saved register 0, or an
 * epilogue that has given up its frame. SFrame does not list saved registers, but there such a
 * function has a flexible entry on x86-64, and a large frame on AArch64.
 */
static bool may_enter_handler(const struct lookup *lookup)
{
	const struct cfi_row *row = lookup->row;
	const struct arch *arch = lookup->tables->arch;

	if (!arch->find_handler_entry || lookup->function_size < MIN_THROWER_SIZE ||
	    lookup->function_size > MAX_THROWER_SIZE)
		return false;
	if (row->regs[0].form == CFI_AT_CFA || !row->cfa.offset)
		return true;
	return lookup->origin == ROW_SFRAME &&
	       (lookup->is_flexible || row->cfa.offset >= MIN_THROWER_FRAME);
}

static bool enters_handler(struct lookup *lookup)
{
	struct machine_code function = { image__bytes_at(lookup->tables->image,
							 lookup->function_start),
					 lookup->function_start };
	struct code_range ranges[MAX_HANDLER_RANGES] = {};
	bool inside = false;

	function.bytes.size = MIN(function.bytes.size, lookup->function_size);
	if (function.bytes.size)
		lookup->tables->arch->find_handler_entry(&function, ranges);
	for (int i = 0; i < MAX_HANDLER_RANGES; i++)
		inside |= within(lookup, ranges[i].start, ranges[i].end);
	return inside;
}

/* Here the table leads to the frame that will run next, and not to the one that called. */
static bool is_in_jump(struct lookup *lookup)
{
	return describes_jump_target(lookup->tables->arch, lookup->row) ||
	       (may_enter_handler(lookup) && enters_handler(lookup));
}

/* A return address that lies above the CFA shows such a table. */
static void add_plt_push(struct lookup *lookup)
{
	const struct cfi_rule return_address = lookup->row->regs[ARCH_PC];
	s32 size = lookup->tables->arch->undescribed_plt_push;
	struct cfi_row *row = &lookup->made;

	if (!size || lookup->row->cfa.form != CFI_REG_PLUS || return_address.form != CFI_AT_CFA ||
	    return_address.offset != size - STACK_WORD)
		return;
	*row = *lookup->row;
	row->cfa.offset = (s32)((u32)row->cfa.offset + size);
	for (int reg = 0; reg < ARCH_NR_REGS; reg++)
		if (row->regs[reg].form == CFI_AT_CFA)
			row->regs[reg].offset = (s32)((u32)row->regs[reg].offset - size);
	lookup->row = row;
}

static void begin(struct lookup *lookup, struct object_tables *tables, u64 address)
{
	lookup->tables = tables;
	lookup->address = lookup->function_start = address;
	lookup->origin = ROW_NONE;
	lookup->row = NULL;
	lookup->sections = NULL;
	lookup->in_jump = false;
	lookup->end = lookup->function_size = UINT64_MAX;
	/* A row that is worked out from the code is counted for the object's first table. */
	lookup->source = tables->sframe	  ? WALK_SFRAME :
			 tables->eh_frame ? WALK_EH_FRAME :
					    WALK_FRAME_POINTER;
}

void lookup__find(struct lookup *lookup, struct object_tables *tables, u64 address,
		  enum table_order order)
{
	bool has_row;

	begin(lookup, tables, address);
	if (order == PLT_AND_EH_FRAME) {
		if (!from_plt(lookup))
			from_dwarf(lookup, ROW_EH_FRAME);
		return;
	}
	has_row = from_plt(lookup) || from_runtime(lookup) ||
		  (order == SFRAME_FIRST && from_sframe(lookup)) ||
		  from_dwarf(lookup, ROW_EH_FRAME) || from_entry_point(lookup) ||
		  from_dwarf(lookup, ROW_DEBUG_FRAME) ||
		  (order == DWARF_FIRST && from_sframe(lookup));
	/*
	 * Tables omit trampolines, describe them only in part, or treat them as ordinary functions.
	 */
	if (!has_row || lookup->row->signal || lookup->function_size <= MAX_TRAMPOLINE_SIZE) {
		from_trampoline(lookup);
	} else if (lookup->origin != ROW_RUNTIME) {
		lookup->in_jump = is_in_jump(lookup);
		if (!lookup->in_jump)
			add_plt_push(lookup);
	}
}

/* Sets @offset to the slot's offset from the CFA, or to 0 if the register keeps its value. */
static bool reduce_slot(struct cfi_rule rule, s32 *offset)
{
	*offset = rule.form == CFI_AT_CFA ? rule.offset : 0;
	return *offset || cfi_rule__keeps_value(rule);
}

static enum rule_kind reduce(const struct arch *arch, const struct cfi_row *row,
			     struct unwind_rule *rule)
{
	if (row->regs[ARCH_PC].form == CFI_UNDEFINED)
		return RULE_OUTERMOST;
	if (row->signal || row->cfa.form != CFI_REG_PLUS || !cfi_row__has_usual_sp(row, arch) ||
	    !reduce_slot(row->regs[arch->fp], &rule->fp_offset) ||
	    !reduce_slot(row->regs[ARCH_PC], &rule->ra_offset))
		return RULE_FULL;
	if (!rule->ra_offset && (!arch->has_link_register || row->ra_reg != arch->ra))
		return RULE_FULL;
	rule->cfa_offset = row->cfa.offset;
	return row->cfa.reg == arch->sp ? RULE_FROM_SP :
	       row->cfa.reg == arch->fp ? RULE_FROM_FP :
					  RULE_FULL;
}

struct unwind_rule lookup__rule(const struct lookup *lookup)
{
	const struct arch *arch = lookup->tables->arch;
	struct unwind_rule rule = { .source = lookup->source };

	if (lookup->origin == ROW_NONE)
		return (struct unwind_rule){ .kind = RULE_NO_TABLE, .source = WALK_FRAME_POINTER };
	if (lookup->origin == ROW_DAMAGED)
		return (struct unwind_rule){ .kind = RULE_STOP, .stop = WALK_BAD_RULE };
	if (lookup->in_jump)
		return (struct unwind_rule){ .kind = RULE_STOP, .stop = WALK_NON_LOCAL_JUMP };
	if (lookup->origin == ROW_SIGNAL_TRAMPOLINE) {
		rule.kind = RULE_SIGNAL;
		rule.signal_frame = lookup->signal_frame;
		rule.cfa_offset = lookup->row->cfa.offset;
		rule.fp_offset = lookup->row->regs[arch->fp].offset;
		rule.ra_offset = lookup->row->regs[ARCH_PC].offset;
		return rule;
	}
	rule.kind = reduce(arch, lookup->row, &rule);
	if (rule.kind == RULE_FULL)
		return (struct unwind_rule){ .kind = RULE_FULL, .source = lookup->source };
	return rule;
}
