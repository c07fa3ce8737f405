package queuetree

import (
	"testing"

	"github.com/muster-mr/muster/taskscheduler/model"
)

func TestAQueuesACLsJoinThoseOfItsAncestors(t *testing.T) {
	acl := func(text model.ACL) *model.ACL { return &text }
	tree := New([]Spec{
		{Name: "root.a", SubmitACL: acl("u2, u1\u00a0g1"), AdministerACL: acl(" ")},
		{Name: "root.a.b", SubmitACL: acl("u1 g2"), AdministerACL: acl(" ops")},
		{Name: "root.a.open", SubmitACL: acl("*")},
		{Name: "root.closed", SubmitACL: acl(" ")},
	}, byName{})
	for name, want := range map[string][2]model.ACL{
		"root": {"*", ""}, "a": {"u1,u2 g1", ""}, "a.b": {"u1,u2 g1,g2", " ops"}, "a.open": {"*", ""}, "closed": {"", ""},
	} {
		if submit, administer := tree.Queue(name).ACLs(); [2]model.ACL{submit, administer} != want {
			t.Errorf("%s has %q and %q, want %q", name, submit, administer, want)
		}
	}
}
