#include "textflag.h"

// MASK stores which bytes of the block in Y0 and Y1 equal those of a register.
#define MASK(wanted, offset) \
	VPCMPEQB  Y0, wanted, Y2; \
	VPCMPEQB  Y1, wanted, Y3; \
	VPMOVMSKB Y2, AX;         \
	VPMOVMSKB Y3, BX;         \
	MOVL      AX, offset(DI); \
	MOVL      BX, (offset+4)(DI)

// SPREAD fills a register with the lowest byte of AX, and drops that byte.
#define SPREAD(wanted) \
	VMOVD        AX, X0;     \
	VPBROADCASTB X0, wanted; \
	SHRL         $8, AX

// func findMasksAVX2(text []byte, found *masks, wanted uint32) (isASCII bool)
TEXT ·findMasksAVX2(SB), NOSPLIT, $0-41
	MOVQ text_base+0(FP), SI
	MOVQ text_len+8(FP), CX
	MOVQ found+24(FP), DI
	MOVL wanted+32(FP), AX
	SPREAD(Y4)
	SPREAD(Y5)
	SPREAD(Y6)
	SPREAD(Y7)
	VPXOR Y8, Y8, Y8

block:
	VMOVDQU (SI), Y0
	VMOVDQU 32(SI), Y1
	VPOR    Y0, Y8, Y8
	VPOR    Y1, Y8, Y8
	MASK(Y4, 0)
	MASK(Y5, 8)
	MASK(Y6, 16)
	MASK(Y7, 24)
	ADDQ    $64, SI
	ADDQ    $32, DI
	SUBQ    $64, CX
	JG      block

	VPMOVMSKB Y8, AX
	TESTL     AX, AX
	SETEQ     isASCII+40(FP)
	VZEROUPPER
	RET
