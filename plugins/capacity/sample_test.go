package capacity

import (
	"testing"

	"github.com/muster-mr/muster/test/sampletest"
)

func TestSample(t *testing.T) {
	sampletest.Check(t, "../../conf/capacity.toml", defaultSettings(), load)
}
