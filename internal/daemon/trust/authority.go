package trust

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"sync/atomic"
	"time"
)

// RenewalTime is the age at which a certificate's holder gets a new one.
const RenewalTime = 24 * time.Hour

const (
	authorityLife = 30 * 365 * 24 * time.Hour
	// life is short because nothing revokes a certificate.
	life = 7 * 24 * time.Hour
	// skew is how far another host's clock may lag.
	skew = 24 * time.Hour
)

// NewKey makes a private key of a kind that browsers accept too.
func NewKey() (crypto.Signer, error) { return ecdsa.GenerateKey(elliptic.P256(), rand.Reader) }

// NewAuthority makes an authority, and returns its certificate and key as one PEM text.
func NewAuthority() ([]byte, error) {
	key, err := NewKey()
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "Muster cluster " + rand.Text()[:8]}, NotBefore: time.Now().Add(-skew), NotAfter: time.Now().Add(authorityLife),
		KeyUsage: x509.KeyUsageCertSign, BasicConstraintsValid: true, IsCA: true, MaxPathLenZero: true,
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	private, err := x509.MarshalPKCS8PrivateKey(key)
	return append(encode("CERTIFICATE", certificate), encode("PRIVATE KEY", private)...), err
}

func encode(kind string, der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})
}

// Authority signs the certificates of one cluster.
type Authority struct {
	pair atomic.Pointer[tls.Certificate]
}

// ParseAuthority reads a certificate and its key from PEM, and checks that they can sign certificates for both roles.
func ParseAuthority(certificate, key []byte) (*Authority, error) {
	pair, err := tls.X509KeyPair(certificate, key)
	if err != nil {
		return nil, err
	}
	if !pair.Leaf.IsCA {
		return nil, errors.New("the certificate may not sign others: it needs the basic constraint CA:TRUE")
	}
	a := &Authority{}
	a.pair.Store(&pair)
	trial, err := a.issue(pair.Leaf.PublicKey, JobTrackerName, TrackerName)
	if err == nil {
		err = verify(trial, pair.Leaf, JobTrackerName)
	}
	if err != nil {
		return nil, fmt.Errorf("it cannot sign for names under muster.invalid: %w", err)
	}
	return a, nil
}

// Renew takes over the certificate of a later issue of the same authority. Tokens and running jobs know the authority
// by its key and its name, so those must stay.
func (a *Authority) Renew(later *Authority) error {
	renewed := later.pair.Load()
	if later.Pin() != a.Pin() || !bytes.Equal(renewed.Leaf.RawSubject, a.pair.Load().Leaf.RawSubject) {
		return errors.New("the authority has another key or name now: restart the JobTracker to use it, and make new tokens if the key is new")
	}
	a.pair.Store(renewed)
	return nil
}

// Expiry returns when the authority's certificate ends, and with it every connection to the JobTracker.
func (a *Authority) Expiry() time.Time { return a.pair.Load().Leaf.NotAfter }

// Pin identifies the authority in tokens.
func (a *Authority) Pin() string { return pinOf(a.pair.Load().Leaf) }

// PEM returns the authority's certificate, which is no secret.
func (a *Authority) PEM() []byte { return encode("CERTIFICATE", a.pair.Load().Leaf.Raw) }

// ForJobTracker makes a JobTracker's certificate. It names hosts as well, for browsers and curl.
func (a *Authority) ForJobTracker(hosts []string) (*tls.Certificate, error) {
	key, err := NewKey()
	if err != nil {
		return nil, err
	}
	leaf, err := a.issue(key.Public(), append([]string{JobTrackerName}, hosts...)...)
	if err != nil {
		return nil, err
	}
	return &tls.Certificate{Certificate: append([][]byte{leaf.Raw}, a.pair.Load().Certificate...), PrivateKey: key, Leaf: leaf}, nil
}

// ForTracker returns a certificate for a tracker's public key, both in DER. The tracker cannot choose the name in it.
func (a *Authority) ForTracker(publicKey []byte) ([]byte, error) {
	key, err := x509.ParsePKIXPublicKey(publicKey)
	if err != nil {
		return nil, err
	}
	leaf, err := a.issue(key, TrackerName)
	if err != nil {
		return nil, err
	}
	return leaf.Raw, nil
}

func (a *Authority) issue(key crypto.PublicKey, names ...string) (*x509.Certificate, error) {
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: names[0]}, NotBefore: time.Now().Add(-skew), NotAfter: time.Now().Add(life),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}, BasicConstraintsValid: true,
	}
	for _, name := range names {
		if ip := net.ParseIP(name); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, name)
		}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, a.pair.Load().Leaf, key, a.pair.Load().PrivateKey)
	if err != nil {
		return nil, err
	}
	return x509.ParseCertificate(der)
}
