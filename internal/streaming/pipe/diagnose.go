package pipe

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Exit codes of sh(1), and the first of env(1) too.
const (
	notFound  = 127
	badSyntax = 2
)

// MissingProgram explains that a command's program is nowhere to be found.
func MissingProgram(name string) string {
	return fmt.Sprintf("there is no %s in the task's folder or on this host's PATH; ship it with -files, or install it", name)
}

// MissingScript explains that an interpreter was given a file that tasks lack.
func MissingScript(name string) string {
	return fmt.Sprintf("there is no %s in the task's folder; ship it with -files", name)
}

// MissingInterpreter explains that the program of a script's #! line is not installed.
func MissingInterpreter(script, interpreter string) string {
	return fmt.Sprintf("the #! line of %s needs %s, which this host lacks; install it or change that line", script, interpreter)
}

// Interpreter returns the program that the #! line of the file at path names, directly or through env(1), or nothing.
func Interpreter(path string) string {
	switch words := interpreterOf(readHead(path)); {
	case words == nil:
		return ""
	case len(words) == 2 && filepath.Base(words[0]) == "env" && !strings.Contains(words[1], " ") && words[1][0] != '-':
		return words[1]
	default:
		return words[0]
	}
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

// diagnose returns a likely reason why the command exited with that code, or nothing.
func (c *Command) diagnose(exitCode int) string {
	path, _ := find(c.Args[0], c.Env)
	head := readHead(path)
	if problem := scriptProblem(c.Args[0], head); problem != nil {
		return problem.Error()
	}
	if interpreter := Interpreter(path); exitCode == notFound && interpreter != "" {
		if _, found := find(interpreter, c.Env); !found {
			return MissingInterpreter(c.Args[0], interpreter)
		}
	}
	if (exitCode == notFound || exitCode == badSyntax) && isText(head) && interpreterOf(head) == nil && filepath.Ext(path) != ".sh" {
		return c.Args[0] + " has no #! line, so sh ran it; if it is in another language, add one or name its interpreter in the command"
	}
	script := Script(c.Args)
	if _, err := os.Stat(script); script != "" && err != nil {
		return MissingScript(script)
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
