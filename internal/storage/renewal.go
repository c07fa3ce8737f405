package storage

import (
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"
)

// Temporary credentials are renewed only by a process of the user's, because only that can run the user's helper
// program or read the user's session. The new keys then travel to the JobTracker, which checks them with [Renewed], and
// on to the workers, which call [Renew]. A store asks its connection for the latest keys at each request, so a file
// that is half read or half written goes on.

// connection is a store that this process has been given access to.
type connection struct {
	// access is the JSON of an hdfsAccess or an s3Access. Only its keys ever change.
	access atomic.Pointer[[]byte]

	connecting sync.Mutex
	store      FileSystem

	// renewing guards the rest. find is nil unless this process can renew the keys.
	renewing sync.Mutex
	find     func() ([]byte, error)
	renewAt  time.Time
	failure  error
}

// connections holds the connections of this process, by their root and the access that they began with.
var connections sync.Map

func connectionTo(root, firstAccess string) *connection {
	key := [2]string{root, firstAccess}
	known, ok := connections.Load(key)
	if !ok {
		c := &connection{}
		c.access.Store(new([]byte(firstAccess)))
		known, _ = connections.LoadOrStore(key, c)
	}
	return known.(*connection)
}

func (c *connection) renewWith(find func() ([]byte, error)) {
	c.renewing.Lock()
	defer c.renewing.Unlock()
	if expires := Expiry(string(*c.access.Load())); !expires.IsZero() {
		c.find, c.renewAt = find, nextRenewal(expires)
	}
}

// nextRenewal returns when to ask for new keys: after half of what is left of the old ones. Once those have expired,
// the pauses grow again. The result is on the wall clock, which goes on while a laptop sleeps.
func nextRenewal(expires time.Time) time.Time {
	left := time.Until(expires)
	return time.Now().Round(0).Add(max(left/2, min(-left, time.Minute), 200*time.Millisecond))
}

// latest returns the newest access. While one caller renews it, the others go on with the old keys.
func (c *connection) latest() []byte {
	if c.renewing.TryLock() {
		c.renewIfDue()
		c.renewing.Unlock()
	}
	return *c.access.Load()
}

func (c *connection) renewIfDue() {
	if c.find == nil || time.Now().Before(c.renewAt) {
		return
	}
	access := string(*c.access.Load())
	fresh, err := c.find()
	if err == nil {
		access, err = Renewed(access, string(fresh))
	}
	c.access.Store(new([]byte(access)))
	c.renewAt, c.failure = nextRenewal(Expiry(access)), err
}

// LatestSecret returns the user's newest secret for the store at a root, which is a name in [Client.Secrets]. It renews
// the secret when that is due. If the last renewal failed, it returns the old secret and the error.
func (c *Client) LatestSecret(root string) (string, error) {
	u, err := Parse(root)
	if err != nil {
		return "", err
	}
	conn, err := c.connection(u.root())
	if err != nil {
		return "", err
	}
	conn.renewing.Lock()
	defer conn.renewing.Unlock()
	conn.renewIfDue()
	return string(*conn.access.Load()), conn.failure
}

// Renew makes every client that was made by [ForJob] from first use the secrets in fresh.
func Renew(first, fresh map[string]string) {
	for root, access := range fresh {
		connectionTo(root, first[root]).access.Store(new([]byte(access)))
	}
}

// Expiry returns when one of a job's secrets expires. It is zero for one that cannot be renewed.
func Expiry(secret string) time.Time {
	var access struct{ Expires time.Time }
	_ = json.Unmarshal([]byte(secret), &access) // What cannot be read cannot be renewed.
	return access.Expires
}

// Renewed returns a secret with the keys of a fresh one, if those last longer. After an error it returns the old secret.
// Keys from another profile or for another server are refused, since the job would then act as somebody else.
func Renewed(old, fresh string) (string, error) {
	var kept, given map[string]json.RawMessage
	expires := Expiry(old)
	if expires.IsZero() || json.Unmarshal([]byte(old), &kept) != nil {
		return old, errors.New("the job has no temporary keys for it")
	}
	if Expiry(fresh).IsZero() || json.Unmarshal([]byte(fresh), &given) != nil {
		return old, errors.New("the keys at hand are not temporary ones: use the AWS profile that the job was submitted with")
	}
	for _, name := range []string{"Endpoint", "Profile"} {
		if string(kept[name]) != string(given[name]) {
			return old, fmt.Errorf("the keys at hand differ from the job's in their %s: use the AWS settings that the job was submitted with", name)
		}
	}
	if !Expiry(fresh).After(expires) {
		return old, nil
	}
	for _, name := range []string{"AccessKey", "SecretKey", "SessionToken", "Expires"} {
		kept[name] = given[name]
	}
	text, err := json.Marshal(kept)
	return string(text), err
}
