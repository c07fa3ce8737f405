package e2e

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/muster-mr/muster/test/e2e/harness"
)

// pipe runs a command on stdin, and returns its stdout and its exit code.
func pipe(t *testing.T, u *harness.User, stdin string, args ...string) (string, int) {
	t.Helper()
	cmd, log := u.Command(args...), new(strings.Builder)
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), log
	out, _ := cmd.Output()
	t.Log(log)
	return string(out), cmd.ProcessState.ExitCode()
}

func wantNoScratch(t *testing.T, u *harness.User) {
	t.Helper()
	if left, _ := filepath.Glob(filepath.Join(u.Dir, ".muster-*")); len(left) > 0 {
		t.Errorf("left %q", left)
	}
}

func TestStdinAndStdout(t *testing.T) {
	t.Parallel()
	for _, cluster := range []string{"embedded", "dev"} {
		t.Run(cluster, func(t *testing.T) {
			t.Parallel()
			u := harness.New(t)
			if cluster == "dev" {
				u.Dev()
			}
			stream := []string{"streaming", "-input", "-", "-output", "-"}
			for _, c := range []struct {
				args []string
				want string
				code int
			}{
				{append(stream, "-mapper", "cat", "-numReduceTasks", "2", "--total-order", "-outputformat", "csv"), "key\na\nb\nb\n", 0},
				{[]string{"example", "grep", "-", "-", "[ab]"}, "2\tb\n1\ta\n", 0},
				{append(stream, "-mapper", "sh -c 'cat; exit 1'", "-reducer", "NONE", "-D", "mapreduce.map.maxattempts=1"), "", 1},
				{append(stream, "-mapper", "cat", "--json"), "", 2},
			} {
				if got, code := pipe(t, u, "b\na\nb\n", c.args...); got != c.want || code != c.code {
					t.Errorf("%q printed %q and gave %d", c.args, got, code)
				}
			}
			wantNoScratch(t, u)
		})
	}
}

func TestAReaderOfStdoutMayLeave(t *testing.T) {
	t.Parallel()
	u := harness.New(t)
	u.Write("in", strings.Repeat("a line\n", 100_000))
	cmd := u.Command("streaming", "-input", "in", "-output", "-", "-mapper", "cat", "-reducer", "NONE", "-D", "muster.scratch.dir=.")
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	line, _ := bufio.NewReader(out).ReadString('\n')
	out.Close()
	if err := cmd.Wait(); err != nil || line != "a line\t\n" {
		t.Fatalf("read %q: %v", line, err)
	}
	wantNoScratch(t, u)
}

func TestStreamingSortsInTotalOrder(t *testing.T) {
	t.Parallel()
	u := harness.New(t)
	const n = 6000
	var in, want strings.Builder
	for i, number := range rand.New(rand.NewPCG(1, 1)).Perm(n) {
		fmt.Fprintf(&in, "x,%d\n", number)
		fmt.Fprintf(&want, "%d\t\n", n-1-i)
	}
	u.Write("in", in.String())
	u.Write("map.sh", "exec cut -d, -f2\n")
	u.Run("streaming", "-input", "in", "-output", "out", "-mapper", "sh map.sh", "-files", "map.sh", "-numReduceTasks", "3",
		"-partitioner", "org.apache.hadoop.mapred.lib.TotalOrderPartitioner", "-D", "mapreduce.partition.keycomparator.options=-k1,1nr")
	if u.Read("out/part-*") != want.String() {
		t.Error("the parts are not in order")
	}
	for i := range 3 {
		if lines := strings.Count(u.Read(fmt.Sprintf("out/part-%05d", i)), "\n"); lines < n/4 {
			t.Errorf("part %d has only %d lines", i, lines)
		}
	}
	wantNoScratch(t, u)
}

func TestOverwriteSparesWhatTheJobUses(t *testing.T) {
	t.Parallel()
	u := harness.New(t)
	u.Write("in", "a b a\n")
	u.Run("example", "wordcount", "--overwrite", "in", "out")
	if err := os.Symlink("out/part-00000", u.Path("link")); err != nil {
		t.Fatal(err)
	}
	for _, args := range [][]string{{"wordcount", "link", "out"}, {"wordcount", "-files", "link", "in", "out"}, {"grep", "link", "out", "a"}} {
		if result := u.Try(slices.Concat([]string{"example", "--overwrite"}, args)...); !strings.Contains(result.Stderr, "which --overwrite would delete") {
			t.Errorf("%q: %s", args, result.Stderr)
		}
	}
	u.Run("example", "grep", "--overwrite", "in", "out", "b")
	if got := u.Read("out/part-*"); got != "1\tb\n" {
		t.Errorf("got %q", got)
	}
	wantNoScratch(t, u)
}
