package servers

import (
	"context"
	"fmt"
	"net"
	"os"
	"strings"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/storage"
)

// The one credential of [Installation.S3].
const (
	AccessKey = "muster-test-access"
	SecretKey = "muster-test-secret-3f9a"
)

// S3 starts SeaweedFS in dir with one empty bucket, "data".
func (i Installation) S3(ctx context.Context, dir string) (_ Server, endpoint string, _ error) {
	args := []string{i.path(".cache/seaweedfs/bin/weed"), "server", "-dir=" + dir, "-ip=127.0.0.1", "-ip.bind=127.0.0.1",
		"-master.telemetry=false", "-master.peers=none", "-master.volumeSizeLimitMB=1024", "-volume.max=64", "-s3", "-s3.port.iceberg=0",
		"-filer.localSocket=" + dir + "/filer.sock", "-s3.localSocket=" + dir + "/s3.sock"}
	ports, err := freePorts("master.port", "master.port.grpc", "volume.port", "volume.port.grpc", "filer.port", "filer.port.grpc", "s3.port", "s3.port.grpc")
	if err != nil {
		return Server{}, "", err
	}
	for flag, port := range ports {
		args = append(args, fmt.Sprintf("-%s=%d", flag, port))
	}
	endpoint = fmt.Sprint("http://127.0.0.1:", ports["s3.port"])
	env := S3Env(endpoint)
	store, root := S3Client(endpoint), storage.URL{Scheme: storage.SchemeS3, Host: "data", Path: "/"}
	stop, err := serve(dir, append([]string{"HOME=" + dir}, env...), args, func(string) bool {
		_ = store.Mkdir(ctx, root)
		return storage.WriteFile(ctx, store, root.Join("probe"), []byte("1")) == nil && store.Remove(ctx, root.Join("probe")) == nil
	})
	return Server{URL: "s3://data", Env: env, Stop: func() {
		stop()
		for flag, port := range ports {
			if part, ok := strings.CutSuffix(flag, ".port.grpc"); ok {
				os.Remove(fmt.Sprintf("/tmp/seaweedfs-%s-grpc-%d.sock", part, port)) // no flag moves these
			}
		}
	}}, endpoint, err
}

// S3Env returns the variables that let Muster reach the server at endpoint.
func S3Env(endpoint string) []string {
	return []string{"AWS_ENDPOINT_URL=" + endpoint, "AWS_ACCESS_KEY_ID=" + AccessKey, "AWS_SECRET_ACCESS_KEY=" + SecretKey}
}

// S3Client returns a client of the server at endpoint.
func S3Client(endpoint string) *storage.Client {
	return storage.ForUser(conf.Properties{conf.S3Endpoint.Name(): endpoint, conf.S3AccessKey.Name(): AccessKey, conf.S3SecretKey.Name(): SecretKey})
}

// freePorts gives each name a different port that was free on loopback.
func freePorts(names ...string) (map[string]int, error) {
	ports := map[string]int{}
	for _, name := range names {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		ports[name] = listener.Addr().(*net.TCPAddr).Port
	}
	return ports, nil
}
