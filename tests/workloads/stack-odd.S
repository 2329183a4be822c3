/* SPDX-License-Identifier: GPL-2.0-only */
/* main calls, for ever, a function whose frame is described badly in the way that a macro picks. */
#define BEGIN(name) .globl name; .type name, @function; name:
#define END(name) .size name, . - name
#define SPIN mov $100000, %ecx; 1: dec %ecx; jnz 1b

#ifdef __i386__
BEGIN(_start)
	mov $100000000, %ecx
1:	dec %ecx
	jnz 1b
	mov $1, %eax
	xor %ebx, %ebx
	int $0x80
END(_start)
#else
BEGIN(main)
	.cfi_startproc
	push %rbp
	.cfi_def_cfa_offset 16
	.cfi_offset rbp, -16
	mov %rsp, %rbp
1:	call odd
	jmp 1b
	.cfi_endproc
END(main)

BEGIN(spin)
	.cfi_startproc
	SPIN
	ret
	.cfi_endproc
END(spin)

BEGIN(odd)
#if defined CFA_IN_RBX
	/* The assembler of binutils 2.40 writes SFrame rows that say rsp for rbx. */
	.cfi_startproc
	push %rbx
	.cfi_def_cfa_offset 16
	.cfi_offset rbx, -16
	mov %rsp, %rbx
	.cfi_def_cfa_register rbx
	push $0
	push $0
	call spin
	mov %rbx, %rsp
	.cfi_def_cfa_register rsp
	pop %rbx
	.cfi_def_cfa_offset 8
	ret
	.cfi_endproc
#elif defined NO_TABLE
	/* rbp is main's, and following it would leave main out. */
	sub $24, %rsp
	call spin
	add $24, %rsp
	ret
#elif defined NO_RETURN
	/* No path leads to a return, so nothing tells the size of the frame. */
	xor %ebp, %ebp
	sub $24, %rsp
2:	call spin
	jmp 2b
#elif defined FRAME_POINTER
	push %rbp
	mov %rsp, %rbp
	call spin
	pop %rbp
	ret
#elif defined BAD_OPERATION
	.cfi_startproc
	push %rax
	.cfi_escape 0x0f, 1, 0xff
	call spin
	pop %rax
	ret
	.cfi_endproc
#elif defined SCRATCH_REGISTER
	.cfi_startproc
	mov %rsp, %r10
	.cfi_def_cfa_register r10
	call spin
	ret
	.cfi_endproc
#elif defined WRONG_OFFSET
	.cfi_startproc
	push $(12345 * WRONG_OFFSET)
	call spin
	pop %rax
	ret
	.cfi_endproc
#endif
END(odd)
#endif
	.section .note.GNU-stack, "", @progbits
