// Package job describes a job on its way from its author to the workers: a [Request] names local
// things, and submission turns it into a [Spec] that any tracker can run.
package job

import "github.com/muster-mr/muster/conf"

// Request is a job as its author states it. Paths are as typed.
type Request struct {
	Properties conf.Properties
	// Inputs are paths, comma lists or globs. A job without any has SyntheticMaps maps that read nothing.
	Inputs        []string
	SyntheticMaps int
	// Output is the folder to create; empty if the job writes nothing.
	Output string
	// Files and Archives are paths with an optional #alias.
	Files, Archives []string
	// Generated holds files to ship that exist only in memory, by their name in the task's folder.
	Generated map[string][]byte
	// Executable is the path of the author's Go program; empty when muster itself runs the tasks.
	Executable string
	// Entry selects the job within the program that runs it: [StreamingEntry] or a Go job's name.
	Entry string
}

// StreamingEntry is the Entry of every Hadoop Streaming job.
const StreamingEntry = "streaming"

// Spec is everything that a tracker and its workers need to run a job. Schedulers never see it.
type Spec struct {
	Properties conf.Properties `json:"properties"`
	Entry      string          `json:"entry"`
	// Program is the author's executable; nil when the tracker's own muster binary runs the tasks.
	Program *Program `json:"program,omitempty"`
	Files   []File   `json:"files,omitempty"`
	// Splits is a JSON array with one [Split] for each map; empty when the maps read nothing.
	Splits Blob `json:"splits,omitempty"`
	// Output is the absolute URL of the output folder; empty if the job writes nothing.
	Output string `json:"output,omitempty"`
	// Nonce is random and chosen by the client. It names the staging folder beside Output,
	// and submitting the same one again returns the first job.
	Nonce string `json:"nonce"`
	// Secrets are the submitter's storage credentials. They never reach properties, logs or history.
	Secrets map[string]string `json:"secrets,omitempty"`
}

// Program is a shipped executable.
type Program struct {
	Blob Blob `json:"blob"`
	// Platform is GOOS/GOARCH.
	Platform string `json:"platform"`
}

// File is a shipped file, or an archive to unpack, that appears in each task's folder as Name.
type File struct {
	Name Path `json:"name"`
	Blob Blob `json:"blob"`
	// Archive is the archive's own file name, for messages; empty for a plain file.
	Archive string `json:"archive,omitempty"`
}

// Split is the input of one map: a range of one file, or several small files.
type Split struct {
	Pieces []Piece `json:"pieces"`
	// When small files are packed into shared maps, each piece keeps a number of its own, as if it had its own map.
	// Unpacked is how many maps there would then be. The first piece has its map's number, and the other pieces count
	// up from Second.
	Second   int `json:"second,omitempty"`
	Unpacked int `json:"unpacked,omitempty"`
}

// Piece is a byte range of a file. Size and Modified let a task notice that the file has changed.
type Piece struct {
	URL    Path  `json:"url"`
	Start  int64 `json:"start"`
	Length int64 `json:"length"`
	Size   int64 `json:"size"`
	// Modified is in Unix nanoseconds.
	Modified int64 `json:"modified"`
	// Fingerprint, if set, tells a file that has only grown from one that was replaced.
	Fingerprint uint64 `json:"fingerprint,omitempty,string"`
	// Whole means that the map reads all of the file as it finds it. The submitter has not looked at the file.
	Whole bool `json:"whole,omitempty"`
	// Format, if set, takes the place of the job's input format for this file.
	Format string `json:"format,omitempty"`
}

// Blobs lists the blobs that the job needs.
func (s *Spec) Blobs() (blobs []Blob) {
	if s.Splits != "" {
		blobs = append(blobs, s.Splits)
	}
	if s.Program != nil {
		blobs = append(blobs, s.Program.Blob)
	}
	for _, file := range s.Files {
		blobs = append(blobs, file.Blob)
	}
	return blobs
}
