package core

import "fmt"

// RefusalKind classifies a [Refusal].
type RefusalKind uint8

// The kinds of refusal.
const (
	// Invalid means that the request can never succeed as it is.
	Invalid RefusalKind = iota
	NotFound
	Forbidden
	// Conflict means that the request does not suit the present state.
	Conflict
)

// Refusal is the error of a request that changed nothing.
type Refusal struct {
	Kind    RefusalKind
	Message string
}

func (r *Refusal) Error() string { return r.Message }

func refuse(kind RefusalKind, format string, args ...any) error {
	return &Refusal{kind, fmt.Sprintf(format, args...)}
}
