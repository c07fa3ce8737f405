package text_test

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/format"
	"github.com/muster-mr/muster/internal/format/content"
	"github.com/muster-mr/muster/internal/format/source"
	"github.com/muster-mr/muster/internal/format/text"
	"github.com/muster-mr/muster/internal/proto/job"
	"github.com/muster-mr/muster/internal/storage"
)

const byteOrderMark = "\xef\xbb\xbf"

var isPlainLines = text.IsPlainLines

type fataler interface{ Fatalf(string, ...any) }

func write(t fataler, path, content string) job.Piece {
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatalf("%v", err)
	}
	info, _ := os.Stat(path)
	return job.Piece{URL: job.Path("file:" + path), Length: info.Size(), Size: info.Size(), Modified: info.ModTime().UnixNano()}
}

// read returns the records of pieces, taken in blocks where that is asked for and possible.
func read(p conf.Properties, blocks bool, pieces ...job.Piece) (records []string, err error) {
	r := format.Open(context.Background(), storage.ForJob(nil), job.Split{Pieces: pieces}, p, format.ReadOptions{})
	for {
		if blocks {
			for line := range bytes.Lines(r.Block()) {
				records = append(records, string(line[:len(line)-1]))
			}
		}
		record, ok := r.Next()
		if !ok {
			break
		}
		records = append(records, string(record))
	}
	r.Close()
	if r.Records() != int64(len(records)) {
		return nil, fmt.Errorf("counted %d of %d records", r.Records(), len(records))
	}
	return records, r.Err()
}

// checkSplits cuts text into pieces of step bytes. Each must yield the records that start in (start, end].
func checkSplits(t fataler, path, text, delimiter string, header, step int, blocks bool) {
	ending := regexp.MustCompile("\r\n|\r|\n")
	if delimiter != "" {
		ending = regexp.MustCompile(regexp.QuoteMeta(delimiter))
	}
	want := make([][]string, max((len(text)+step-1)/step, 1))
	for offset, line := 0, 0; offset < len(text); line++ {
		record, next := text[offset:], len(text)
		if at := ending.FindStringIndex(record); at != nil {
			record, next = record[:at[0]], offset+at[1]
		}
		if offset == 0 {
			record = strings.TrimPrefix(record, byteOrderMark)
		}
		if i := max(offset-1, 0) / step; line >= header && text != byteOrderMark {
			want[i] = append(want[i], record)
		}
		offset = next
	}
	p := conf.Properties{}
	conf.RecordDelimiter.Set(p, delimiter)
	conf.HeaderLines.Set(p, header)
	piece := write(t, path, text)
	for i := range want {
		piece.Start = int64(i * step)
		piece.Length = min(int64(step), piece.Size-piece.Start)
		if got, err := read(p, blocks, piece); err != nil || !slices.Equal(got, want[i]) {
			t.Fatalf("piece %d+%d of %.100q gave %q, %v; want %q", piece.Start, piece.Length, text, got, err, want[i])
		}
	}
}

var delimiters = []string{"", "", ";", ";;", "\n\n", "a;a", "a;"}

func TestEveryRecordIsInOneSplit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "50% d'été.txt")
	rapid.Check(t, func(t *rapid.T) {
		parts := rapid.SliceOf(rapid.SampledFrom([]string{"a", "bc", ";", ";;;", "\r", "\n", "\n\n\n", byteOrderMark})).Draw(t, "text")
		checkSplits(t, path, strings.Join(parts, ""), rapid.SampledFrom(delimiters).Draw(t, "delimiter"),
			rapid.IntRange(0, 2).Draw(t, "header"), rapid.IntRange(1, 12).Draw(t, "step"), rapid.Bool().Draw(t, "blocks"))
	})
}

func FuzzSplits(f *testing.F) {
	f.Add("aaaa\nbbbb\r\ncc\rdd", uint8(0), uint8(0), uint8(4))
	f.Add(byteOrderMark+"id\n1\n2\n", uint8(0), uint8(1), uint8(0))
	f.Add(byteOrderMark+"first", uint8(0), uint8(0), uint8(0))
	f.Add("a\n\n\n\n\nb\n\nc", uint8(4), uint8(0), uint8(1))
	path := filepath.Join(f.TempDir(), "text")
	f.Fuzz(func(t *testing.T, text string, delimiter, header, step uint8) {
		if content.Identify(path, []byte(text)).Kind != content.Plain || !isPlainLines(path, []byte(text)) {
			t.Skip("it is not plain lines")
		}
		checkSplits(t, path, text, delimiters[int(delimiter)%len(delimiters)], int(header%4), int(step)+1+len(text)/20, step%2 == 0)
	})
}

func TestBorderInALongRunOfDelimiters(t *testing.T) {
	checkSplits(t, filepath.Join(t.TempDir(), "runs"), "x"+strings.Repeat(";", 20_001)+"y", ";;", 0, 9_000, false)
}

