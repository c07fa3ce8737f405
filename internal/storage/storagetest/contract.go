// Package storagetest holds the contract that every store passes, as a file system and as a job's output.
package storagetest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/muster-mr/muster/internal/storage"
)

// Folder is an empty folder for one test. Names are relative to it.
type Folder struct {
	*testing.T
	Store *storage.Client
	URL   storage.URL
}

// Contract checks a store, in folders that it makes below dir.
func Contract(t *testing.T, store *storage.Client, dir storage.URL) {
	for name, test := range map[string]func(Folder){
		"names": names, "ranges": ranges, "missing": missing, "exclusive": exclusive, "whole": whole,
		"listing": listing, "rename": rename, "remove": remove, "globs": globs,
		"publish": publish, "existing": existing, "appeared": appeared, "aborted": aborted, "rivals": rivals, "clash": clash,
		"overwrite": overwrite, "partitions": partitions,
	} {
		t.Run(name, func(t *testing.T) { test(NewFolder(t, store, dir.Join(name))) })
	}
}

// NewFolder makes a folder.
func NewFolder(t *testing.T, store *storage.Client, dir storage.URL) Folder {
	f := Folder{t, store, dir}
	f.Must(storage.MkdirAll(t.Context(), store, dir))
	return f
}

// Must ends the test after an error.
func (f Folder) Must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f Folder) wantError(err, want error) {
	f.Helper()
	if !errors.Is(err, want) {
		f.Errorf("got error %v, want %v", err, want)
	}
}

// Write creates a file, and the folders above it.
func (f Folder) Write(name, content string) {
	f.Helper()
	f.Must(storage.MkdirAll(f.Context(), f.Store, f.URL.Join(name).Parent()))
	f.Must(storage.WriteFile(f.Context(), f.Store, f.URL.Join(name), []byte(content)))
}

func (f Folder) read(u storage.URL, start, length int64) ([]byte, storage.Info) {
	f.Helper()
	r, info, err := f.Store.Open(f.Context(), u, start, length)
	f.Must(err)
	defer r.Close()
	content, err := io.ReadAll(r)
	f.Must(err)
	return content, info
}

// Files returns the content of each file, hidden ones too, but not the marks of a commit.
func (f Folder) Files() map[string]string {
	f.Helper()
	files := map[string]string{}
	f.Must(storage.Walk(f.Context(), f.Store, f.URL, func(info storage.Info) error {
		if name, _ := info.URL.Below(f.URL); !info.IsDir() && !strings.HasPrefix(info.URL.Name(), ".muster-") {
			content, _ := f.read(info.URL, 0, storage.ToEnd)
			files[name] = string(content)
		}
		return nil
	}))
	return files
}

// Holds checks that the folder has exactly these files, and no entry that does not lead to one of them.
func (f Folder) Holds(want map[string]string) {
	f.Helper()
	if diff := cmp.Diff(want, f.Files()); diff != "" {
		f.Fatalf("files (-want +got):\n%s", diff)
	}
	entries, err := f.Store.List(f.Context(), f.URL)
	f.Must(err)
	tops := map[string]bool{}
	for name := range want {
		top, _, _ := strings.Cut(name, "/")
		tops[top] = true
	}
	for _, entry := range entries {
		// An S3 server may list an emptied folder for a while, although nothing is there.
		if exists, _ := storage.Exists(f.Context(), f.Store, entry.URL); exists && !tops[entry.URL.Name()] {
			f.Fatalf("%s is left over", entry.URL)
		}
	}
}

func names(f Folder) {
	want := map[string]string{"empty": ""}
	for _, name := range []string{"a b", "é/ü.txt", "100%", "%20", "a+b&c=d;e", "#?", ".hidden", "_under", "q'\"<>"} {
		want[name] = "in " + name
	}
	for name, content := range want {
		f.Write(name, content)
	}
	f.Holds(want)
	for name := range want {
		info, err := f.Store.Stat(f.Context(), f.URL.Join(name))
		f.Must(err)
		_, err = f.Store.Blocks(f.Context(), info)
		f.Must(err)
	}
}

// Noise returns the same incompressible bytes at each call.
func Noise(size int) []byte {
	content := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content) // it never fails
	return content
}

func ranges(f Folder) {
	const size = 17<<20 + 3 // more than two parts of an upload
	content := Noise(size)
	f.Write("big", string(content))
	listed, err := f.Store.List(f.Context(), f.URL)
	f.Must(err)
	stat, err := f.Store.Stat(f.Context(), listed[0].URL)
	f.Must(err)
	for _, r := range [][2]int64{{0, storage.ToEnd}, {12345, 10}, {size - 1, 0}, {16 << 20, 8 << 20}, {size - 9, storage.ToEnd}, {size, 5}} {
		got, opened := f.read(stat.URL, r[0], r[1])
		if !bytes.Equal(got, content[r[0]:]) {
			f.Errorf("range %v: got %d bytes that are not the rest of the file", r, len(got))
		}
		for _, info := range []storage.Info{opened, listed[0]} {
			if info.Size != size || stat.Size != size || !info.Modified.Equal(stat.Modified) {
				f.Errorf("range %v: %+v differs from Stat's %+v", r, info, stat)
			}
		}
	}
}

