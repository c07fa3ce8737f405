package jobtracker

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/base/syntax"
	"github.com/muster-mr/muster/internal/daemon/trust"
	"github.com/muster-mr/muster/jobtracker/internal/store"
)

// authorityRecord holds the cluster's own authority: its certificate and key in PEM.
const authorityRecord = "auth/authority/1"

const (
	// rereadTime is how soon the operator's renewed certificates are in use.
	rereadTime = time.Minute
	// expiryNotice is how long before the end of the operator's authority the daily warnings start.
	expiryNotice = 30 * 24 * time.Hour
)

// openAuthority returns the operator's authority, or else the cluster's own, which it makes the first time.
func openAuthority(ctx context.Context, settings conf.TLS, records store.Records) (*trust.Authority, error) {
	if settings.AuthorityCertificate != "" {
		return readPair(settings.AuthorityCertificate, settings.AuthorityKey, trust.ParseAuthority)
	}
	own := records.Get(authorityRecord)
	if own == nil {
		made, err := trust.NewAuthority()
		if err == nil {
			err = records.Put(ctx, authorityRecord, made)
		}
		if err != nil {
			return nil, err
		}
		own = made
	}
	authority, err := trust.ParseAuthority(own, own)
	if err != nil {
		return nil, fmt.Errorf("the stored certificate authority is unusable (%w): check this host's clock, or restore a backup", err)
	}
	return authority, nil
}

func readPair[T any](certificateFile, keyFile string, parse func(certificate, key []byte) (T, error)) (pair T, err error) {
	certificate, noCertificate := os.ReadFile(certificateFile)
	key, noKey := os.ReadFile(keyFile)
	err = errors.Join(noCertificate, noKey)
	if err == nil {
		pair, err = parse(syntax.DecodeText(certificate), syntax.DecodeText(key))
	}
	if err != nil {
		err = fmt.Errorf("cannot use the certificate %s with the key %s, which must be PEM without a passphrase: %w", certificateFile, keyFile, err)
	}
	return pair, err
}

// serverTLS shows Muster's own clients a certificate from the authority that their tokens pin. Others, such as
// browsers, get the operator's if there is one.
func serverTLS(settings conf.TLS, authority *trust.Authority, hosts []string, log logrus.FieldLogger) (*tls.Config, error) {
	hosts = slices.Concat(hosts, []string{"localhost", "127.0.0.1", "::1"})
	period, reread := trust.RenewalTime, func() {}
	if settings.AuthorityCertificate != "" {
		period, reread = rereadTime, authorityReader(settings, authority, log)
	}
	pinned, err := renewing(period, log, func() (*tls.Certificate, error) {
		reread()
		return authority.ForJobTracker(hosts)
	})
	public := pinned
	if err == nil && settings.Certificate != "" {
		public, err = renewing(rereadTime, log, func() (*tls.Certificate, error) {
			pair, err := readPair(settings.Certificate, settings.Key, tls.X509KeyPair)
			return &pair, err
		})
	}
	return &tls.Config{
		MinVersion: tls.VersionTLS13, NextProtos: []string{"h2", "http/1.1"},
		GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
			if hello.ServerName == trust.JobTrackerName {
				return pinned(), nil
			}
			return public(), nil
		},
	}, err
}

// authorityReader returns a function that reads the operator's authority again, and warns when it nears its end.
func authorityReader(settings conf.TLS, authority *trust.Authority, log logrus.FieldLogger) func() {
	var warned time.Time
	return func() {
		later, err := readPair(settings.AuthorityCertificate, settings.AuthorityKey, trust.ParseAuthority)
		if err == nil {
			err = authority.Renew(later)
		}
		if err != nil {
			log.WithError(err).Error("keeping the old authority")
		}
		if end := authority.Expiry(); time.Until(end) < expiryNotice && time.Since(warned) >= trust.RenewalTime {
			warned = time.Now()
			log.Warnf("the authority in %s expires at %s, and then nothing can connect: renew it there, with the same key and name",
				settings.AuthorityCertificate, end.Format(time.RFC3339))
		}
	}
}

// renewing returns a function that gives a certificate, and obtains a new one once a period has passed.
// If that fails, it keeps the last good one.
func renewing(period time.Duration, log logrus.FieldLogger, obtain func() (*tls.Certificate, error)) (func() *tls.Certificate, error) {
	var mu sync.Mutex
	current, err := obtain()
	obtained := time.Now().Round(0) // Certificates expire by the wall clock, which also runs while a host sleeps.
	return func() *tls.Certificate {
		mu.Lock()
		defer mu.Unlock()
		if time.Since(obtained).Abs() >= period {
			obtained = time.Now().Round(0)
			if next, err := obtain(); err != nil {
				log.WithError(err).Error("keeping the old certificate")
			} else {
				current = next
			}
		}
		return current
	}, err
}
