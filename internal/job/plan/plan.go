// Package plan works out what a job will do before any of it runs: its final properties, its maps and its output.
//
// Every job is planned here, whether it goes to a cluster, runs inside a test or repeats one map for debugging.
// The planner runs with the submitter's credentials, because the JobTracker never opens user data. It has three steps:
//
//  1. [New] fixes the properties and names the output, without touching any store. The request must hold every property
//     by then, the cluster's defaults included. One that came later could not affect the splits.
//  2. [Plan.SplitInput] lists the input and cuts it into splits. It only reads.
//  3. [Plan.Stage] creates the hidden folder that the attempts write to. It is the only step that changes anything,
//     so a job that is refused earlier leaves nothing behind.
//
// The steps are separate so that a caller can stop after the first. A retry with a key does that when it finds that
// an earlier run has written the output, and perhaps used up the input.
//
// Go job programs link this package, so it must not import the API client.
package plan

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"os"
	"strings"
	"time"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/format"
	"github.com/muster-mr/muster/internal/proto/job"
	"github.com/muster-mr/muster/internal/storage"
	"github.com/muster-mr/muster/internal/storage/commit"
)

// Plan is the plan of one job.
type Plan struct {
	// Spec is what the tasks are given. The planner leaves its shipped files to the caller.
	Spec job.Spec
	// Store reaches the input and the output with the submitter's credentials.
	Store *storage.Client
	// Splits has the input of each map, largest first. Maps describes the splits that [Plan.SplitInput] has cut from files.
	Splits []job.Split
	Maps   []MapInput
	// Note, if set, tells the user what they may not expect, such as the number of maps.
	Note string

	inputs        []string
	syntheticMaps int
}

// New checks a request's properties and starts its plan.
func New(request job.Request) (*Plan, error) {
	properties, err := request.Properties.Resolved()
	if err != nil {
		return nil, err
	}
	j, err := FromSpec(job.Spec{Properties: properties, Entry: request.Entry}, request.Output)
	if err != nil {
		return nil, err
	}
	j.inputs, j.syntheticMaps = request.Inputs, request.SyntheticMaps
	return j, nil
}

// FromSpec starts the plan of a new job that runs what spec describes and writes to output, which may be empty.
// The properties are taken as they are, because resolving them twice would read their escapes twice.
func FromSpec(spec job.Spec, output string) (*Plan, error) {
	store := storage.ForUser(spec.Properties)
	spec.Properties, spec.Nonce, spec.Output = withoutCredentials(spec.Properties), strings.ToLower(rand.Text()), ""
	if output != "" {
		url, err := store.Resolve(output)
		if err != nil {
			return nil, err
		}
		spec.Output = url.String()
	}
	return &Plan{Spec: spec, Store: store}, nil
}

// withoutCredentials drops the stores' credentials, which travel as the job's secrets.
func withoutCredentials(properties conf.Properties) conf.Properties {
	public := maps.Clone(properties)
	maps.DeleteFunc(public, func(name, _ string) bool { return strings.HasPrefix(name, "fs.") && conf.LooksSecret(name) })
	return public
}

// HasInput reports whether the maps read anything.
func (j *Plan) HasInput() bool { return len(j.inputs) > 0 }

// SplitInput decides the job's maps, for a cluster with that many map slots.
func (j *Plan) SplitInput(ctx context.Context, mapSlots int) error {
	if !j.HasInput() {
		if err := j.checkTasks(j.syntheticMaps); err != nil {
			return err
		}
		j.Splits = make([]job.Split, j.syntheticMaps)
		return nil
	}
	input, err := list(ctx, j.Store, j.inputs, j.Spec.Properties)
	if err != nil {
		return err
	}
	splits, notes, err := format.Plan(ctx, j.Store, input.files, j.Spec.Properties, mapSlots)
	if err != nil {
		return err
	}
	format.NoteSpellings(ctx, j.Store, input.firsts, j.Spec.Properties)
	j.Maps, err = locate(ctx, j.Store, input.files, splits)
	if err != nil {
		notes = append(notes, fmt.Sprintf("maps may run far from their data: %v", err))
	}
	j.Splits, j.Note = splits, strings.Join(notes, "; ")
	return cmp.Or(ctx.Err(), j.checkTasks(len(splits)))
}

func (j *Plan) checkTasks(mapTasks int) error {
	reduces, most := conf.Reduces.Get(j.Spec.Properties), conf.MaxMaps.Get(j.Spec.Properties)
	switch {
	case mapTasks < 0 || mapTasks > conf.MaxTasks-reduces:
		return fmt.Errorf("the job would have %d maps and %d reduces, but may have from 0 to %d tasks: ask for fewer, or raise %s",
			mapTasks, reduces, conf.MaxTasks, conf.MinSplitSize.Name())
	case most >= 0 && mapTasks > most:
		return fmt.Errorf("the job would have %d maps, but %s allows %d: raise that or %s", mapTasks, conf.MaxMaps.Name(), most, conf.MinSplitSize.Name())
	}
	return nil
}

// UseSplit takes the place of [Plan.SplitInput] for a job whose one map reads a split of an earlier job.
// It opens the split's stores, so that their credentials are among the job's secrets.
func (j *Plan) UseSplit(ctx context.Context, s job.Split) error {
	for _, piece := range s.Pieces {
		url, err := storage.Parse(string(piece.URL))
		if err == nil {
			_, err = j.Store.Stat(ctx, url)
		}
		if err != nil {
			return fmt.Errorf("the map's input is out of reach: %w", err)
		}
		j.inputs = append(j.inputs, string(piece.URL))
	}
	j.Splits = []job.Split{s}
	return nil
}

// Stage creates the staging folder beside the output. It also gives the job the credentials of every store that
// the plan has opened. After an error nothing has changed.
func (j *Plan) Stage(ctx context.Context) error {
	err := commit.Prepare(ctx, j.Store, &j.Spec)
	j.Spec.Secrets = j.Store.Secrets()
	return err
}

// Unstage removes the staging folder of a job that was refused or did not succeed, even if ctx has ended.
// It never touches published output.
func (j *Plan) Unstage(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	j.Spec.Secrets = j.Store.Secrets()
	return commit.Abort(ctx, &j.Spec)
}

// SplitAlias separates the PATH#NAME of a file to ship. A local file whose own name has a # needs no alias.
func SplitAlias(typed string) (path, alias string) {
	i := strings.LastIndexByte(typed, '#')
	_, err := os.Stat(typed)
	if i < 0 || err == nil {
		return typed, ""
	}
	return typed[:i], typed[i+1:]
}
