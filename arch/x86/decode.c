// SPDX-License-Identifier: GPL-2.0-only
/*
 * A small instruction decoder. A walk needs little more than the lengths of instructions, and
 * cannot wait for a disassembler to load.
 */
#include "arch/x86/x86.h"
#include "util/base/cursor.h"

#define MAX_INSTRUCTION_SIZE 15
#define REX_W 8
#define REX_R 4
#define REX_X 2
#define REX_B 1

/*
 * Each character says what follows the opcode at its position:
 *
 *	.	nothing
 *	m	a ModRM byte
 *	b w e	an immediate of 1, 2 or 3 bytes
 *	z v	an immediate of up to 4 or up to 8 bytes
 *	a	an address
 *	B Z	a ModRM byte, and then an immediate as for b or z
 *	p	the byte is a prefix
 *	x	the byte is an escape, or is invalid
 */
static const char one_byte[] = "mmmmbzxxmmmmbzxx"
			       "mmmmbzxxmmmmbzxx"
			       "mmmmbzpxmmmmbzpx"
			       "mmmmbzpxmmmmbzpx"
			       "pppppppppppppppp"
			       "................"
			       "xxxmppppzZbB...."
			       "bbbbbbbbbbbbbbbb"
			       "BZxBmmmmmmmmmmmm"
			       "..........x....."
			       "aaaa....bz......"
			       "bbbbbbbbvvvvvvvv"
			       "BBw.xxBZe.w..bx."
			       "mmmmxxx.mmmmmmmm"
			       "bbbbbbbbzzxb...."
			       "p.pp..mm......mm";

static const char two_byte[] = "mmmmx.....x.xm.x"
			       "mmmmmmmmmmmmmmmm"
			       "mmmmxxxxmmmmmmmm"
			       "......x.xxxxxxxx"
			       "mmmmmmmmmmmmmmmm"
			       "mmmmmmmmmmmmmmmm"
			       "mmmmmmmmmmmmmmmm"
			       "BBBBmmm.mmxxmmmm"
			       "zzzzzzzzzzzzzzzz"
			       "mmmmmmmmmmmmmmmm"
			       "...mBmxx...mBmmm"
			       "mmmmmmmmmmBmmmmm"
			       "mmBmBBBm........"
			       "mmmmmmmmmmmmmmmm"
			       "mmmmmmmmmmmmmmmm"
			       "mmmmmmmmmmmmmmmm";

struct x86_prefixes {
	u8 rex;
	bool short_operand, short_address;
};

/* Returns the first byte that is not a prefix. */
static u8 read_prefixes(struct cursor *bytes, struct x86_prefixes *prefixes)
{
	u8 byte;

	while (one_byte[byte = cursor__u8(bytes)] == 'p') {
		prefixes->rex = byte >> 4 == 4 ? byte : 0;
		prefixes->short_operand |= byte == 0x66;
		prefixes->short_address |= byte == 0x67;
	}
	return byte;
}

/* Reads what follows a VEX or EVEX @escape, in which the register extension bits are inverted. */
static char read_vector_opcode(struct cursor *bytes, u8 escape, struct x86_prefixes *prefixes)
{
	u8 first = cursor__u8(bytes), map = escape == 0xc5 ? 1 : first & 7, opcode;

	prefixes->rex = (u8)~first >> 5 & (escape == 0xc5 ? REX_R : REX_R | REX_X | REX_B);
	cursor__take(bytes, escape == 0xc5 ? 0 : escape == 0xc4 ? 1 : 2);
	opcode = cursor__u8(bytes);
	if (map == 1 && (opcode == 0x77 || two_byte[opcode] == 'B'))
		return two_byte[opcode];
	return map == 3 ? 'B' : map == 1 || map == 2 ? 'm' : 'x';
}

/* Returns the character of the tables above that describes the operands. */
static char read_opcode(struct cursor *bytes, struct x86_prefixes *prefixes, u16 *opcode)
{
	u8 byte = read_prefixes(bytes, prefixes);

	*opcode = X86_OTHER_MAP;
	if (byte == 0xc4 || byte == 0xc5 || byte == 0x62)
		return read_vector_opcode(bytes, byte, prefixes);
	if (byte != 0x0f)
		return one_byte[*opcode = byte];
	byte = cursor__u8(bytes);
	if (byte == 0x38 || byte == 0x3a) {
		cursor__u8(bytes);
		return byte == 0x38 ? 'm' : 'B';
	}
	*opcode = X86_0F | byte;
	return two_byte[byte];
}

