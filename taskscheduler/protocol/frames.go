package protocol

import (
	"github.com/muster-mr/muster/taskscheduler/model"
	"github.com/muster-mr/muster/taskscheduler/protocol/pb"
)

// encodeRoundFrame leaves out a round's events, candidates and offers.
func encodeRoundFrame(r *Round) *pb.Round {
	out := &pb.Round{
		Time: encodeTime(r.Time), Reset_: r.Reset, Checksum: r.Checksum, WantQueues: r.WantQueues,
		Questions: convert(r.Questions, encodeJobID),
		Rejections: convert(r.Rejections, func(r Rejection) *pb.Rejection {
			return &pb.Rejection{Proposal: int32(r.Proposal), Reason: r.Reason}
		}),
		Demands: convert(r.Demands, func(d Demand) *pb.Demand {
			return &pb.Demand{Job: int64(d.Job), RunnableMaps: int32(d.Runnable[model.Map]), RunnableReduces: int32(d.Runnable[model.Reduce])}
		}),
	}
	if r.Settings != nil {
		out.Settings = encodeSettings(*r.Settings)
	}
	return out
}

func encodeSettings(s Settings) *pb.Settings {
	return &pb.Settings{Path: validText(s.Path), Content: s.Content, Included: convert(s.Included, encodeSettings)}
}

func decodeSettings(s *pb.Settings) Settings {
	return Settings{Path: s.Path, Content: s.Content, Included: convert(s.Included, decodeSettings)}
}

// decodeRoundFrame also leaves out demands, of which a plugin with a mirror has no need.
func decodeRoundFrame(r *pb.Round) *Round {
	out := &Round{
		Time: decodeTime(r.Time), Reset: r.Reset_, Checksum: r.Checksum, WantQueues: r.WantQueues,
		Questions: convert(r.Questions, decodeJobID),
		Rejections: convert(r.Rejections, func(r *pb.Rejection) Rejection {
			return Rejection{Proposal: int(r.Proposal), Reason: r.Reason}
		}),
	}
	if r.Settings != nil {
		out.Settings = new(decodeSettings(r.Settings))
	}
	return out
}

// encodeAnswerFrame leaves out an answer's proposals.
func encodeAnswerFrame(a *Answer) *pb.Answer {
	return &pb.Answer{
		KeepsMirror: a.KeepsMirror, Drifted: a.Drifted, SettingsError: validText(a.SettingsError),
		SettingsWarnings: convert(a.SettingsWarnings, validText),
		Verdicts: convert(a.Verdicts, func(v Verdict) *pb.Verdict {
			return &pb.Verdict{Refusal: validText(v.Refusal), Queue: validText(v.Queue), Mirrored: v.Mirrored}
		}),
		Queues: convert(a.Queues, encodeFigures), WakeAt: encodeTime(a.WakeAt),
		Reasons: convert(a.Reasons, func(r WaitingReason) *pb.WaitingReason {
			return &pb.WaitingReason{Job: int64(r.Job), Text: validText(r.Text)}
		}),
	}
}

func decodeAnswerFrame(a *pb.Answer) *Answer {
	return &Answer{
		KeepsMirror: a.KeepsMirror, Drifted: a.Drifted, SettingsError: a.SettingsError,
		SettingsWarnings: a.SettingsWarnings,
		Verdicts: convert(a.Verdicts, func(v *pb.Verdict) Verdict {
			return Verdict{Refusal: v.Refusal, Queue: v.Queue, Mirrored: v.Mirrored}
		}),
		Queues: convert(a.Queues, decodeFigures), WakeAt: decodeTime(a.WakeAt),
		Reasons: convert(a.Reasons, func(r *pb.WaitingReason) WaitingReason {
			return WaitingReason{Job: model.JobID(r.Job), Text: r.Text}
		}),
	}
}

func encodeFigures(q model.QueueFigures) *pb.QueueFigures {
	return &pb.QueueFigures{
		Name: validText(q.Name), Parent: validText(q.Parent), Stopped: q.Stopped,
		SubmitAcl: validText(string(q.SubmitACL)), AdministerAcl: validText(string(q.AdministerACL)),
		Guaranteed: encodeResources(q.Guaranteed), FairShare: encodeResources(q.FairShare), Limit: encodeResources(q.Limit),
		Used: encodeResources(q.Used), Demand: encodeResources(q.Demand), Headroom: encodeResources(q.Headroom),
		Info: validText(q.Info), Jobs: convert(q.Jobs, encodeJobID),
	}
}

func decodeFigures(q *pb.QueueFigures) model.QueueFigures {
	return model.QueueFigures{
		Queue: decodeQueue(q), Parent: q.Parent,
		Guaranteed: decodeResources(q.Guaranteed), FairShare: decodeResources(q.FairShare), Limit: decodeResources(q.Limit),
		Used: decodeResources(q.Used), Demand: decodeResources(q.Demand), Headroom: decodeResources(q.Headroom),
		Info: q.Info, Jobs: convert(q.Jobs, decodeJobID),
	}
}
