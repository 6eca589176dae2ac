# The entry of a native program.
	.text
	.globl _start
	.type _start, @function
_start:
	xor %ebp, %ebp
	mov %rsp, %rdi
	and $-16, %rsp
	call __anabranch_start
	.size _start, . - _start
	.section .note.GNU-stack, "", @progbits