func compress(t *testing.T, suffix, text string) string {
	var b bytes.Buffer
	w, err := content.CodecOfFile(suffix).NewWriter(&b)
	if err != nil {
		t.Fatal(err)
	}
	fmt.Fprint(w, text)
	w.Close()
	return b.String()
}

func wantFailure(t *testing.T, err error, cause mr.Cause, text string) {
	t.Helper()
	if f, ok := errors.AsType[*mr.Failure](err); !ok || f.Cause != cause || !f.Permanent || !strings.Contains(f.Message, text) {
		t.Errorf("got %#v, want a permanent %s failure with %q", err, cause, text)
	}
}

func TestCompressedFiles(t *testing.T) {
	for _, suffix := range []string{".gz", ".GZ", ".bz2", ".deflate", ".zst"} {
		t.Run(suffix, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "f"+suffix)
			members := compress(t, suffix, byteOrderMark+"one\ntw") + compress(t, suffix, "") + compress(t, suffix, "o\r\nthree")
			if got, err := read(nil, true, write(t, path, members)); err != nil || !slices.Equal(got, []string{"one", "two", "three"}) {
				t.Errorf("got %q, %v", got, err)
			}
			for _, bad := range []string{members[:len(members)-3], members[:1], "this is plain text\n"} {
				_, err := read(nil, false, write(t, path, bad))
				wantFailure(t, err, mr.CauseInput, "damaged")
			}
		})
	}
}

func TestAFileMayGrowButNotChange(t *testing.T) {
	text := strings.Repeat("line\n", content.HeadSize)
	rewrite := func(text string) func(string) { return func(path string) { write(t, path, text) } }
	for name, c := range map[string]struct {
		change  func(path string)
		isRight bool
	}{
		"appended to":  {rewrite(text + "more\n"), true},
		"cut short":    {rewrite(text[5:]), false},
		"a new start":  {rewrite("LINE" + text[4:] + "more\n"), false},
		"a new middle": {rewrite(text[:200_000] + "x\n" + text[200_000:]), false},
		"touched":      {func(path string) { _ = os.Chtimes(path, time.Time{}, time.Unix(1, 0)) }, false},
		"replaced": {func(path string) {
			write(t, path+".new", text[:200_000]+"LINE"+text[200_004:]+"more\n")
			_ = os.Rename(path+".new", path)
		}, false},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "log")
			piece, store := write(t, path, text), storage.ForJob(nil)
			found, err := source.ProbeFile(t.Context(), store, storage.URL{Scheme: storage.SchemeFile, Path: path})
			if err != nil {
				t.Fatal(err)
			}
			piece.Fingerprint = found.Fingerprint
			during := format.Open(t.Context(), store, job.Split{Pieces: []job.Piece{piece}}, nil, format.ReadOptions{})
			during.Next()
			c.change(path)
			during.Close()
			after, err := read(nil, true, piece)
			if !c.isRight {
				wantFailure(t, during.Err(), mr.CauseInput, "has changed")
				wantFailure(t, err, mr.CauseInput, "has changed")
			} else if during.Err() != nil || err != nil || len(after) != content.HeadSize {
				t.Errorf("got %d lines, %v and %v", len(after), during.Err(), err)
			}
		})
	}
}

func TestHeadersAreSkippedInMembersButNotInAJobsOutput(t *testing.T) {
	dir, other := t.TempDir(), t.TempDir()
	write(t, filepath.Join(other, "_SUCCESS"), "")
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for _, name := range []string{"a.csv", "b.csv"} {
		w, _ := archive.Create(name)
		fmt.Fprintf(w, "%s\"long\nheader\",x\r\n%s,1", byteOrderMark, name)
	}
	archive.Close()
	write(t, filepath.Join(dir, "_SUCCESS"), "")
	p := conf.Properties{}
	conf.HeaderLines.Set(p, 1)
	got, err := read(p, true, write(t, filepath.Join(other, "in.zip"), packed.String()),
		write(t, filepath.Join(dir, "part-00000"), "first\n"), write(t, filepath.Join(dir, "side"), "aside\n"),
		write(t, filepath.Join(other, "part-00000-spark.csv"), "header\nrow\n"))
	if want := []string{"a.csv,1", "b.csv,1", "first", "aside", "row"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestLongRecords(t *testing.T) {
	piece := write(t, filepath.Join(t.TempDir(), "f"), "ok\n"+strings.Repeat("x", 50)+"\nfive5\nend\n")
	p := conf.Properties{}
	conf.MaxRecordBytes.Set(p, 10)
	_, err := read(p, true, piece)
	wantFailure(t, err, mr.CauseLimit, "more than 10 bytes at offset 3")
	conf.SkipLinesFrom.Set(p, 6)
	if got, err := read(p, true, piece); err != nil || !slices.Equal(got, []string{"ok", "end"}) {
		t.Errorf("got %q, %v", got, err)
	}
}
