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
	"sync"
	"syscall"
)

// spawn starts a program. A script runs without its execute bit, and under sh without a #! line, as in Hadoop.
func spawn(args []string, attr *os.ProcAttr) (*os.Process, error) {
	path, found := find(args[0], attr.Env)
	if !found {
		return nil, errors.New(MissingProgram(args[0]))
	}
	process, err := os.StartProcess(path, append([]string{argumentZero(args[0], path)}, args[1:]...), attr)
	if err == nil {
		return process, nil
	}
	head := readHead(path)
	if problem := scriptProblem(args[0], head); problem != nil {
		return nil, problem
	}
	interpreter := interpreterOf(head)
	if (errors.Is(err, syscall.ENOEXEC) || errors.Is(err, syscall.EACCES)) && isText(head) {
		if interpreter == nil {
			interpreter = []string{"/bin/sh"}
		}
		process, err = os.StartProcess(interpreter[0], append(append(interpreter, path), args[1:]...), attr)
	}
	switch {
	case err == nil:
		return process, nil
	case errors.Is(err, fs.ErrNotExist) && interpreter != nil:
		return nil, errors.New(MissingInterpreter(args[0], interpreter[0]))
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOEXEC):
		return nil, fmt.Errorf("%s is not a program for this host's system and processor", args[0])
	}
	return nil, err
}

// argumentZero lets a program of the task's folder find itself, though it was named bare.
func argumentZero(name, path string) string {
	if filepath.IsAbs(path) {
		return name
	}
	return path
}

// onPath remembers where a name was found on a PATH, since a worker starts the same few programs over and over.
var onPath sync.Map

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
	if path, ok := onPath.Load([2]string{name, folders}); ok {
		return path.(string), true
	}
	for _, folder := range filepath.SplitList(folders) {
		path := filepath.Join(folder, name)
		if info, err := os.Stat(path); err == nil && !info.IsDir() && info.Mode()&0o111 != 0 {
			onPath.Store([2]string{name, folders}, path)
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

func isText(head []byte) bool { return len(head) > 0 && bytes.IndexByte(head, 0) < 0 }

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
