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

// ROW stores the place in ends of the lowest LF in BX, and drops that LF. AX holds all ends of the block.
#define ROW(offset) \
	BLSMSKQ BX, R12;          \
	ANDQ    AX, R12;          \
	POPCNTQ R12, R12;         \
	ADDQ    R10, R12;         \
	MOVW    R12, offset(R13); \
	BLSRQ   BX, BX

// END stores the position of the lowest end in AX, and drops that end.
#define END(offset) \
	TZCNTQ AX, R12;          \
	ADDL   DX, R12;          \
	MOVL   R12, offset(R13); \
	BLSRQ  AX, AX

// func locateBMI(found []masks, ends *int32, rows *uint16, lastEnd, rowCount int, at int32) (newLastEnd, newRowCount int)
TEXT ·locateBMI(SB), NOSPLIT, $0-80
	MOVQ found_base+0(FP), SI
	MOVQ found_len+8(FP), CX
	MOVQ ends+24(FP), R8
	MOVQ rows+32(FP), R9
	MOVQ lastEnd+40(FP), R10
	MOVQ rowCount+48(FP), R11
	MOVL at+56(FP), DX

block:
	MOVQ    (SI), AX
	MOVQ    16(SI), BX
	LEAQ    (R9)(R11*2), R13
	POPCNTQ BX, R12
	ADDQ    R12, R11

row:
	ROW(0)
	ROW(2)
	LEAQ 4(R13), R13
	JNZ  row

	LEAQ    4(R8)(R10*4), R13
	POPCNTQ AX, R12
	ADDQ    R12, R10

end:
	END(0)
	END(4)
	END(8)
	END(12)
	END(16)
	END(20)
	END(24)
	END(28)
	LEAQ 32(R13), R13
	JNZ  end

	ADDL $64, DX
	ADDQ $32, SI
	DECQ CX
	JNZ  block

	MOVQ R10, newLastEnd+64(FP)
	MOVQ R11, newRowCount+72(FP)
	RET
