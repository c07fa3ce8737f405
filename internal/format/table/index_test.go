package table

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestAssemblyAgreesWithItsTwin(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		blocks, separator := rapid.IntRange(1, 3).Draw(t, "blocks"), rapid.ByteRange(1, 127).Draw(t, "separator")
		anyByte := rapid.OneOf(rapid.ByteMax(rapid.SampledFrom([]byte{127, 255}).Draw(t, "most")), rapid.SampledFrom([]byte{separator, '"', '\n', '\r'}))
		text := rapid.SliceOfN(anyByte, blocks*blockSize, blocks*blockSize).Draw(t, "text")
		fast, portable := make([]masks, blocks), make([]masks, blocks)
		if findMasks(fast, text, separator) != findMasksPortably(portable, text, separator) || !slices.Equal(fast, portable) {
			t.Fatalf("got %x, want %x", fast, portable)
		}
		var x, y index
		for i := range fast {
			fast[i].returns = 0 // Most would be flaws, which leave little to locate.
		}
		followed, _ := new(quoteState).follow(fast)
		for _, at := range []int32{0, 1024} {
			x.locate(followed, at)
			y.locatePortably(followed, at)
		}
		if !slices.Equal(x.ends[:x.lastEnd+1], y.ends[:y.lastEnd+1]) || !slices.Equal(x.rows[:x.rowCount], y.rows[:y.rowCount]) {
			t.Fatalf("got the ends %d and the rows %d", x.ends[:x.lastEnd+1], x.rows[:x.rowCount])
		}
	})
}

func TestTheIndexChangesNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	good := []string{"", "1", "a", "b", "some words", `""`, `"x,y"`, `"x""y"`, "\"x\ny\"", "\"\r\"", "é"}
	odd := []string{`"`, `5"`, ` "x"`, `"x" `, `"x"y`, "\r", "\n", "\r\n", ",", `"\""`, "\xff", strings.Repeat(",", 70)}
	for range 400 {
		text, oddity := "a,b\n", 2+random.IntN(60)
		for range random.IntN(150) {
			for _, end := range []string{",", []string{"\n", "\r\n"}[random.IntN(2)]} {
				from := good
				if random.IntN(oddity) == 0 {
					from = odd
				}
				text += from[random.IntN(len(from))] + end
			}
		}
		separator := ",\t\n"[random.IntN(3)]
		agreeWithoutIndex(t, strings.ReplaceAll(text, ",", string(separator)), Options{HeaderLine: 1, Separator: separator}, random.Int64N(int64(2*len(text))))
	}
	agreeWithoutIndex(t, "a,b\n"+strings.Repeat("\n", 2*indexSize)+strings.Repeat(",", 2*indexSize)+"\n1,2\n", Options{}, 1e9)
}
