package protocol

import (
	"github.com/muster-mr/muster/taskscheduler/model"
	"github.com/muster-mr/muster/taskscheduler/protocol/pb"
)

// EncodeRound returns the protobuf form of a round.
func EncodeRound(r *Round) *pb.Round {
	out := &pb.Round{
		Time: encodeTime(r.Time), Reset_: r.Reset, Checksum: r.Checksum, WantQueues: r.WantQueues,
		Events: convert(r.Events, forScheduler.encodeEvent), Questions: convert(r.Questions, encodeJobID),
		Rejections: convert(r.Rejections, func(r Rejection) *pb.Rejection {
			return &pb.Rejection{Proposal: int32(r.Proposal), Reason: r.Reason}
		}),
		Demands: convert(r.Demands, func(d Demand) *pb.Demand {
			return &pb.Demand{Job: int64(d.Job), RunnableMaps: int32(d.Runnable[model.Map]), RunnableReduces: int32(d.Runnable[model.Reduce])}
		}),
		Candidates: convert(r.Candidates, encodeJobInfo), Offers: convert(r.Offers, encodeOffer),
	}
	if r.Settings != nil {
		out.Settings = encodeSettings(*r.Settings)
	}
	return out
}

func encodeOffer(o Offer) *pb.Offer {
	offer := &pb.Offer{Tracker: o.Tracker, Cause: pb.Offer_Cause(o.Cause)}
	if o.Free != nil {
		offer.Free = encodeResources(*o.Free)
	}
	return offer
}

func encodeSettings(s Settings) *pb.Settings {
	return &pb.Settings{Path: validText(s.Path), Content: s.Content, Included: convert(s.Included, encodeSettings)}
}

func decodeSettings(s *pb.Settings) Settings {
	return Settings{Path: s.Path, Content: s.Content, Included: convert(s.Included, decodeSettings)}
}

// DecodeRound reads a round for a plugin that keeps a mirror, so without demands and free capacity.
func DecodeRound(r *pb.Round) *Round {
	out := &Round{
		Time: decodeTime(r.Time), Reset: r.Reset_, Checksum: r.Checksum, WantQueues: r.WantQueues,
		Events: decodeEvents(r.Events), Questions: convert(r.Questions, decodeJobID),
		Rejections: convert(r.Rejections, func(r *pb.Rejection) Rejection {
			return Rejection{Proposal: int(r.Proposal), Reason: r.Reason}
		}),
		Candidates: convert(r.Candidates, func(j *pb.JobInfo) *model.JobInfo { return new(decodeJobInfo(j)) }),
		Offers: convert(r.Offers, func(o *pb.Offer) Offer {
			return Offer{Tracker: o.Tracker, Cause: enum[model.OfferCause](o.Cause)}
		}),
	}
	if r.Settings != nil {
		out.Settings = new(decodeSettings(r.Settings))
	}
	return out
}

// EncodeAnswer returns the protobuf form of an answer.
func EncodeAnswer(a *Answer) *pb.Answer {
	return &pb.Answer{
		KeepsMirror: a.KeepsMirror, Drifted: a.Drifted, SettingsError: validText(a.SettingsError),
		SettingsWarnings: convert(a.SettingsWarnings, validText),
		Verdicts: convert(a.Verdicts, func(v Verdict) *pb.Verdict {
			return &pb.Verdict{Refusal: validText(v.Refusal), Queue: validText(v.Queue), Mirrored: v.Mirrored}
		}),
		Proposals: convert(a.Proposals, encodeProposal), Queues: convert(a.Queues, encodeFigures), WakeAt: encodeTime(a.WakeAt),
		Reasons: convert(a.Reasons, func(r WaitingReason) *pb.WaitingReason {
			return &pb.WaitingReason{Job: int64(r.Job), Text: validText(r.Text)}
		}),
	}
}

// DecodeAnswer reads an answer, which may be nonsense: the JobTracker verifies all of it.
func DecodeAnswer(a *pb.Answer) *Answer {
	return &Answer{
		KeepsMirror: a.KeepsMirror, Drifted: a.Drifted, SettingsError: a.SettingsError,
		SettingsWarnings: a.SettingsWarnings,
		Verdicts: convert(a.Verdicts, func(v *pb.Verdict) Verdict {
			return Verdict{Refusal: v.Refusal, Queue: v.Queue, Mirrored: v.Mirrored}
		}),
		Proposals: convert(a.Proposals, decodeProposal), Queues: convert(a.Queues, decodeFigures), WakeAt: decodeTime(a.WakeAt),
		Reasons: convert(a.Reasons, func(r *pb.WaitingReason) WaitingReason {
			return WaitingReason{Job: model.JobID(r.Job), Text: r.Text}
		}),
	}
}

func encodeProposal(p Proposal) *pb.Proposal {
	task := p.Target.Task
	out := &pb.Proposal{
		Action: pb.Proposal_Action(p.Action), Job: int64(task.Job), Kind: pb.TaskKind(task.Kind), Task: int32(task.Index),
		Attempt: int64(p.Target.Number), Tracker: p.Tracker, Backup: p.Backup, Until: encodeTime(p.Until), Reason: validText(p.Reason),
	}
	if p.Action == AssignNext {
		out.Farthest = pb.Locality(p.Farthest).Enum()
	}
	return out
}

func decodeProposal(p *pb.Proposal) Proposal {
	out := Proposal{
		Action: enum[Action](p.Action), Target: attemptID(p.Job, p.Kind, p.Task, p.Attempt),
		Tracker: p.Tracker, Farthest: model.Anywhere, Backup: p.Backup, Until: decodeTime(p.Until), Reason: p.Reason,
	}
	if p.Farthest != nil {
		out.Farthest = enum[model.Locality](*p.Farthest)
	}
	return out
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
