package storage

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"net/url"
	"os"
	"os/user"
	"path/filepath"
	"strings"

	"github.com/muster-mr/muster/conf"
)

// nameNodePort is the port that Hadoop takes where a configuration names none.
const nameNodePort = "8020"

// hdfsAccess is all that a host without Hadoop's configuration needs to act as the submitter.
type hdfsAccess struct {
	Version    int
	User       string
	NameNodes  []string
	ByHostname bool
	Replicas   int
	BlockSize  int64
	Umask      uint32
	// Trash means that the configuration keeps deleted files for a while.
	Trash    bool
	Patience Patience
}

// overHadoopConf returns properties on top of the site files in $HADOOP_CONF_DIR.
func overHadoopConf(properties conf.Properties) (conf.Properties, error) {
	dir := os.Getenv("HADOOP_CONF_DIR")
	if dir == "" {
		return properties, nil
	}
	if _, err := os.Stat(dir); err != nil {
		return nil, fmt.Errorf("HADOOP_CONF_DIR names %s, which cannot be read: correct it or unset it", dir)
	}
	merged := conf.Properties{}
	for _, name := range []string{"core-site.xml", "hdfs-site.xml"} {
		site, err := conf.Finals{}.Load(filepath.Join(dir, name))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("HADOOP_CONF_DIR: %w", err)
		}
		maps.Copy(merged, site)
	}
	return merged.With(properties).Expanded()
}

// defaultStore returns the root of the store that fs.defaultFS names.
func defaultStore(settings conf.Properties) (URL, error) {
	text := strings.TrimSpace(conf.DefaultFS.Get(settings))
	if text == "" || text == "local" {
		text = conf.DefaultFS.Default
	} else if !strings.Contains(text, "/") {
		text = "hdfs://" + text // the oldest spelling is a bare host:port
	}
	u, err := Parse(text)
	if err == nil && !u.IsLocal() && u.Host == "" {
		err = fmt.Errorf("%s names no host", text)
	}
	if err != nil {
		return URL{}, fmt.Errorf("%s: %w", conf.DefaultFS.Name(), err)
	}
	return u.root(), nil
}

func hadoopUser() (string, error) {
	if name := os.Getenv("HADOOP_USER_NAME"); name != "" {
		return name, nil
	}
	account, err := user.Current()
	if err != nil {
		return "", fmt.Errorf("set HADOOP_USER_NAME, since this account has no name: %w", err)
	}
	return account.Username, nil
}

// findHDFS works out how the user reaches a NameNode or a name service.
func findHDFS(settings conf.Properties, host string) (hdfsAccess, error) {
	if strings.EqualFold(settings["hadoop.security.authentication"], "kerberos") {
		return hdfsAccess{}, errKerberos
	}
	// The site files have not been validated yet. A umask that cannot be read would otherwise count as zero.
	if _, err := settings.ForStorage(); err != nil {
		return hdfsAccess{}, err
	}
	name, err := hadoopUser()
	access := hdfsAccess{
		Version:    accessVersion,
		User:       name,
		NameNodes:  serviceNameNodes(settings, host),
		ByHostname: conf.HDFSByHostname.Get(settings),
		Replicas:   conf.HDFSReplicas.Get(settings),
		BlockSize:  conf.HDFSBlockSize.Get(settings),
		Umask:      conf.HDFSUmask.Get(settings),
		Trash:      strings.Trim(settings["fs.trash.interval"], "0. ") != "",
		Patience:   PatienceOf(settings),
	}
	if len(access.NameNodes) > 0 {
		return access, err
	}
	address, port := &url.URL{Host: host}, ""
	root, _ := defaultStore(settings)
	if configured := (&url.URL{Host: root.Host}); root.Scheme == SchemeHDFS && configured.Hostname() == address.Hostname() {
		port = configured.Port()
	}
	access.NameNodes = []string{net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), port, nameNodePort))}
	return access, err
}

// serviceNameNodes returns the addresses of a name service's NameNodes, or none if there is no such service.
func serviceNameNodes(settings conf.Properties, service string) (addresses []string) {
	for id := range strings.SplitSeq(settings["dfs.ha.namenodes."+service], ",") {
		// A service with one NameNode has no ids.
		name := strings.TrimSuffix("dfs.namenode.rpc-address."+service+"."+strings.TrimSpace(id), ".")
		if address := (&url.URL{Host: strings.TrimSpace(settings[name])}); address.Host != "" {
			addresses = append(addresses, net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), nameNodePort)))
		}
	}
	return addresses
}
