package schedrpc

import (
	"fmt"
	"time"

	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/proto/modelevent"
	"github.com/muster-mr/muster/internal/proto/schedrpc/pb"
	"github.com/muster-mr/muster/taskscheduler/model"
)

// destination decides whether events keep what only the JobTracker needs: results and tasks' stderr.
type destination bool

const (
	forScheduler destination = false
	forStore     destination = true
)

// encodeRareEvent takes the events that [writer.event] does not write itself.
func (to destination) encodeRareEvent(event modelevent.Event) *pb.Event {
	out := &pb.Event{}
	switch e := event.(type) {
	case *modelevent.AttemptWarned:
		out.Event = &pb.Event_AttemptWarned{AttemptWarned: &pb.AttemptWarned{Id: encodeID(e.Attempt), KillAt: encodeTime(e.KillAt)}}
	case *modelevent.AttemptStopping:
		out.Event = &pb.Event_AttemptStopping{AttemptStopping: to.encodeOutcome(e.Attempt, e.State, e.Failure)}
	case *modelevent.WinnerRevoked:
		out.Event = &pb.Event_WinnerRevoked{WinnerRevoked: to.encodeOutcome(e.Attempt, e.State, e.Failure)}
	case *modelevent.BackupWanted:
		out.Event = &pb.Event_BackupWanted{BackupWanted: &pb.BackupWanted{Task: encodeID(mr.AttemptID{Task: e.Task}), GainNanos: int64(e.Gain)}}
	case *modelevent.JobInitialized:
		out.Event = &pb.Event_JobInitialized{JobInitialized: &pb.JobMoment{Job: int64(e.Job), Time: encodeTime(e.Time)}}
	case *modelevent.JobReprioritized:
		out.Event = &pb.Event_JobReprioritized{JobReprioritized: &pb.JobReprioritized{Job: int64(e.Job), Priority: pb.Priority(e.Priority)}}
	case *modelevent.JobAvoids:
		out.Event = &pb.Event_JobAvoids{JobAvoids: &pb.JobAvoids{Job: int64(e.Job), Tracker: e.Tracker, Avoidance: pb.Avoidance(e.Avoidance), Paused: e.Paused}}
	case *modelevent.JobHoldsReduces:
		out.Event = &pb.Event_JobHoldsReduces{JobHoldsReduces: &pb.JobHoldsReduces{Job: int64(e.Job), Held: e.Held}}
	case *modelevent.JobEnding:
		out.Event = &pb.Event_JobEnding{JobEnding: &pb.JobEnding{Job: int64(e.Job), Outcome: pb.JobState(e.Outcome), Failure: to.encodeFailure(e.Failure)}}
	case *modelevent.JobFinished:
		out.Event = &pb.Event_JobFinished{JobFinished: &pb.JobMoment{Job: int64(e.Job), Time: encodeTime(e.Time)}}
	case *modelevent.JobRetired:
		out.Event = &pb.Event_JobRetired{JobRetired: int64(e.Job)}
	case *modelevent.TrackerChanged:
		out.Event = &pb.Event_TrackerChanged{TrackerChanged: encodeTracker(&e.TrackerStatus)}
	case *modelevent.TrackerRemoved:
		out.Event = &pb.Event_TrackerRemoved{TrackerRemoved: e.Name}
	case *modelevent.TrackerJudged:
		out.Event = &pb.Event_TrackerJudged{TrackerJudged: &pb.TrackerJudged{
			Name: e.Name, Draining: e.Draining, Faults: int64(e.Faults), ExcludedUntil: encodeTime(e.ExcludedUntil),
		}}
	case *modelevent.TrackerReserved:
		out.Event = &pb.Event_TrackerReserved{TrackerReserved: &pb.TrackerReserved{
			Tracker: e.Tracker, Kind: pb.TaskKind(e.Kind), Job: int64(e.Job), Until: encodeTime(e.Until),
		}}
	case *modelevent.Configured:
		out.Event = &pb.Event_Configured{Configured: encodeConfiguration(&e.Configuration)}
	default:
		panic(fmt.Sprintf("schedrpc: no encoding for %T", event))
	}
	return out
}

