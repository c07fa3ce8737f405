package task

import (
	"fmt"
	"io"
	"runtime"
	"strings"

	"github.com/muster-mr/muster/internal/base/mr"
)

const module = "github.com/muster-mr/muster/"

// Recover turns a panic into the failure in *err, and writes its stack to log. It must be deferred itself.
func Recover(log io.Writer, err *error) {
	if value := recover(); value != nil {
		fmt.Fprintf(log, "panic: %v\n\n%s", value, panicStack())
		line, _, _ := strings.Cut(fmt.Sprint("panic: ", value), "\n")
		*err = &mr.Failure{Cause: mr.CauseExit, Message: line}
	}
}

// panicStack describes the stack of the panic that its caller is recovering. It leaves out the frames of Muster that
// called the job's code, so that the job's own frames fit in the part of the log that a failure shows.
func panicStack() string {
	callers := make([]uintptr, 100)
	frames := runtime.CallersFrames(callers[:runtime.Callers(3, callers)])
	var stack strings.Builder
	for inJob, more := false, true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		ours := strings.HasPrefix(frame.Function, module+"internal/") || strings.HasPrefix(frame.Function, module+"mapreduce.")
		if strings.HasPrefix(frame.Function, "runtime.") || ours && inJob {
			continue
		}
		inJob = !ours
		fmt.Fprintf(&stack, "%s\n\t%s:%d\n", frame.Function, frame.File, frame.Line)
	}
	return stack.String()
}
