package model

import (
	"slices"
	"strings"
)

// Queue is a queue as the operator declared it to the JobTracker, which enforces this under every scheduler.
type Queue struct {
	Name string
	// Stopped queues take no new jobs.
	Stopped                  bool
	SubmitACL, AdministerACL ACL
}

// ACL reads "user1,user2 group1,group2". "*" is everyone; a blank one is nobody.
type ACL string

// Everyone is the ACL that allows all users.
const Everyone ACL = "*"

// Allows reports whether the list names the user or one of the user's groups.
func (a ACL) Allows(user string, groups []string) bool {
	if strings.TrimSpace(string(a)) == string(Everyone) {
		return true
	}
	// People type a blank after a comma; only a blank elsewhere separates users from groups.
	users, allowedGroups, _ := strings.Cut(strings.ReplaceAll(string(a), ", ", ","), " ")
	lists := func(list, name string) bool {
		return name != "" && slices.Contains(strings.Split(strings.TrimSpace(list), ","), name)
	}
	return lists(users, user) || slices.ContainsFunc(groups, func(group string) bool { return lists(allowedGroups, group) })
}
