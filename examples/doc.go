// Package examples is the parent of jobs and schedulers that are written on the public APIs alone.
package examples
