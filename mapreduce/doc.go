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
// Run it with "muster run ./count IN OUT". That starts it once on your machine, as the driver that says
// which jobs to run, and ships the same file to the trackers, where it runs the tasks. Tasks share no
// memory with the driver: give them what they need as properties or shipped files.
//
// Every []byte that a job is handed is valid only until its loop moves on, and every one that it
// emits is copied at once. [Job.Try] runs a job inside a unit test.
package mapreduce
