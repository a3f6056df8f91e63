#include "textflag.h"

// func cloneOnStack(number, a, b, c uintptr, p *program) int
//
// The child wakes on the stack that the arguments name, with the parent's registers.
TEXT ·cloneOnStack(SB), NOSPLIT, $0-48
	MOVQ number+0(FP), AX
	MOVQ a+8(FP), DI
	MOVQ b+16(FP), SI
	MOVQ c+24(FP), DX
	MOVQ p+32(FP), R12
	XORQ R10, R10
	XORQ R8, R8
	SYSCALL
	TESTQ AX, AX
	JZ   child
	MOVQ AX, ret+40(FP)
	RET

child:
	MOVQ R12, 0(SP)
	CALL ·runChild(SB)
	UD2
