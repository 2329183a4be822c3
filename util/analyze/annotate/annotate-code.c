// SPDX-License-Identifier: GPL-2.0-only
/* Lists the instructions of each function whose machine code holds one of the costs. */
#include "util/analyze/annotate/annotate-internal.h"

#include <elf.h>

#include "arch/arch.h"
#include "util/base/text.h"
#include "util/symbol/disassemble.h"

struct jump_source {
	u32 row;
	u64 target;
};

struct instruction_listing {
	struct annotating *work;
	struct disassembler *disassembler;
	/* The costs are sorted by address, and @next is the first one that has no row yet. */
	VEC(struct position_cost) costs;
	u32 next;
	/* This is the function whose code is being listed. */
	const struct symbol *host;
	const char *current_file;
	struct position_cost current_line;
	bool skipped;
	VEC(struct jump_source) jumps;
	INTERN(struct row_address {
		u64 address;
		u32 row;
	})
	rows;
};

static int compare_addresses(const void *a, const void *b, void *unused)
{
	return COMPARE(((const struct position_cost *)a)->number,
		       ((const struct position_cost *)b)->number);
}

static const struct symbol *symbol_at(const struct annotating *work, u64 address)
{
	return symbolizer__function(work->symbolizer, work->object,
				    object__offset(work->object, address), 0);
}

/* A caller's address lies within its call instruction, not at the start. */
static struct annotation_row take_costs(struct instruction_listing *listing, u64 address, u64 size)
{
	struct annotation_row row = { ANNOTATION_INSTRUCTION, .address = address, .callee = NO_ID };
	/* There a call has the cost of the interpreter that it leads to. */
	bool is_mixed = profile__property(listing->work->annotator->profile, PROPERTY_FRAMES);
	u64 callee_cost = 0;

	for (; listing->next < listing->costs.nr; listing->next++) {
		const struct position_cost *cost = &listing->costs.at[listing->next];

		if (cost->number >= address && cost->number - address >= size)
			break;
		/* A callgrind file has no build-ids, so this is the only sign of another build. */
		if (cost->innermost && cost->number != address && !is_mixed)
			annotating__note(
				listing->work,
				"costs fall between instructions: this may not be the build that ran");
		row.self += cost->self;
		row.innermost += cost->innermost;
		row.inclusive += cost->inclusive;
		if (cost->callee_cost > callee_cost) {
			row.callee = cost->callee;
			callee_cost = cost->callee_cost;
		}
	}
	row.inclusive = MIN(row.inclusive, listing->work->result->inclusive);
	return row;
}

/*
 * When an inlined function is annotated, only its own instructions are shown, and not the rest of
 * the functions that hold it.
 */
static bool belongs(const struct annotating *work, struct source_frames source)
{
	if (!(work->function->flags & FUNCTION_INLINED))
		return true;
	for (u32 i = 0; i + 1 < source.nr; i++)
		if (!strcmp(source.at[i].name, work->function->name))
			return true;
	return false;
}

static void head_by_line(struct instruction_listing *listing, const struct source_frame *position)
{
	struct annotating *work = listing->work;
	struct position_cost line = { annotating__path(work, position->file), position->line };
	annotation_rows *rows = &work->result->instructions;

	if (listing->skipped && rows->nr)
		annotating__add_row(work, rows, (struct annotation_row){ ANNOTATION_GAP });
	if (line.number && (listing->skipped || line.file != listing->current_line.file ||
			    line.number != listing->current_line.number))
		annotating__add_line(work, rows, &listing->current_file, &line);
	listing->current_line = line;
	listing->skipped = false;
}

static void describe(struct instruction_listing *listing, const struct instruction *instruction)
{
	struct annotating *work = listing->work;
	const struct symbol *target =
		instruction->target ? symbol_at(work, instruction->target) : NULL;

	g_string_printf(work->text, *instruction->operands ? "%-7s %s" : "%s%s",
			instruction->mnemonic, instruction->operands);
	if (!target || (target == listing->host && instruction->kind != INSTRUCTION_CALL))
		return;
	g_string_append(work->text, " <");
	text__append_printable(work->text, target->name);
	if (instruction->target != target->start)
		g_string_append_printf(work->text, "+0x%" PRIx64,
				       instruction->target - target->start);
	g_string_append_c(work->text, '>');
}

