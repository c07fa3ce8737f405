// Deadline is a Muster scheduler that runs the job with the earliest deadline first, and preempts for it.
package main

import ts "github.com/muster-mr/muster/taskscheduler"

func main() { ts.Serve(newPreemptor) }
