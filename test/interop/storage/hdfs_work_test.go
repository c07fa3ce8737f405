//go:build interop

package storage_test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/proto/api"
	"github.com/muster-mr/muster/internal/storage"
	"github.com/muster-mr/muster/internal/storage/storagetest"
	"github.com/muster-mr/muster/test/e2e/harness"
)

// inputLines is the content of /input/lines. It is sorted, and too long for the buffers of a connection.
var inputLines = sync.OnceValue(func() (lines []byte) {
	for i := range 200_000 {
		lines = fmt.Appendf(lines, "%07d\t%s\n", i, strings.Repeat(fmt.Sprintf(" %08x", uint32(i)*2654435761), 11))
	}
	return lines
})

// work is reads, writes, commands and jobs on HDFS that have stopped half way.
type work struct {
	storagetest.Folder
	user    *harness.User
	options []string
	// rest holds the second half of each.
	rest map[string]func() error
	// want holds the files that the folder must hold in the end.
	want map[string][]byte
}

const workBlock = 2 << 20

// startWork acts as a new user, whose client knows nothing of earlier faults.
func startWork(t *testing.T, name, patience string) *work {
	t.Setenv("HADOOP_USER_NAME", name)
	properties := conf.Properties{conf.StoragePatience.Name(): patience, "dfs.blocksize": fmt.Sprint(workBlock)}
	w := &work{user: harness.New(t), rest: map[string]func() error{}, want: map[string][]byte{}}
	w.Folder = storagetest.NewFolder(t, storage.ForUser(properties), storage.URL{Scheme: "hdfs", Host: "mini", Path: "/" + name})
	for name, value := range properties {
		w.options = append(w.options, "-D", name+"="+value)
	}
	w.startJobs()
	w.startCommands()
	// The NameNode orders the DataNodes at random, so it takes several tries to meet one in each place.
	for i := range 4 {
		w.startRead(fmt.Sprint("read", i), i*1000)
		w.startWrite(fmt.Sprint("streaming", i), 700_001, workBlock+1<<20)
		w.startWrite(fmt.Sprint("closing", i), 1<<20, 1<<20)
		w.startWrite(fmt.Sprint("new", i), 0, 1000)
		w.startAppend(fmt.Sprint("appended", i), []int{1, 1000, 300_000, workBlock}[i])
	}
	return w
}

// finish does the rest of all the work at once, and beside it meanwhile, which may be nil.
func (w *work) finish(meanwhile func() error) {
	if meanwhile != nil {
		w.rest["the fault"] = meanwhile
	}
	var running sync.WaitGroup
	for name, rest := range w.rest {
		running.Go(func() {
			if err := rest(); err != nil {
				w.Errorf("%s: %v", name, err)
			}
		})
	}
	running.Wait()
}

func (w *work) checkFiles() {
	got := w.Files()
	for name, want := range w.want {
		if content, ok := got[name]; !ok || content != string(want) {
			w.Errorf("%s holds %d bytes that are not the %d that were written", name, len(content), len(want))
		}
		delete(got, name)
	}
	for name := range got {
		w.Errorf("%s is left over", name)
	}
}

func readFile(ctx context.Context, files *storage.Client, u storage.URL) ([]byte, error) {
	r, _, err := files.Open(ctx, u, 0, storage.ToEnd)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(r)
}

// readHalf reads the start of r, and returns a function that checks all of it.
func (w *work) readHalf(r io.Reader, want []byte) func() error {
	start := make([]byte, 100_000)
	_, err := io.ReadFull(r, start)
	w.Must(err)
	return func() error {
		rest, err := io.ReadAll(r)
		if err == nil && !bytes.Equal(append(start, rest...), want) {
			err = errors.New("it read other bytes")
		}
		return err
	}
}

// writeHalf writes content up to half, and returns a function that writes the rest and closes the file.
func (w *work) writeHalf(file io.WriteCloser, content []byte, half int) func() error {
	_, err := file.Write(content[:half])
	w.Must(err)
	return func() error {
		_, err := file.Write(content[half:])
		return cmp.Or(err, file.Close())
	}
}

func (w *work) startRead(name string, start int) {
	r, _, err := w.Store.Open(w.Context(), w.URL.Parent().Join("input/lines"), int64(start), storage.ToEnd)
	w.Must(err)
	w.rest[name] = w.readHalf(r, inputLines()[start:])
}

func (w *work) startWrite(name string, half, size int) {
	file, err := w.Store.Create(w.Context(), w.URL.Join(name))
	w.Must(err)
	w.want[name] = inputLines()[len(w.want):][:size]
	w.rest[name] = w.writeHalf(file, w.want[name], half)
}