static void add_instruction(const struct instruction *instruction, void *context)
{
	struct instruction_listing *listing = context;
	struct annotating *work = listing->work;
	annotation_rows *rows = &work->result->instructions;
	struct source_frames source = annotating__source_at(work, instruction->address);
	struct annotation_row row = take_costs(listing, instruction->address, instruction->size);

	if (!row.inclusive && !belongs(work, source)) {
		listing->skipped = true;
		return;
	}
	head_by_line(listing, source.at);
	row.file = listing->current_line.file;
	row.line = listing->current_line.number;
	work->out_of_memory |= intern_by(&listing->rows, row,
					 &(struct row_address){ row.address, rows->nr }) == NO_ID;
	if (instruction->target && instruction->kind != INSTRUCTION_CALL)
		work->out_of_memory |= !vec__push(
			&listing->jumps, (struct jump_source){ rows->nr, instruction->target });
	describe(listing, instruction);
	annotating__add_row(work, rows, row);
}

static bool start_disassembler(struct instruction_listing *listing)
{
	struct annotating *work = listing->work;
	const struct image *image = object__image(work->object);
	const struct arch *arch = arch__find(profile__property(work->annotator->profile, "arch"));
	g_autoptr(GError) err = NULL;

	if (!listing->disassembler)
		listing->disassembler = disassembler__new(image ? image->machine :
							  arch	? arch->elf_machine :
								  EM_NONE,
							  &err);
	if (err)
		annotating__note(work, "%s", err->message);
	else if (work->annotator->intel_syntax)
		disassembler__use_intel_syntax(listing->disassembler);
	return listing->disassembler;
}

/*
 * If the profile knows the function's bounds, the symbol must match them. Otherwise the file has
 * other code at that address.
 */
static bool is_expected(const struct function *function, const struct symbol *symbol)
{
	return !function->size ||
	       (symbol->start == function->start && !strcmp(symbol->name, function->name));
}

static bool list_function_at(struct instruction_listing *listing, u64 address)
{
	struct annotating *work = listing->work;
	const struct symbol *symbol = work->object ? symbol_at(work, address) : NULL;
	struct bytes code;

	if (!symbol || symbol == listing->host || !is_expected(work->function, symbol))
		return false;
	code = symbolizer__code(work->symbolizer, work->object, symbol->start, 0);
	code.size = MIN(code.size, symbol->size);
	if (address - symbol->start >= code.size || !start_disassembler(listing))
		return false;
	listing->host = symbol;
	listing->skipped = true;
	disassembler__run(listing->disassembler, code, symbol->start, add_instruction, listing);
	return true;
}

static void list_bare_address(struct instruction_listing *listing, u64 address)
{
	struct annotating *work = listing->work;
	const struct dso *dso = &work->annotator->profile->dsos.at[work->function->dso];
	struct annotation_row row = take_costs(listing, address, 1);

	/* The address of a script frame only stands for its line. */
	if (work->object && work->object->kind == OBJECT_SCRIPT)
		return;
	if (address)
		annotating__note(work, "no instructions: the code of %s was not found",
				 *dso->path ? dso->path : dso->name);
	if (address || listing->costs.nr > 1)
		annotating__add_row(work, &work->result->instructions, row);
}

static void link_jumps(struct instruction_listing *listing)
{
	vec__for_each(jump, &listing->jumps) {
		u32 id =
			intern__find_by(&listing->rows, row, &(struct row_address){ jump->target });

		if (id != NO_ID && !listing->work->out_of_memory)
			listing->work->result->instructions.at[jump->row].jump_row =
				listing->rows.at[id].row;
	}
}

void annotating__list_instructions(struct annotating *work)
{
	struct instruction_listing listing = { work };

	vec__for_each(cost, &work->positions)
		if (!cost->file)
			work->out_of_memory |= !vec__push(&listing.costs, *cost);
	vec__sort(&listing.costs, compare_addresses, NULL);
	while (listing.next < listing.costs.nr) {
		u64 address = listing.costs.at[listing.next].number;

		if (!address || !list_function_at(&listing, address))
			list_bare_address(&listing, address);
	}
	link_jumps(&listing);
	disassembler__free(listing.disassembler);
	vec__release(&listing.costs);
	vec__release(&listing.jumps);
	intern__release(&listing.rows);
}
