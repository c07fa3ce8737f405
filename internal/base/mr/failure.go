package mr

// Cause classifies why an attempt or a job did not succeed.
type Cause string

// The causes of a [Failure].
const (
	CauseExit        Cause = "exit"         // the user's process exited non-zero, panicked or died of a signal
	CauseError       Cause = "error"        // the user's code or the data path returned an error
	CauseSetup       Cause = "setup"        // shipped files, the setup command or the worker could not be prepared
	CauseInput       Cause = "input"        // the input is missing, damaged or has changed
	CauseRecord      Cause = "record"       // one record of the input cannot be parsed, or crashes the mapper
	CauseOutput      Cause = "output"       // the output could not be written or published
	CauseStorage     Cause = "storage"      // HDFS or S3 did not answer, or asked to be tried later
	CauseTimeout     Cause = "timeout"      // the attempt was silent for too long
	CauseMemory      Cause = "memory"       // the attempt exceeded its memory limit
	CauseDisk        Cause = "disk"         // the tracker's scratch space is full or broken
	CauseFetch       Cause = "fetch"        // a map output is unreachable or corrupt
	CauseLimit       Cause = "limit"        // a stated limit was exceeded
	CauseLaunch      Cause = "launch"       // the tracker never confirmed the launch
	CauseTrackerLost Cause = "tracker-lost" // the tracker went away
	CauseSuperseded  Cause = "superseded"   // another attempt won, the job ended, or the input was produced again
	CausePreempted   Cause = "preempted"    // the scheduler or the JobTracker took the space back
	CauseRequested   Cause = "requested"    // a user or the scheduler asked for it
	CauseJobTimeout  Cause = "job-timeout"  // the job had not finished within its muster.job.timeout
)

// Failure is the cause of a failed or killed attempt or job. Its text may come from users' programs.
type Failure struct {
	Cause Cause `json:"cause"`
	// Message is one line that names the cause and, where there is one, the remedy.
	Message  string `json:"message"`
	ExitCode int    `json:"exit_code,omitempty"`
	Signal   string `json:"signal,omitempty"`
	// Stderr is the tail of the attempt's log.
	Stderr string `json:"stderr,omitempty"`
	// Input names a map's file and byte range.
	Input string `json:"input,omitempty"`
	// Permanent means that no retry on any host can succeed, so the task fails at once.
	Permanent bool `json:"permanent,omitempty"`
	// Suspect means that the attempt's tracker died under it, and that the attempt may have been the cause.
	Suspect bool `json:"-"`
	// Attempt and Host say where it happened. The JobTracker fills them in.
	Attempt AttemptID `json:"attempt,omitzero"`
	Host    string    `json:"host,omitempty"`
}

func (f *Failure) Error() string { return f.Message }

// Result is what a successful attempt leaves behind.
type Result struct {
	Counters Counters
	// Digest of a map is a checksum of its shuffle output. Digest of a reduce is the sum of [DigestTerm]
	// over the map outputs that it read, which lets the JobTracker prove that all reduces read the same.
	Digest uint64
	// OutputBytes is the size of a map's shuffle output.
	OutputBytes int64
	// Manifest tells the commit what the attempt wrote to the job's output. Only the committer reads it.
	Manifest []byte
}

// DigestTerm is one map's share of a reduce's [Result.Digest].
func DigestTerm(mapIndex int, digest uint64) uint64 {
	return Mix(digest ^ Mix(uint64(mapIndex)+1))
}

// Mix is the SplitMix64 finaliser: every input bit affects every output bit.
func Mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