func (w *work) startAppend(name string, old int) {
	w.want[name] = inputLines()[:old+500_000]
	w.Write(name, string(inputLines()[:old]))
	// An append goes only to the copies that the NameNode has heard of.
	w.Must(w.Store.SetReplicas(w.Context(), w.URL.Join(name), 3, true))
	editor, err := w.Store.Editor(w.URL, "appends")
	w.Must(err)
	file, err := editor.Append(w.Context(), w.URL.Join(name))
	w.Must(err)
	w.rest[name] = w.writeHalf(file, w.want[name][old:], 0)
}

// command prepares a command. Its options go after the words of verb.
func (w *work) command(verb string, args ...string) *exec.Cmd {
	cmd := w.user.Command(slices.Concat(strings.Fields(verb), w.options, args)...)
	cmd.Stderr = new(strings.Builder)
	w.Cleanup(func() {
		if cmd.Process != nil {
			_ = cmd.Process.Kill() // It has ended, unless the test has failed.
		}
	})
	return cmd
}

func explained(cmd *exec.Cmd, errs ...error) error {
	if err := errors.Join(errs...); err != nil {
		return fmt.Errorf("%w\n%s", err, cmd.Stderr)
	}
	return nil
}

func (w *work) startCommands() {
	put := w.command("fs", "-put", "-", w.URL.Path+"/put")
	stdin, err := put.StdinPipe()
	w.Must(cmp.Or(err, put.Start()))
	w.want["put"] = inputLines()[:3*workBlock+1]
	writeRest := w.writeHalf(stdin, w.want["put"], workBlock*7/4)
	w.rest["fs -put"] = func() error { return explained(put, writeRest(), put.Wait()) }

	cat := w.command("fs", "-cat", "/input/lines")
	stdout, err := cat.StdoutPipe()
	w.Must(cmp.Or(err, cat.Start()))
	readRest := w.readHalf(stdout, inputLines())
	w.rest["fs -cat"] = func() error { return explained(cat, readRest(), cat.Wait()) }

	late := w.command("fs", "-cp", "/input/lines", w.URL.Path+"/late/copy")
	w.want["late/copy"] = inputLines()
	w.rest["a new fs -cp"] = func() error { return explained(late, late.Run()) }
}

// startJobs starts one job whose map stops in the middle of its input and of its output. Another starts later.
func (w *work) startJobs() {
	halfway, goOn := w.user.Path("halfway"), w.user.Path("go-on")
	w.user.Write("pause.sh", fmt.Sprintf("#!/bin/sh\nexec awk '{ print } NR == 30000 { system(\"touch %s; until [ -e %s ]; do sleep 0.1; done\") }'\n", halfway, goOn))
	job := func(verb, output, part string, args ...string) *exec.Cmd {
		cmd := w.command(verb, append([]string{"--json", "-D", "mapreduce.input.fileinputformat.split.minsize=1000000000"}, args...)...)
		cmd.Stdout = new(bytes.Buffer)
		w.want[output+"/_SUCCESS"], w.want[output+"/"+part] = nil, inputLines()
		return cmd
	}
	paused := job("streaming", "paused", "part-00000", "-files", "pause.sh", "-input", "/input", "-output", w.URL.Path+"/paused", "-mapper", "pause.sh", "-numReduceTasks", "0")
	w.Must(paused.Start())
	ended := make(chan error, 1)
	go func() { ended <- checkJob(paused, paused.Wait()) }()
	harness.Eventually(w.T, "the map's pause", func() bool {
		if len(ended) > 0 {
			w.Fatalf("the job did not pause: %v", <-ended)
		}
		_, err := os.Stat(halfway)
		return err == nil
	})
	w.rest["a job"] = func() error { return errors.Join(os.WriteFile(goOn, nil, 0o600), <-ended) }

	late := job("example sort", "sorted", "part-00000", "-D", "mapreduce.job.reduces=1", "/input", w.URL.Path+"/sorted")
	w.rest["a new job"] = func() error { return checkJob(late, late.Run()) }
}

// checkJob makes sure that no attempt has even noticed the fault.
func checkJob(cmd *exec.Cmd, err error) error {
	var job api.JobDetail
	err = cmp.Or(err, json.Unmarshal(cmd.Stdout.(*bytes.Buffer).Bytes(), &job))
	if err == nil && len(job.AttemptFailures) > 0 {
		err = fmt.Errorf("attempts failed: %+v", job.AttemptFailures)
	}
	return explained(cmd, err)
}