func (to destination) encodeOutcome(id mr.AttemptID, state mr.AttemptState, failure *mr.Failure) *pb.AttemptOutcome {
	return &pb.AttemptOutcome{Id: encodeID(id), State: pb.AttemptState(state), Failure: to.encodeFailure(failure)}
}

// decodeRareEvent returns nil for an event of a newer JobTracker.
func decodeRareEvent(event *pb.Event) modelevent.Event {
	switch wrapper := event.Event.(type) {
	case *pb.Event_AttemptWarned:
		return &modelevent.AttemptWarned{Attempt: decodeID(wrapper.AttemptWarned.Id), KillAt: decodeTime(wrapper.AttemptWarned.KillAt)}
	case *pb.Event_AttemptStopping:
		e := wrapper.AttemptStopping
		return &modelevent.AttemptStopping{Attempt: decodeID(e.Id), State: enum[mr.AttemptState](e.State), Failure: decodeFailure(e.Failure)}
	case *pb.Event_WinnerRevoked:
		e := wrapper.WinnerRevoked
		return &modelevent.WinnerRevoked{Attempt: decodeID(e.Id), State: enum[mr.AttemptState](e.State), Failure: decodeFailure(e.Failure)}
	case *pb.Event_BackupWanted:
		return &modelevent.BackupWanted{Task: decodeID(wrapper.BackupWanted.Task).Task, Gain: time.Duration(wrapper.BackupWanted.GainNanos)}
	case *pb.Event_JobInitialized:
		return &modelevent.JobInitialized{Job: mr.JobID(wrapper.JobInitialized.Job), Time: decodeTime(wrapper.JobInitialized.Time)}
	case *pb.Event_JobReprioritized:
		e := wrapper.JobReprioritized
		return &modelevent.JobReprioritized{Job: mr.JobID(e.Job), Priority: enum[model.Priority](e.Priority)}
	case *pb.Event_JobAvoids:
		e := wrapper.JobAvoids
		return &modelevent.JobAvoids{Job: mr.JobID(e.Job), Tracker: e.Tracker, Avoidance: enum[model.Avoidance](e.Avoidance), Paused: e.Paused}
	case *pb.Event_JobHoldsReduces:
		return &modelevent.JobHoldsReduces{Job: mr.JobID(wrapper.JobHoldsReduces.Job), Held: wrapper.JobHoldsReduces.Held}
	case *pb.Event_JobEnding:
		e := wrapper.JobEnding
		return &modelevent.JobEnding{Job: mr.JobID(e.Job), Outcome: enum[model.JobState](e.Outcome), Failure: decodeFailure(e.Failure)}
	case *pb.Event_JobFinished:
		return &modelevent.JobFinished{Job: mr.JobID(wrapper.JobFinished.Job), Time: decodeTime(wrapper.JobFinished.Time)}
	case *pb.Event_JobRetired:
		return &modelevent.JobRetired{Job: mr.JobID(wrapper.JobRetired)}
	case *pb.Event_TrackerChanged:
		return &modelevent.TrackerChanged{TrackerStatus: decodeTracker(wrapper.TrackerChanged)}
	case *pb.Event_TrackerRemoved:
		return &modelevent.TrackerRemoved{Name: wrapper.TrackerRemoved}
	case *pb.Event_TrackerJudged:
		e := wrapper.TrackerJudged
		record := mr.TrackerRecord{Draining: e.Draining, Faults: int(e.Faults), ExcludedUntil: decodeTime(e.ExcludedUntil)}
		return &modelevent.TrackerJudged{Name: e.Name, TrackerRecord: record}
	case *pb.Event_TrackerReserved:
		e := wrapper.TrackerReserved
		reservation := model.Reservation{Job: mr.JobID(e.Job), Until: decodeTime(e.Until)}
		return &modelevent.TrackerReserved{Tracker: e.Tracker, Kind: enum[mr.TaskKind](e.Kind), Reservation: reservation}
	case *pb.Event_Configured:
		return &modelevent.Configured{Configuration: decodeConfiguration(wrapper.Configured)}
	}
	return nil
}
