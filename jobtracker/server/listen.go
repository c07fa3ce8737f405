package server

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/muster-mr/muster/internal/api"
	"github.com/muster-mr/muster/internal/client"
	"github.com/muster-mr/muster/jobtracker/store"
)

// portKey holds the port that the system chose, which a restart takes again so that trackers find it.
const portKey = "port"

// open starts to listen, unless an earlier term or the wait for one has.
func (s *Server) open(ctx context.Context, records store.Records) (err error) {
	if s.http != nil {
		return nil
	}
	if s.failover() {
		if err := s.checkShared(ctx, records); err != nil {
			return err
		}
	}
	if s.identity, err = identify(ctx, records); err != nil {
		return err
	}
	listener, err := s.listen(ctx, records)
	if err != nil {
		return err
	}
	if err := s.describe(listener); err != nil {
		return errors.Join(err, listener.Close())
	}
	s.http = &http.Server{Handler: s, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute}
	log := s.options.Log
	go func() {
		if err := s.http.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			log.WithError(err).Error("the JobTracker no longer listens")
		}
	}()
	return nil
}

// describe fills in the URL and the Endpoint.
func (s *Server) describe(listener net.Listener) (err error) {
	if !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
		return fmt.Errorf("%s is beyond loopback, which needs TLS", s.options.Settings.JobTracker.Listen)
	}
	s.URL = "http://" + listener.Addr().String()
	s.Endpoint = api.Endpoint{URLs: []string{s.URL}, Token: s.identity.token}
	if !s.failover() {
		return nil
	}
	s.Endpoint.URLs = nil
	for _, address := range s.options.Settings.Failover.JobTrackers {
		urls, err := client.ParseURLs(address)
		if err != nil {
			return fmt.Errorf("failover.jobtrackers: %w", err)
		}
		s.Endpoint.URLs = append(s.Endpoint.URLs, urls...)
	}
	return nil
}

func (s *Server) listen(ctx context.Context, records store.Records) (net.Listener, error) {
	address := s.options.Settings.JobTracker.Listen
	host, port, _ := net.SplitHostPort(address)
	if port == "0" && s.failover() {
		return nil, errors.New("failover needs a fixed port, the one that failover.jobtrackers has for this host: set it with --listen")
	}
	if earlier := records.Get(portKey); port == "0" && earlier != nil {
		if listener, err := net.Listen("tcp", net.JoinHostPort(host, string(earlier))); err == nil {
			return listener, nil
		}
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w: stop what listens there, or choose another address with --listen", err)
	}
	if port == "0" {
		if err := records.Put(ctx, portKey, []byte(strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))); err != nil {
			return nil, errors.Join(err, listener.Close())
		}
	}
	return listener, nil
}