func missing(f Folder) {
	f.Write("dir/file", "x")
	for _, name := range []string{"di", "dir/fil", "no/such"} {
		_, err := f.Store.Stat(f.Context(), f.URL.Join(name))
		f.wantError(err, fs.ErrNotExist)
		_, err = f.Store.List(f.Context(), f.URL.Join(name))
		f.wantError(err, fs.ErrNotExist)
		_, _, err = f.Store.Open(f.Context(), f.URL.Join(name), 0, storage.ToEnd)
		f.wantError(err, fs.ErrNotExist)
		f.wantError(f.Store.Rename(f.Context(), f.URL.Join(name), f.URL.Join("new")), fs.ErrNotExist)
		f.Must(f.Store.Remove(f.Context(), f.URL.Join(name)))
	}
	_, _, err := f.Store.Open(f.Context(), f.URL.Join("dir"), 0, storage.ToEnd)
	f.wantError(err, syscall.EISDIR)
	_, err = f.Store.List(f.Context(), f.URL.Join("dir/file"))
	f.wantError(err, syscall.ENOTDIR)
	f.Holds(map[string]string{"dir/file": "x"})
}

func exclusive(f Folder) {
	f.Write("dir/file", "first")
	for _, size := range []int{0, 5, 9 << 20} {
		f.wantError(storage.WriteFile(f.Context(), f.Store, f.URL.Join("dir/file"), Noise(size)), fs.ErrExist)
	}
	f.wantError(f.Store.Mkdir(f.Context(), f.URL.Join("dir")), fs.ErrExist)
	f.wantError(f.Store.Mkdir(f.Context(), f.URL.Join("dir/file")), fs.ErrExist)
	f.Holds(map[string]string{"dir/file": "first"})
}

func whole(f Folder) {
	start := func(content string, replace bool) storage.Writer {
		w, err := f.Store.CreateWhole(f.Context(), f.URL.Join("file"), replace)
		f.Must(err)
		_, err = io.WriteString(w, content)
		f.Must(err)
		return w
	}
	first, second := start("first", false), start("second", false)
	_, err := f.Store.Stat(f.Context(), f.URL.Join("file"))
	f.wantError(err, fs.ErrNotExist)
	f.Must(first.Close())
	f.wantError(second.Close(), fs.ErrExist)
	start(string(Noise(9<<20)), true).Abort()
	f.Holds(map[string]string{"file": "first"})
	f.Must(start("third", true).Close())
	f.Holds(map[string]string{"file": "third"})
}

func listing(f Folder) {
	want := []string{"a", "a-", "a0"} // as keys, a/ sorts after a-
	f.Must(f.Store.Mkdir(f.Context(), f.URL.Join("a")))
	for i := range 1100 { // more than a page
		want = append(want, fmt.Sprintf("f%04d", i))
	}
	f.Must(storage.Each(f.Context(), want[1:], func(ctx context.Context, name string) error {
		return storage.WriteFile(ctx, f.Store, f.URL.Join(name), nil)
	}))
	entries, err := f.Store.List(f.Context(), f.URL)
	f.Must(err)
	var got []string
	for _, entry := range entries {
		got = append(got, entry.URL.Name())
		if entry.IsDir() != (entry.URL.Name() == "a") {
			f.Errorf("%s has mode %v", entry.URL, entry.Mode)
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		f.Error(diff)
	}
	entries, err = f.Store.List(f.Context(), f.URL.Join("a"))
	if err != nil || len(entries) > 0 {
		f.Errorf("an empty folder lists %v, %v", entries, err)
	}
	f.Must(f.Store.Remove(f.Context(), f.URL))
	_, err = f.Store.Stat(f.Context(), f.URL)
	f.wantError(err, fs.ErrNotExist)
}

func rename(f Folder) {
	move := func(from, to string) error { return f.Store.Rename(f.Context(), f.URL.Join(from), f.URL.Join(to)) }
	f.Write("a/deep/é +%", "1")
	f.Write("ab", "2")
	f.Write("c", "3")
	f.Must(f.Store.Mkdir(f.Context(), f.URL.Join("empty")))
	f.wantError(move("ab", "c"), fs.ErrExist)
	f.wantError(move("a", "empty"), fs.ErrExist)
	f.Must(move("a", "empty/b"))
	f.Must(move("c", "d"))
	f.Holds(map[string]string{"empty/b/deep/é +%": "1", "ab": "2", "d": "3"})
}

func remove(f Folder) {
	for _, name := range []string{"out/deep/1", "out/2", "out2/3", "out.txt", "file"} {
		f.Write(name, "")
	}
	f.Must(f.Store.Remove(f.Context(), f.URL.Join("out")))
	f.Must(f.Store.Remove(f.Context(), f.URL.Join("file")))
	f.Holds(map[string]string{"out2/3": "", "out.txt": ""})
}

func globs(f Folder) {
	for _, name := range []string{"a1", "a2", "b1", "d/x", "e/x", "e/y", "s*r", "[z]", "é"} {
		f.Write(name, "")
	}
	for pattern, want := range map[string]string{
		"a*": "a1 a2", "?1": "a1 b1", "[a-b]1": "a1 b1", "[^a]1": "b1", "[!a]1": "b1", "?": "d e é", "*/x": "d/x e/x",
		"{b1,a{1,2},a1,no}": "a1 a2 b1", "{d/x,e/*}": "d/x e/x e/y", `s\*r`: "s*r", "[z]": "[z]", "z*": "", "a1/*": "",
	} {
		infos, err := f.Store.Glob(f.Context(), f.URL.String()+"/"+pattern)
		var got []string
		for _, info := range infos {
			name, _ := info.URL.Below(f.URL)
			got = append(got, name)
		}
		if strings.Join(got, " ") != want || (err == nil) != (want != "") {
			f.Errorf("%s matches %q (%v), want %q", pattern, got, err, want)
		}
	}
}
