package e2e

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/muster-mr/muster/test/e2e/harness"
)

func TestPythonExamples(t *testing.T) {
	t.Parallel()
	u := harness.New(t)
	u.Write("books/a.txt", "to be or\n\nnot to be\n")
	u.Write("shop/customers.csv", "\ufeffid,name\r\n1,\"Oak, Ltd\"\r\n2,Elm\r\n")
	u.Write("shop/orders.csv", "customer,amount\n2,9.5\n1,20\n2,100\n3,7\n1,3\n")
	for _, c := range [][3]string{
		{"wordcount", "books", "be\t2\nnot\t1\nor\t1\nto\t2\n"},
		{"join", "shop", "Oak, Ltd\t20\nOak, Ltd\t3\nElm\t100\nElm\t9.5\n"},
	} {
		script, _ := filepath.Abs("../../examples/python/" + c[0] + "/run")
		cmd := exec.Command("sh", "-c", `PATH=$0:$PATH exec "$@"`, filepath.Dir(harness.Binary()), script, c[1], c[0])
		cmd.Dir, cmd.Env = u.Dir, u.Command().Env
		if log, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", c[0], err, log)
		}
		if got := u.Read(c[0] + "/part-*"); got != c[2] {
			t.Errorf("%s wrote %q, want %q", c[0], got, c[2])
		}
	}
}

func TestManyFilesWithAwkwardNames(t *testing.T) {
	t.Parallel()
	u := harness.New(t)
	args := []string{"streaming", "-output", "out", "-mapper", `sh -c 'read -r n; echo "$n ${map_input_file##*/}"'`, "-input"}
	var want strings.Builder
	for i := range 300 {
		name := fmt.Sprintf("été 100%%25 #%03d", i)
		path := filepath.Join(strings.Repeat(strings.Repeat("d", 240)+"/", 3), name)
		u.Write(path, fmt.Sprintf("%03d\n", i))
		args = append(args, path)
		fmt.Fprintf(&want, "%03d %s\t\n", i, name)
	}
	if log := u.Run(args...).Stderr; !strings.Contains(log, "300 files are packed into") || u.Read("out/part-*") != want.String() {
		t.Fatalf("wrote %.200q\n%s", u.Read("out/part-*"), log)
	}
}

func TestRerunOfAGoTask(t *testing.T) {
	t.Parallel()
	u := harness.New(t)
	u.Write("in", "b a b\n")
	id := harness.JSON[struct{ ID string }](u, "example", "wordcount", "in", "out").ID
	if got := u.Run("job", "rerun-task", strings.Replace(id, "job_", "task_", 1)+"_m_000000").Stdout; got != "b\t1\na\t1\nb\t1\n" {
		t.Fatalf("got %q", got)
	}
}
