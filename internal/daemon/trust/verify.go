// Package trust is a cluster's certificate authority, and the checks by which its members know each other.
//
// A certificate names a role and not a host, so that addresses may change or be translated, and a tracker's
// certificate can never stand for the JobTracker.
package trust

import (
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"slices"
)

// The names of the roles. No resolver knows them.
const (
	JobTrackerName = "jobtracker.muster.invalid"
	TrackerName    = "tasktracker.muster.invalid"
)

// pinOf is 160 bits of the hash of a public key.
func pinOf(certificate *x509.Certificate) string {
	sum := sha256.Sum256(certificate.RawSubjectPublicKeyInfo)
	return base64.RawURLEncoding.EncodeToString(sum[:20])
}

// ToJobTracker accepts only a JobTracker whose certificate comes from the authority with that pin.
func ToJobTracker(pin string) *tls.Config {
	return &tls.Config{
		MinVersion: tls.VersionTLS13, ServerName: JobTrackerName,
		// The root is not known before the server presents it, so the usual check is made below.
		InsecureSkipVerify: true,
		VerifyConnection: func(state tls.ConnectionState) error {
			chain := state.PeerCertificates
			at := slices.IndexFunc(chain, func(c *x509.Certificate) bool { return pinOf(c) == pin })
			if at < 0 {
				return errors.New("its certificate is not from the authority that the token pins: it is another cluster, or has lost its state and needs new tokens")
			}
			return verify(chain[0], chain[at], JobTrackerName)
		},
	}
}

func verify(leaf, root *x509.Certificate, name string) error {
	roots := x509.NewCertPool()
	roots.AddCert(root)
	_, err := leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: name})
	return err
}

// ToTracker accepts only a tracker whose certificate comes from the authority, which is given in PEM.
// A job keeps its copy of the authority's certificate while that is renewed, so the copy's own expiry does not count.
func ToTracker(authority []byte) *tls.Config {
	roots := x509.NewCertPool()
	for block, rest := pem.Decode(authority); block != nil; block, rest = pem.Decode(rest) {
		if root, err := x509.ParseCertificate(block.Bytes); err == nil {
			root.NotAfter = root.NotAfter.Add(authorityLife)
			roots.AddCert(root)
		}
	}
	return &tls.Config{MinVersion: tls.VersionTLS13, RootCAs: roots, ServerName: TrackerName}
}