static void read_modrm(struct cursor *bytes, u8 rex, struct x86_instruction *instruction)
{
	u8 modrm = cursor__u8(bytes), mode = modrm >> 6, base = modrm & 7;
	bool has_sib = mode != 3 && base == X86_RSP;

	instruction->has_modrm = true;
	instruction->in_memory = mode != 3;
	instruction->reg = (modrm >> 3 & 7) | (rex & REX_R ? 8 : 0);
	if (has_sib) {
		u8 sib = cursor__u8(bytes);

		instruction->indexed = (sib >> 3 & 7) != X86_RSP || (rex & REX_X);
		base = sib & 7;
	}
	instruction->base = base | (rex & REX_B ? 8 : 0);
	if (mode == 0 && base == X86_RBP) {
		instruction->base = has_sib ? X86_NO_REG : X86_RIP;
		mode = 2;
	}
	if (mode == 1 || mode == 2)
		instruction->displacement =
			mode == 1 ? (s8)cursor__u8(bytes) : (s32)cursor__u32(bytes);
}

static s64 read_immediate(struct cursor *bytes, char kind, const struct x86_prefixes *prefixes)
{
	if ((kind == 'v' && (prefixes->rex & REX_W)) || (kind == 'a' && !prefixes->short_address))
		return cursor__u64(bytes);
	if (kind == 'b' || kind == 'B')
		return (s8)cursor__u8(bytes);
	if (kind == '.' || kind == 'm')
		return 0;
	if (kind == 'e')
		cursor__u8(bytes);
	if (kind == 'w' || kind == 'e' ||
	    (kind != 'a' && prefixes->short_operand && !(prefixes->rex & REX_W)))
		return (s16)cursor__u16(bytes);
	return (s32)cursor__u32(bytes);
}

static enum x86_flow flow_of(const struct x86_instruction *instruction)
{
	static const u8 group5[] = { X86_NEXT,		X86_NEXT, X86_CALL, X86_TRAP,
				     X86_JUMP_INDIRECT, X86_TRAP, X86_NEXT, X86_TRAP };

	switch (instruction->opcode) {
	case 0xe8:
		return X86_CALL;
	case 0xc2 ... 0xc3:
		return X86_RETURN;
	case 0xe9:
	case 0xeb:
		return X86_JUMP;
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3:
	case X86_0F | 0x80 ... X86_0F | 0x8f:
		return X86_BRANCH;
	case 0xff:
		return group5[instruction->reg & 7];
	case 0xca ... 0xcf:
	case 0xf4:
	case X86_0F | 0x0b:
		return X86_TRAP;
	default:
		return X86_NEXT;
	}
}

bool x86__decode(const struct machine_code *code, u64 address, struct x86_instruction *instruction)
{
	struct cursor bytes = cursor__make(code->bytes.data, code->bytes.size, HOST_BIG_ENDIAN);
	struct x86_prefixes prefixes = {};
	const u8 *start;
	char kind;

	cursor__take(&bytes, address - code->address);
	bytes = cursor__split(&bytes, MIN(cursor__left(&bytes), MAX_INSTRUCTION_SIZE));
	start = bytes.at;
	*instruction = (struct x86_instruction){ .base = X86_NO_REG };
	kind = read_opcode(&bytes, &prefixes, &instruction->opcode);
	instruction->wide = prefixes.rex & REX_W;
	instruction->reg = (instruction->opcode & 7) | (prefixes.rex & REX_B ? 8 : 0);
	if (kind == 'm' || kind == 'B' || kind == 'Z')
		read_modrm(&bytes, prefixes.rex, instruction);
	/* In this group of opcodes, only the test instruction has an immediate. */
	if ((instruction->opcode | 1) == 0xf7 && (instruction->reg & 7) < 2)
		kind = instruction->opcode & 1 ? 'Z' : 'B';
	instruction->immediate = read_immediate(&bytes, kind, &prefixes);
	instruction->size = bytes.at - start;
	instruction->flow = flow_of(instruction);
	return kind != 'x' && !bytes.overrun;
}
