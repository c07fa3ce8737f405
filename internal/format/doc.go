// Package format is the seam between the engine and the formats of users' files. [Plan] cuts a job's input into
// splits, and a [Reader] yields a split's records. The package output is the side that writes. Nothing above these
// decodes a format, so a new one is written once, for every kind of job.
//
// The planner cuts files at arbitrary offsets, and reads only the ends of a few. Each map then looks at the start of
// its file (package source), chooses a decoder (decode.go), and lets that find the records which start in its range.
package format
