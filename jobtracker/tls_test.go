package jobtracker

import (
	"crypto"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sirupsen/logrus/hooks/test"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/daemon/trust"
	"github.com/muster-mr/muster/test/trusttest"
)

// writePair writes a new self-signed certificate and its key as a Windows editor would, and returns its pin.
func writePair(t *testing.T, path string) string {
	text, err := trust.NewAuthority()
	if err != nil {
		t.Fatal(err)
	}
	authority, err := trust.ParseAuthority(text, text)
	if err != nil || os.WriteFile(path, []byte("\uFEFF"+strings.ReplaceAll(string(text), "\n", "\r\n")), 0o600) != nil {
		t.Fatal(err)
	}
	return authority.Pin()
}

func TestTheOperatorsCertificatesAreUsedAndAllAreRenewed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ca, site := filepath.Join(t.TempDir(), "ca.pem"), filepath.Join(t.TempDir(), "site.pem")
		settings := conf.TLS{AuthorityCertificate: ca, AuthorityKey: ca, Certificate: site, Key: site}
		pin := writePair(t, ca)
		authority, err := openAuthority(t.Context(), settings, nil)
		if err != nil || authority.Pin() != pin {
			t.Fatalf("the operator's authority is not in use: %v", err)
		}
		log, logged := test.NewNullLogger()
		if _, err := serverTLS(settings, authority, nil, log); !strings.Contains(fmt.Sprint(err), site) {
			t.Errorf("a missing certificate gave %v", err)
		}
		writePair(t, site)
		config, err := serverTLS(settings, authority, nil, log)
		if err != nil {
			t.Fatal(err)
		}
		shown := func(name string) *tls.Certificate {
			certificate, _ := config.GetCertificate(&tls.ClientHelloInfo{ServerName: name})
			return certificate
		}
		first := shown("master").Leaf
		writePair(t, site)
		time.Sleep(rereadTime) // The bubble's clock.
		second := shown("master").Leaf
		if first.Equal(second) || !second.IsCA {
			t.Error("the operator's new certificate is not shown")
		}
		_ = os.Remove(site)
		time.Sleep(30 * 24 * time.Hour)
		if !shown("master").Leaf.Equal(second) || len(logged.Entries) != 1 {
			t.Error("a missing file should be logged, and change nothing")
		}
		if own := shown(trust.JobTrackerName).Leaf; own.VerifyHostname(trust.JobTrackerName) != nil || own.NotAfter.Before(time.Now()) {
			t.Errorf("a month on, Muster's clients are shown %s until %s", own.Subject, own.NotAfter)
		}
	})
}

// writeAuthority writes an authority that is valid for some days from now.
func writeAuthority(t *testing.T, path string, key crypto.Signer, name string, days int) {
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, NotBefore: time.Now(), NotAfter: time.Now().AddDate(0, 0, days),
		KeyUsage: x509.KeyUsageCertSign, BasicConstraintsValid: true, IsCA: true,
	}
	certificate, noCertificate := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	private, noKey := x509.MarshalPKCS8PrivateKey(key)
	text := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})...)
	if err := errors.Join(noCertificate, noKey, os.WriteFile(path, text, 0o600)); err != nil {
		t.Fatal(err)
	}
}

func TestTheOperatorsAuthorityIsRenewedWithoutARestart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const day = 24 * time.Hour
		ca := filepath.Join(t.TempDir(), "ca.pem")
		settings := conf.TLS{AuthorityCertificate: ca, AuthorityKey: ca}
		key, _ := trust.NewKey()
		writeAuthority(t, ca, key, "ours", 40)
		authority, err := openAuthority(t.Context(), settings, nil)
		if err != nil {
			t.Fatal(err)
		}
		log, logged := test.NewNullLogger()
		config, _ := serverTLS(settings, authority, nil, log)
		client, runningJob := trust.ToJobTracker(authority.Pin()), trust.ToTracker(authority.PEM())
		after := func(pause time.Duration, wantLogged string) {
			t.Helper()
			logged.Reset()
			time.Sleep(pause) // The bubble's clock.
			shown, _ := config.GetCertificate(&tls.ClientHelloInfo{ServerName: trust.JobTrackerName})
			chain, _ := x509.ParseCertificates(slices.Concat(shown.Certificate...))
			if err := client.VerifyConnection(tls.ConnectionState{PeerCertificates: chain}); err != nil {
				t.Errorf("a client refuses the JobTracker: %v", err)
			}
			if last := logged.LastEntry(); (last != nil) != (wantLogged != "") || last != nil && !strings.Contains(last.Message, wantLogged) {
				t.Errorf("want %q in the log, got %v", wantLogged, last)
			}
		}
		after(9*day, "")
		after(2*day, "expires at")
		after(time.Hour, "")
		writeAuthority(t, ca, key, "ours", 400)
		after(100*day, "")
		tracker, _ := x509.ParseCertificate(trusttest.Tracker(t, authority).Certificate[0])
		if _, err := tracker.Verify(x509.VerifyOptions{Roots: runningJob.RootCAs, DNSName: runningJob.ServerName}); err != nil {
			t.Errorf("a job from before the renewal refuses a tracker: %v", err)
		}
		writeAuthority(t, ca, key, "renamed", 400)
		after(rereadTime, "keeping the old authority")
		writePair(t, ca)
		after(rereadTime, "keeping the old authority")
	})
}
