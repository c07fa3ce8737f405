// Package mapreduce is for writing Muster jobs in Go.
//
// A [Job] is a map function, an optional combiner and an optional reduce function over typed keys and
// values. A [Program] holds jobs and is an ordinary executable:
//
//	var count = &mapreduce.Job[[]byte, int64]{
//		Name: "count",
//		Map: func(t *mapreduce.Task, lines iter.Seq[[]byte], emit func([]byte, int64)) error {
//			for line := range lines {
//				for word := range mapreduce.Words(line) {
//					emit(word, 1)
//				}
//			}
//			return nil
//		},
//		Combine: mapreduce.Sum[int64],
//	}
//
//	func main() { mapreduce.Program{Jobs: mapreduce.Jobs{count}}.Main() }
//
// Run it with "muster run ./count IN OUT". The command starts the program once on your machine, where it is
// the driver and says which jobs to run. It also ships the same file to the trackers, where it runs the tasks.
// Tasks share no memory with the driver, so give them what they need as properties or shipped files.
//
// A map reads a table with [Rows], and a reduce writes a type of its own with [Output]. Keys and values may be structs.
//
// A []byte that Muster hands to a job is valid only until the next turn of the job's loop, so copy one that you
// want to keep. A []byte that a job emits is copied at once, so you may reuse it.
//
// Use [Job.Try] to run a job inside a unit test.
package mapreduce
