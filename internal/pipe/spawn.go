package pipe

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/muster-mr/muster/taskscheduler/model"
)

// spawn starts a program. A script runs without its execute bit, and under sh without a #! line, as in Hadoop.
func spawn(args []string, attr *os.ProcAttr) (*os.Process, error) {
	path, found := find(args[0], attr.Env)
	if !found {
		return nil, cannotStart("there is no %s in the task's folder or on this host's PATH; ship it with -files, or install it", args[0])
	}
	process, err := os.StartProcess(path, append([]string{argumentZero(args[0], path)}, args[1:]...), attr)
	if err == nil {
		return process, nil
	}
	head := readHead(path)
	if problem := scriptProblem(args[0], head); problem != nil {
		return nil, cannotStart("%v", problem)
	}
	interpreter := interpreterOf(head)
	if (errors.Is(err, syscall.ENOEXEC) || errors.Is(err, syscall.EACCES)) && len(head) > 0 && bytes.IndexByte(head, 0) < 0 {
		if interpreter == nil {
			interpreter = []string{"/bin/sh"}
		}
		process, err = os.StartProcess(interpreter[0], append(append(interpreter, path), args[1:]...), attr)
	}
	switch {
	case err == nil:
		return process, nil
	case errors.Is(err, fs.ErrNotExist) && interpreter != nil:
		return nil, cannotStart("%s", missingInterpreter(args[0], interpreter[0]))
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOEXEC):
		return nil, cannotStart("%s is not a program for this host's system and processor", args[0])
	}
	return nil, cannotStart("%v", err)
}

// argumentZero lets a program of the task's folder find itself, though it was named bare.
func argumentZero(name, path string) string {
	if filepath.IsAbs(path) {
		return name
	}
	return path
}

func cannotStart(format string, args ...any) error {
	return &model.Failure{Cause: model.CauseSetup, Message: "cannot start: " + fmt.Sprintf(format, args...)}
}

func missingInterpreter(script, interpreter string) string {
	return fmt.Sprintf("the #! line of %s needs %s, which this host lacks; install it or change that line", script, interpreter)
}

// find looks for a program as Hadoop does: in the working folder first.
func find(name string, env []string) (string, bool) {
	if info, err := os.Stat(name); err == nil && !info.IsDir() {
		if !strings.Contains(name, "/") {
			name = "./" + name
		}
		return name, true
	}
	if strings.Contains(name, "/") {
		return "", false
	}
	var folders string
	for _, variable := range env {
		if value, ok := strings.CutPrefix(variable, "PATH="); ok {
			folders = value
		}
	}
	for _, folder := range filepath.SplitList(folders) {
		path := filepath.Join(folder, name)
		if info, err := os.Stat(path); err == nil && !info.IsDir() && info.Mode()&0o111 != 0 {
			return path, true
		}
	}
	return "", false
}

// readHead returns the first bytes of a file, or nothing if it cannot be read.
func readHead(path string) []byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, 256))
	return head
}

// interpreterOf returns the program of a #! line and its one optional argument, or nil.
func interpreterOf(head []byte) []string {
	line, _, _ := strings.Cut(string(head), "\n")
	line, isScript := strings.CutPrefix(line, "#!")
	words := strings.Fields(line)
	if !isScript || len(words) == 0 {
		return nil
	}
	if len(words) == 1 {
		return words
	}
	return []string{words[0], strings.Join(words[1:], " ")}
}

// CheckScript reports why the local file at path could not be started as name on any host.
func CheckScript(name, path string) error { return scriptProblem(name, readHead(path)) }

func scriptProblem(name string, head []byte) error {
	line, _, _ := bytes.Cut(head, []byte("\n"))
	switch {
	case bytes.HasPrefix(line, []byte("\xef\xbb\xbf#!")):
		return fmt.Errorf("%s has a byte order mark before its #! line; save it as UTF-8 without a BOM", name)
	case bytes.HasPrefix(line, []byte("#!")) && bytes.Contains(line, []byte("\r")):
		return fmt.Errorf("%s has Windows line ends (CRLF), which break its #! line; convert it with dos2unix", name)
	}
	return nil
}

// Diagnose returns a likely reason why the command exited with that code, or nothing.
func (c *Command) Diagnose(exitCode int) string {
	path, _ := find(c.Args[0], c.Env)
	head := readHead(path)
	if problem := scriptProblem(c.Args[0], head); problem != nil {
		return problem.Error()
	}
	// env(1) exits with 127 when it cannot find its program.
	if words := interpreterOf(head); exitCode == 127 && len(words) == 2 && filepath.Base(words[0]) == "env" {
		if _, found := find(words[1], c.Env); !found && !strings.Contains(words[1], " ") {
			return missingInterpreter(c.Args[0], words[1])
		}
	}
	script := Script(c.Args)
	if _, err := os.Stat(script); script != "" && err != nil {
		return fmt.Sprintf("there is no %s in the task's folder; ship it with -files", script)
	}
	if strings.HasSuffix(c.Args[0], "sh") && bytes.Contains(readHead(script), []byte("\r\n")) {
		return script + " has Windows line ends (CRLF); convert it with dos2unix"
	}
	return ""
}

// Script returns the file that a well-known interpreter is told to run, as in "python3 -u map.py", or nothing.
func Script(args []string) string {
	switch strings.TrimRight(filepath.Base(args[0]), "0123456789.") {
	case "awk", "gawk", "mawk", "nawk", "sed":
		for i := 1; i+1 < len(args); i++ {
			if args[i] == "-f" {
				return args[i+1]
			}
		}
	case "python", "pypy", "sh", "bash", "dash", "zsh", "perl", "ruby", "node", "php", "Rscript", "lua", "julia":
		for _, arg := range args[1:] {
			if !strings.HasPrefix(arg, "-") {
				return arg
			}
			// Other options may take a value, or give the program in place of a file.
			if arg != "-ex" && strings.Trim(arg, "-uBOwx") != "" {
				break
			}
		}
	}
	return ""
}
